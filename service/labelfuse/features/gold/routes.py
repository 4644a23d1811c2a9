"""Routes that set and withdraw gold."""

from operator import attrgetter
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Path, Query

from labelfuse.engine.tasks.schemas import Changed
from labelfuse.features.gold.schemas import (
    GoldBatch,
    GoldChangeView,
    GoldHistoryPage,
    GoldRetractionBatch,
)
from labelfuse.features.gold.service import GoldService
from labelfuse.projects.access import (
    BACKEND,
    PROJECTS,
    CurrentCaller,
    Readable,
    Writable,
    WritableQuestions,
)
from labelfuse.runtime.web import paging
from labelfuse.runtime.web.fields import Name

router = APIRouter(prefix=PROJECTS)


class _Backend(Protocol):
    gold: GoldService


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/gold", tags=["tasks"])
def post_gold(
    body: GoldBatch, questions: WritableQuestions, services: Services, caller: CurrentCaller
) -> Changed:
    """Set or correct true labels, before or after the annotations."""
    changed = services.gold.set_gold(questions.split(body.gold, "gold"), caller.key_name)
    return Changed(changed=changed, unchanged=len(body.gold) - changed)


@router.post("/{name}/gold/retract", tags=["tasks"])
def retract_gold(
    body: GoldRetractionBatch,
    questions: WritableQuestions,
    services: Services,
    caller: CurrentCaller,
) -> Changed:
    """Withdraw the gold of these tasks."""
    changed = services.gold.remove_gold(questions.split(body.gold, "gold"), caller.key_name)
    return Changed(changed=changed, unchanged=len(body.gold) - changed)


@router.get("/{name}/gold/history", response_model=GoldHistoryPage, tags=["tasks"])
def read_gold_history(
    project: Readable,
    services: Services,
    task: Annotated[Name | None, Query()] = None,
    limit: paging.Limit = 100,
    cursor: paging.Cursor = None,
) -> Any:
    """List the changes of gold, newest first: who made each, when, why, and what it replaced."""
    before = paging.read_cursor(cursor, paging.NUMBER_KEY)
    changes = services.gold.changes(project, task=task, before=before, limit=limit + 1)
    return paging.page("changes", changes, limit, attrgetter("id"))


@router.post("/{name}/gold/history/{change_id}/undo", tags=["tasks"])
def undo_gold(
    change_id: Annotated[int, Path(ge=1, lt=2**62)],
    project: Writable,
    caller: CurrentCaller,
    services: Services,
) -> GoldChangeView:
    """Bring back the gold that this change replaced. It must be its task's latest change."""
    return services.gold.undo(project, change_id, caller.key_name)
