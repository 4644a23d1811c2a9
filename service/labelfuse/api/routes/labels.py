from operator import itemgetter
from typing import Any

import orjson
from fastapi import APIRouter, Response
from pydantic import BaseModel

from labelfuse.api import paging
from labelfuse.api.access import Readable, Services
from labelfuse.api.fields import TaskQuery
from labelfuse.methods import Method
from labelfuse.services.labels import Label

router = APIRouter(tags=["labels"])


class LabelPage(BaseModel):
    labels: list[Label]
    next_cursor: str | None = None


@router.get("/{name}/labels", response_model=LabelPage)
async def read_labels(
    project: Readable,
    services: Services,
    task: TaskQuery = None,
    method: Method = Method.AUTO,
    limit: paging.Limit = paging.DEFAULT_LIMIT,
    cursor: paging.Cursor = None,
) -> Response:
    """Label the named tasks, in the order asked, or a page of all tasks."""
    reply: dict[str, Any]
    if task:
        reply = {"labels": await services.labels.of_tasks(project, task, method.value)}
    else:
        after = paging.name_after(cursor)
        labels = await services.labels.page(project, method.value, after=after, limit=limit + 1)
        reply = paging.page("labels", labels, limit, itemgetter("task"))
    # Written directly: checking our own reply against its model would cost more than making it.
    return Response(orjson.dumps(reply), media_type="application/json")
