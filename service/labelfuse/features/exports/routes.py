from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Depends, Query
from pydantic import GetPydanticSchema
from pydantic_core.core_schema import literal_schema

from labelfuse.engine.labels.service import LabelService
from labelfuse.features.exports import labels, records
from labelfuse.features.exports.export import Export
from labelfuse.files.options import TableFormat
from labelfuse.files.writing.for_training import writers
from labelfuse.methods import MethodName
from labelfuse.projects.access import BACKEND, PROJECTS, Readable, ReadableQuestions
from labelfuse.runtime.database import Database
from labelfuse.runtime.web.long_replies import LongReply
from labelfuse_models.core.stopping import Status

JSONL = TableFormat.JSONL
MEDIA_TYPES = {
    JSONL: "application/x-ndjson",
    TableFormat.CSV: "text/csv",
    TableFormat.PARQUET: "application/vnd.apache.parquet",
}

Kind = Annotated[TableFormat, Query(alias="format")]
Raw = Annotated[bool, Query(description="CSV: do not put ' before text that looks like a formula.")]
Having = Annotated[Status | None, Query(description="Only the tasks that have it now, by `auto`.")]


class JsonLines(LongReply):
    media_type = MEDIA_TYPES[JSONL]


ANY_TABLE: dict[int | str, Any] = {200: {"content": {name: {} for name in MEDIA_TYPES.values()}}}
WRITERS = writers()
_FOR_TRAINING = [one.media_type for one in WRITERS.values()]
LabelFormat = Annotated[
    str, GetPydanticSchema(lambda *_: literal_schema([*map(str, TableFormat), *WRITERS]))
]

router = APIRouter(
    prefix=PROJECTS, tags=["exports"], default_response_class=JsonLines, responses=ANY_TABLE
)


class _Backend(Protocol):
    database: Database
    labels: LabelService


Services = Annotated[_Backend, BACKEND]


def table_reply(content: Iterator[bytes], kind: TableFormat) -> JsonLines:
    return JsonLines(content, media_type=MEDIA_TYPES[kind])


async def _export(
    project: Readable,
    services: Services,
    kind: Kind = JSONL,
    raw: Raw = False,
    status: Having = None,
) -> Export:
    return Export(services.database, services.labels, project, kind, raw, status)


Wanted = Annotated[Export, Depends(_export)]


@router.get(
    "/{name}/export/labels",
    responses={200: {"content": {it: {} for it in (*MEDIA_TYPES.values(), *_FOR_TRAINING)}}},
)
def export_labels(
    questions: ReadableQuestions,
    services: Services,
    method: MethodName = "auto",
    wanted: Annotated[LabelFormat, Query(alias="format")] = "jsonl",
    raw: Raw = False,
    status: Having = None,
) -> JsonLines:
    """Stream every task's label. `conll` and `spacy` are for spans, `coco` and `yolo` for boxes."""
    project = questions.one() if wanted in WRITERS else questions.asked[0]
    export = Export(services.database, services.labels, project, raw=raw, status=status)
    if writer := WRITERS.get(wanted):
        content = labels.in_training_format(export, method, wanted)
        return JsonLines(content, media_type=writer.media_type)
    export = replace(export, file_format=TableFormat(wanted))
    if questions.are_several:
        return table_reply(labels.of_questions(export, questions, method), export.file_format)
    return table_reply(labels.labels(export, method), export.file_format)


@router.get("/{name}/export/soft-labels")
def export_soft_labels(
    export: Wanted,
    method: Annotated[
        MethodName | None, Query(description="By default bayes for classes, and otherwise auto.")
    ] = None,
) -> JsonLines:
    """Stream each labelled task's text and soft label."""
    chosen = method or export.project.question_kind.soft_method
    return table_reply(labels.soft_labels(export, chosen), export.file_format)


@router.get("/{name}/export/pairs")
def export_pairs(export: Wanted, method: MethodName = "auto") -> JsonLines:
    """Stream each comparison that has a winner, as a chosen and a rejected item."""
    return table_reply(labels.pairs(export, method), export.file_format)


@router.get("/{name}/export/annotations")
def export_annotations(export: Wanted) -> JsonLines:
    """Stream the current annotations."""
    return table_reply(records.annotations(export, history=False), export.file_format)


@router.get("/{name}/export/history")
def export_history(export: Wanted) -> JsonLines:
    """Stream every annotation there has been, with each change to it."""
    return table_reply(records.annotations(export, history=True), export.file_format)


@router.get("/{name}/export/gold")
def export_gold(export: Wanted) -> JsonLines:
    """Stream the gold, with how each task was picked."""
    return table_reply(records.gold(export), export.file_format)


@router.get("/{name}/export/tasks")
def export_tasks(export: Wanted) -> JsonLines:
    """Stream every task's text, priority and metadata."""
    return table_reply(records.tasks(export), export.file_format)


@router.get("/{name}/export/annotators")
def export_annotators(
    project: Readable, services: Services, kind: Kind = JSONL, raw: Raw = False
) -> JsonLines:
    """Stream every annotator's statistics."""
    export = Export(services.database, services.labels, project, kind, raw)
    return table_reply(records.annotators(export), kind)
