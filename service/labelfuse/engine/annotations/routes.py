from collections import Counter
from functools import partial
from operator import attrgetter
from typing import Annotated, Any, Protocol

import orjson
from fastapi import APIRouter, Query, Response

from labelfuse.engine.annotations import schemas
from labelfuse.engine.annotations.replacement import Action
from labelfuse.engine.annotations.service import AnnotationService, decoded_history, in_slices
from labelfuse.errors import Fault, InvalidInput
from labelfuse.projects.access import BACKEND, PROJECTS, Readable, WritableQuestions
from labelfuse.runtime.web import paging
from labelfuse.runtime.web.fields import Name
from labelfuse.runtime.web.long_replies import list_reply

router = APIRouter(prefix=PROJECTS, tags=["annotations"])


class _Backend(Protocol):
    annotations: AnnotationService


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/annotations", response_model=schemas.Stored)
async def post_annotations(
    body: schemas.AnnotationBatch, questions: WritableQuestions, services: Services
) -> Response:
    """Store a batch, all or nothing. Sending it again changes nothing."""
    did = await services.annotations.annotate(questions, body.annotations)
    return Response(orjson.dumps(counted(did)), media_type="application/json")


def counted(did: Counter[Action]) -> dict[str, int]:
    unchanged = did["unchanged"] + did["superseded"]
    return {"created": did["created"], "updated": did["updated"], "unchanged": unchanged}


@router.post("/{name}/annotations/retract")
async def retract(
    body: schemas.RetractionBatch, questions: WritableQuestions, services: Services
) -> schemas.Retracted:
    """Withdraw annotations. They stay in the history."""
    did = await services.annotations.retract(questions, body.annotations)
    return schemas.Retracted(retracted=did["retracted"], unchanged=did["unchanged"] + did["noted"])


@router.get("/{name}/history", response_model=schemas.HistoryPage)
def read_history(
    project: Readable,
    services: Services,
    task: Annotated[Name | None, Query()] = None,
    annotator: Annotated[Name | None, Query()] = None,
    limit: paging.Limit = paging.DEFAULT_LIMIT,
    cursor: paging.Cursor = None,
) -> Any:
    """List every change to a task's or an annotator's annotations, oldest first."""
    if task is None and annotator is None:
        raise InvalidInput([Fault(("task",), "give a task, an annotator or both")])
    after = paging.read_cursor(cursor, paging.HISTORY_KEY)
    rows, project = services.annotations.history_rows(
        project, task=task, annotator=annotator, after=after, limit=limit + 1
    )
    page = paging.page("rows", rows, limit, attrgetter("recorded_at", "task", "annotator"))
    parts = in_slices(page["rows"], len(project.all_class_names))
    read = partial(decoded_history, project)
    return list_reply(schemas.HistoryPage, "history", parts, read, next_cursor=page["next_cursor"])
