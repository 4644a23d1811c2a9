from collections.abc import Iterator
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Query

from labelfuse.features.exports.service import ExportService
from labelfuse.files.options import LabelFormat, TableFormat
from labelfuse.files.writing.for_training import WRITERS
from labelfuse.methods import MethodName
from labelfuse.projects.access import BACKEND, PROJECTS, Readable, ReadableQuestions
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
_FOR_TRAINING = [one.media_type for one in WRITERS.values()]

router = APIRouter(
    prefix=PROJECTS, tags=["exports"], default_response_class=JsonLines, responses=ANY_TABLE
)


class _Backend(Protocol):
    exports: ExportService


Services = Annotated[_Backend, BACKEND]


def table_reply(content: Iterator[bytes], kind: TableFormat) -> JsonLines:
    return JsonLines(content, media_type=MEDIA_TYPES[kind])


@router.get(
    "/{name}/export/labels",
    responses={200: {"content": {it: {} for it in (*MEDIA_TYPES.values(), *_FOR_TRAINING)}}},
)
def export_labels(
    questions: ReadableQuestions,
    services: Services,
    method: MethodName = "auto",
    wanted: Annotated[LabelFormat, Query(alias="format")] = LabelFormat.JSONL,
    raw: Raw = False,
    status: Having = None,
) -> JsonLines:
    """Stream every task's label. `conll` and `spacy` are for spans, `coco` and `yolo` for boxes."""
    if wanted in WRITERS:
        content = services.exports.for_training(questions.one(), method, wanted, status)
        return JsonLines(content, media_type=WRITERS[wanted].media_type)
    kind = TableFormat(wanted)
    if questions.are_several:
        content = services.exports.of_questions(questions, method, kind, raw=raw, status=status)
    else:
        content = services.exports.labels(questions.one(), method, kind, raw=raw, status=status)
    return table_reply(content, kind)


@router.get("/{name}/export/soft-labels")
def export_soft_labels(
    project: Readable,
    services: Services,
    method: Annotated[
        MethodName | None, Query(description="By default bayes for classes, and otherwise auto.")
    ] = None,
    kind: Kind = JSONL,
    raw: Raw = False,
    status: Having = None,
) -> JsonLines:
    """Stream each labelled task's text and soft label."""
    chosen = method or project.question_kind.soft_method
    return table_reply(
        services.exports.soft_labels(project, chosen, kind, raw=raw, status=status), kind
    )


@router.get("/{name}/export/pairs")
def export_pairs(
    project: Readable,
    services: Services,
    method: MethodName = "auto",
    kind: Kind = JSONL,
    raw: Raw = False,
    status: Having = None,
) -> JsonLines:
    """Stream each comparison that has a winner, as a chosen and a rejected item."""
    return table_reply(services.exports.pairs(project, method, kind, raw=raw, status=status), kind)


@router.get("/{name}/export/annotations")
def export_annotations(
    project: Readable,
    services: Services,
    kind: Kind = JSONL,
    raw: Raw = False,
    status: Having = None,
) -> JsonLines:
    """Stream the current annotations."""
    content = services.exports.annotations(project, kind, raw=raw, history=False, status=status)
    return table_reply(content, kind)


@router.get("/{name}/export/history")
def export_history(
    project: Readable,
    services: Services,
    kind: Kind = JSONL,
    raw: Raw = False,
    status: Having = None,
) -> JsonLines:
    """Stream every annotation there has been, with each change to it."""
    content = services.exports.annotations(project, kind, raw=raw, history=True, status=status)
    return table_reply(content, kind)


@router.get("/{name}/export/gold")
def export_gold(
    project: Readable,
    services: Services,
    kind: Kind = JSONL,
    raw: Raw = False,
    status: Having = None,
) -> JsonLines:
    """Stream the gold, with how each task was picked."""
    content = services.exports.gold(project, kind, raw=raw, status=status)
    return table_reply(content, kind)


@router.get("/{name}/export/tasks")
def export_tasks(
    project: Readable,
    services: Services,
    kind: Kind = JSONL,
    raw: Raw = False,
    status: Having = None,
) -> JsonLines:
    """Stream every task's text, priority and metadata."""
    return table_reply(services.exports.tasks(project, kind, raw=raw, status=status), kind)


@router.get("/{name}/export/annotators")
def export_annotators(
    project: Readable, services: Services, kind: Kind = JSONL, raw: Raw = False
) -> JsonLines:
    """Stream every annotator's statistics."""
    return table_reply(services.exports.annotators(project, kind, raw=raw), kind)
