import asyncio
from collections.abc import Sequence
from functools import partial
from itertools import chain
from operator import itemgetter
from typing import Annotated, Any, Protocol

import orjson
from fastapi import APIRouter, Query, Response
from pydantic import BaseModel

from labelfuse.engine.labels.explanations import explain_annotations, explain_text
from labelfuse.engine.labels.schemas import Explanation, LabelPage
from labelfuse.engine.labels.service import LabelService, tasks_per_page_of_all
from labelfuse.engine.labels.streaming import Listing, page_as_json
from labelfuse.engine.tasks.service import StatusListing
from labelfuse.errors import Fault, InvalidInput
from labelfuse.limits import MAX_EXPLAINED_PER_PAGE
from labelfuse.methods import MethodName
from labelfuse.projects.access import BACKEND, PROJECTS, Readable, ReadableQuestions
from labelfuse.runtime.web import paging
from labelfuse.runtime.web.fields import Name, StatusQuery, TaskQuery
from labelfuse.runtime.web.long_replies import LongReply

JSON = "application/json"

router = APIRouter(prefix=PROJECTS, tags=["labels"])


class _Backend(Protocol):
    labels: LabelService
    progress: StatusListing


Services = Annotated[_Backend, BACKEND]


class LabelQuery(BaseModel):
    task: TaskQuery = None
    method: MethodName = "auto"
    limit: paging.Limit = paging.DEFAULT_LIMIT
    cursor: paging.Cursor = None
    status: StatusQuery = None


@router.get("/{name}/labels", response_model=LabelPage)
async def read_labels(
    query: Annotated[LabelQuery, Query()], questions: ReadableQuestions, services: Services
) -> Response:
    """Label the named tasks, in the order asked, or a page of all tasks."""
    task, method, limit, status = query.task, query.method, query.limit, query.status
    if status is not None and (task or method != "auto"):
        raise InvalidInput([Fault(("status",), "goes with neither `task` nor another method")])
    # Written directly: checking our own reply against its model would cost more than making it.
    if task:
        reply = {"labels": await services.labels.of_tasks(questions, task, str(method))}
        return Response(orjson.dumps(reply), media_type=JSON)

    project = questions.asked[0]

    def listing(after: str, size: int) -> Sequence[Any]:
        if questions.are_several:
            return _having(
                status, partial(services.labels.of_questions, questions, str(method)), after, size
            )
        if status is None:
            return services.labels.listing(project, str(method), after, size)
        return services.progress.with_status(project, status, after=after, limit=size)

    after, part_size = paging.name_after(query.cursor), tasks_per_page_of_all(questions)
    parts = page_as_json(listing, after=after, limit=limit, part_size=part_size)
    if limit <= part_size:
        return Response(await asyncio.to_thread(b"".join, parts), media_type=JSON)
    first = await asyncio.to_thread(next, parts)  # while an error can still set the status
    return LongReply(chain([first], parts), media_type=JSON)


def _having(status: str | None, listing: Listing, after: str, size: int) -> Sequence[Any]:
    found: list[Any] = []
    while len(found) < size:
        page = listing(after, size if status is None else max(size, 200))
        found += [one for one in page if status in (None, one["status"])]
        if len(page) < size:
            break
        after = page[-1]["task"]
    return found[:size]


@router.get("/{name}/explanation", response_model=Explanation)
def explain_label(
    project: Readable,
    services: Services,
    task: Annotated[Name, Query()],
    method: MethodName = "auto",
    limit: Annotated[int, Query(ge=1, le=MAX_EXPLAINED_PER_PAGE)] = MAX_EXPLAINED_PER_PAGE,
    cursor: paging.Cursor = None,
) -> Any:
    """Show a task's label, its annotations, and how far each one moved the label."""
    labelled = services.labels.labelled(project, str(method), [task])
    effects = explain_annotations(labelled, task, after=paging.name_after(cursor), limit=limit + 1)
    return paging.page("annotations", effects, limit, itemgetter("annotator")) | {
        "answer": labelled.labels()[task],
        "estimate": labelled.estimates[task],
        "classifier": explain_text(labelled),
    }
