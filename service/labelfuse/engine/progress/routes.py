from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Query

from labelfuse.engine.progress.kept import KeptLabels
from labelfuse.engine.progress.schemas import Breakdown, ChangePage, Disputes, Doubts, ProgressView
from labelfuse.engine.progress.service import ProgressService
from labelfuse.engine.tasks.schemas import Changed, TaskNames
from labelfuse.limits import MAX_TASKS_PER_QUERY
from labelfuse.projects.access import BACKEND, PROJECTS, Readable, ReadableQuestions, Writable
from labelfuse.runtime.web import paging
from labelfuse.runtime.web.fields import Name

router = APIRouter(prefix=PROJECTS, tags=["progress"])


class _Backend(Protocol):
    progress: ProgressService
    kept_labels: KeptLabels


Services = Annotated[_Backend, BACKEND]


@router.get("/{name}/progress")
def read_progress(questions: ReadableQuestions, services: Services) -> ProgressView:
    """Show the totals by status, the annotations saved, drift and warnings."""
    return services.progress.of_questions(questions)


@router.get("/{name}/changes", response_model=ChangePage)
def read_changes(
    project: Readable,
    services: Services,
    limit: paging.Limit = paging.DEFAULT_LIMIT,
    cursor: paging.Cursor = None,
) -> Any:
    """Follow every change of a task's label or status, oldest first."""
    after = paging.read_cursor(cursor, paging.NUMBER_KEY) or 0
    changes = services.progress.changes(project, after=after, limit=limit + 1)
    shown = changes[:limit]
    last = shown[-1]["number"] if shown else after
    return {
        "changes": shown,
        "next_cursor": paging.cursor_at(last),
        "more": len(changes) > limit,
        "compacted": last - after > len(shown),
    }


@router.get("/{name}/disputes", response_model=Disputes)
def read_disputes(
    project: Readable,
    services: Services,
    limit: Annotated[int, Query(ge=1, le=MAX_TASKS_PER_QUERY)] = 100,
    cursor: paging.Cursor = None,
) -> Any:
    """List unsettled tasks: those that need an expert, and then the least sure."""
    start = paging.read_cursor(cursor, paging.NUMBER_KEY) or 0
    found, end = services.progress.disputes(project, start=start, limit=limit)
    return found | {"next_cursor": paging.cursor_at(end) if end < found["total"] else None}


@router.get("/{name}/progress/breakdown")
def break_down_progress(
    project: Readable,
    services: Services,
    by: Annotated[Name, Query(description="A key of the tasks' metadata.")],
) -> Breakdown:
    """Show the totals by status for each value of one key of the tasks' metadata."""
    return Breakdown(groups=services.progress.breakdown(project, by))


@router.get("/{name}/doubts")
def read_doubts(
    project: Readable,
    services: Services,
    limit: Annotated[int, Query(ge=1, le=MAX_TASKS_PER_QUERY)] = 100,
) -> Doubts:
    """List the labels that `keep_done` holds although the live model doubts them, worst first."""
    return Doubts(doubts=services.kept_labels.doubted(project, limit))


@router.post("/{name}/tasks/reopen")
def reopen_tasks(body: TaskNames, project: Writable, services: Services) -> Changed:
    """Give up these tasks' kept labels. Each needs one more annotation before it can be done."""
    changed = services.kept_labels.reopen(project, [one.task for one in body.tasks])
    return Changed(changed=changed, unchanged=len(body.tasks) - changed)
