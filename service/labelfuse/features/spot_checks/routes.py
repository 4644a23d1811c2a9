from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Query

from labelfuse.engine.tasks.service import TaskService
from labelfuse.engine.tasks.with_texts import reply_with_texts
from labelfuse.features.releases.schemas import ReleaseName
from labelfuse.features.spot_checks.schemas import (
    WIDTH,
    BlindTasks,
    DrawnSpotCheck,
    NewSpotCheck,
    SpotCheckFindings,
    SpotCheckList,
    SpotCheckPlan,
)
from labelfuse.features.spot_checks.service import SpotCheckService
from labelfuse.limits import MAX_SPOT_CHECK_TASKS
from labelfuse.projects.access import BACKEND, PROJECTS, Administered, Audit, Readable
from labelfuse.runtime.web.fields import Name, Token
from labelfuse_models.core.stopping import Status

router = APIRouter(prefix=PROJECTS, tags=["spot checks"])


class _Backend(Protocol):
    spot_checks: SpotCheckService
    tasks: TaskService


Services = Annotated[_Backend, BACKEND]
_WIDTH = Query(gt=0, lt=1, description=WIDTH)


@router.post("/{name}/spot-checks", status_code=201)
def draw_spot_check(
    body: NewSpotCheck, project: Administered, services: Services, audit: Audit
) -> DrawnSpotCheck:
    """Draw tasks for an expert to label blind. The answers go to `POST gold`."""
    check = services.spot_checks.draw(project, body)
    audit(project, "spot_check.draw", {"id": check.id, "size": check.size})
    return check


@router.get("/{name}/spot-checks")
def list_spot_checks(project: Readable, services: Services) -> SpotCheckList:
    """List the spot checks, newest first."""
    return SpotCheckList(spot_checks=services.spot_checks.of_project(project))


@router.get("/{name}/spot-checks/size")
def plan_spot_check(
    project: Readable,
    services: Services,
    width: Annotated[float, _WIDTH],
    release: Annotated[ReleaseName | None, Query()] = None,
    status: Annotated[Status | None, Query()] = None,
) -> SpotCheckPlan:
    """Say how many tasks a check needs, if the labels are about as good as they claim."""
    return services.spot_checks.plan(project, width, release, status)


@router.get("/{name}/spot-checks/{check_id}")
def read_spot_check(
    check_id: Token,
    project: Readable,
    services: Services,
    by: Annotated[Name | None, Query(description="A key of the tasks' metadata.")] = None,
    width: Annotated[float | None, _WIDTH] = None,
) -> SpotCheckFindings:
    """Score the labels as they stood at the draw, with 95% intervals, from the answers so far."""
    return services.spot_checks.findings(project, check_id, by=by, width=width)


@router.get("/{name}/spot-checks/{check_id}/tasks", response_model=BlindTasks)
def read_unanswered_tasks(
    check_id: Token,
    project: Readable,
    services: Services,
    limit: Annotated[int, Query(ge=1, le=MAX_SPOT_CHECK_TASKS)] = 100,
) -> Any:
    """List the sampled tasks that have no gold yet, in the order in which to label them."""
    listed = services.spot_checks.unanswered(project, check_id, limit)
    return reply_with_texts(BlindTasks, services.tasks, project, listed)


@router.delete("/{name}/spot-checks/{check_id}")
def delete_spot_check(
    check_id: Token, project: Administered, services: Services, audit: Audit
) -> dict[str, str]:
    """Delete a spot check. The expert's answers stay as gold."""
    services.spot_checks.delete(project, check_id)
    audit(project, "spot_check.delete", {"id": check_id})
    return {"deleted": check_id}
