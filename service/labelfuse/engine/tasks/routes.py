from functools import partial
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Query

from labelfuse.engine.tasks import chunking
from labelfuse.engine.tasks.schemas import Changed, TaskPage, TextBatch
from labelfuse.engine.tasks.service import StatusListing, TaskService
from labelfuse.errors import Fault, InvalidInput
from labelfuse.limits import MAX_TASKS_PER_QUERY
from labelfuse.projects.access import BACKEND, PROJECTS, Readable, WritableQuestions
from labelfuse.runtime.web import paging
from labelfuse.runtime.web.fields import StatusQuery, TaskQuery
from labelfuse.runtime.web.long_replies import list_reply

router = APIRouter(prefix=PROJECTS, tags=["tasks"])


class _Backend(Protocol):
    tasks: TaskService
    progress: StatusListing


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/tasks")
def post_texts(body: TextBatch, questions: WritableQuestions, services: Services) -> Changed:
    """Set the text, metadata or priority of tasks, or the items that they compare."""
    changed = services.tasks.describe(questions, body.tasks)
    return Changed(changed=changed, unchanged=len(body.tasks) - changed)


@router.get("/{name}/tasks", response_model=TaskPage)
def read_tasks(
    project: Readable,
    services: Services,
    task: TaskQuery = None,
    limit: Annotated[int, Query(ge=1, le=MAX_TASKS_PER_QUERY)] = 100,
    cursor: paging.Cursor = None,
    status: StatusQuery = None,
) -> Any:
    """Show the named tasks, or a page of all, with text, gold and current annotations."""
    if task and status:
        raise InvalidInput([Fault(("status",), "does not go with `task`")])
    if task:
        services.tasks.require(project, task)
        page: dict[str, Any] = {"names": task, "next_cursor": None}
    else:
        after = paging.name_after(cursor)
        if status:
            labels = services.progress.with_status(project, status, after=after, limit=limit + 1)
            names = [one["task"] for one in labels]
        else:
            names = services.tasks.names(project, after=after, limit=limit + 1)
        # A task that has just gone still counts toward the page, or the listing would end early.
        page = paging.page("names", names, limit, str)
    read = partial(services.tasks.named, project, listed=True)
    parts = services.tasks.in_chunks(project, page["names"], chunking.LISTING)
    return list_reply(TaskPage, "tasks", parts, read, next_cursor=page["next_cursor"])
