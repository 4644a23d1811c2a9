from typing import Annotated, Any, Protocol

from fastapi import APIRouter

from labelfuse.projects import schemas
from labelfuse.projects.access import (
    ADMIN_KEY_ONLY,
    BACKEND,
    PROJECTS,
    Administered,
    Audit,
    CurrentCaller,
    Readable,
)
from labelfuse.projects.caller import ADMIN, Caller
from labelfuse.projects.service import ProjectService, Step
from labelfuse.projects.store import Project
from labelfuse.runtime.web import paging

router = APIRouter(prefix=PROJECTS, tags=["projects"])


class _KeptLabels(Protocol):
    """`progress` is built on this feature, and so cannot be imported."""

    def keep_all_done(self, project: Project) -> None: ...


class _Pools(Protocol):
    """`pools` is built on this folder, and so cannot be imported."""

    def admission(self, caller: Caller, name: str) -> Step: ...
    def move(self, caller: Caller, project: Project, name: str | None) -> Project: ...


class _Backend(Protocol):
    pools: _Pools
    projects: ProjectService
    kept_labels: _KeptLabels


Services = Annotated[_Backend, BACKEND]


@router.post("", status_code=201, response_model=schemas.ProjectView, dependencies=[ADMIN_KEY_ONLY])
def create_project(
    body: schemas.NewProject,
    services: Services,
    audit: Audit,
    caller: CurrentCaller = ADMIN,
) -> Any:
    """Create a project."""
    joining = None if body.pool is None else services.pools.admission(caller, body.pool)
    project = services.projects.create(**body.model_dump(exclude={"pool"}), then=joining)
    audit(project, "project.create", {"pool": body.pool} if body.pool else None)
    return project


@router.get("", response_model=schemas.ProjectPage)
def list_projects(
    caller: CurrentCaller,
    services: Services,
    limit: paging.Limit = paging.DEFAULT_LIMIT,
    cursor: paging.Cursor = None,
) -> Any:
    """List the projects that this key can read."""
    if caller.project is None:
        projects = services.projects.page(after=paging.name_after(cursor), limit=limit + 1)
    else:
        caller.require("read", caller.project)
        projects = [caller.own(services.projects.read(caller.project))]
    return paging.page("projects", projects, limit, lambda project: project.name)


@router.get("/{name}", response_model=schemas.ProjectView)
def read_project(project: Readable, services: Services) -> Any:
    """Show a project's classes, settings and live models."""
    return project


@router.patch("/{name}", response_model=schemas.ProjectView)
def change_project(
    body: schemas.ProjectChange,
    project: Administered,
    services: Services,
    audit: Audit,
    caller: CurrentCaller = ADMIN,
) -> Any:
    """Change the settings that are given."""
    if moves := "pool" in body.model_fields_set:
        caller.require_admin_key()
    given = body.model_dump(exclude_unset=True, exclude={"pool"}).items()
    settings = {name: one for name, one in given if one is not None or name in schemas.REMOVABLE}
    changed = services.projects.change(project, **settings)
    if settings or not moves:
        audit(project, "project.change", settings)
    if moves:
        changed = services.pools.move(caller, changed, body.pool)
    if changed.keep_done and not project.keep_done:
        services.kept_labels.keep_all_done(changed)
    return changed


@router.post("/{name}/classes", response_model=schemas.ProjectView)
def add_classes(
    body: schemas.NewClasses, project: Administered, services: Services, audit: Audit
) -> Any:
    """Add classes to a running project."""
    changed = services.projects.add_classes(project, body.classes)
    audit(project, "classes.add", body.model_dump())
    return changed
