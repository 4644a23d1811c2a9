"""Routes that delete tasks or a project."""

from typing import Annotated, Protocol

from fastapi import APIRouter, Query

from labelfuse.engine.tasks.schemas import Changed
from labelfuse.errors import Fault, InvalidInput
from labelfuse.features.deletion.schemas import Deleted, TaskDeletion
from labelfuse.features.deletion.service import DeletionService
from labelfuse.projects.access import BACKEND, PROJECTS, CurrentCaller, WholeProject
from labelfuse.projects.keys.service import KeyService
from labelfuse.projects.service import ProjectService

router = APIRouter(prefix=PROJECTS, tags=["administration"])


class _Backend(Protocol):
    deletion: DeletionService
    projects: ProjectService
    keys: KeyService


Services = Annotated[_Backend, BACKEND]


@router.delete("/{name}")
def delete_project(
    project: WholeProject,
    caller: CurrentCaller,
    services: Services,
    confirm: Annotated[str, Query(description="The project's name again.")],
) -> Deleted:
    """Delete a project for good, with its annotations, models and keys."""
    if confirm != project.whole.name:
        raise InvalidInput([Fault(("confirm",), "must be the project's name")])
    services.deletion.delete_project(caller, project)
    services.projects.forget(project.whole.name)
    services.keys.forget()
    return Deleted(deleted=project.whole.name)


@router.post("/{name}/tasks/delete")
def delete_tasks(
    body: TaskDeletion, project: WholeProject, caller: CurrentCaller, services: Services
) -> Changed:
    """Delete tasks for good, with their annotations, gold, text, metadata and history."""
    names = [one.task for one in body.tasks]
    changed = services.deletion.delete_tasks(
        caller, project, names, from_releases=body.from_releases
    )
    return Changed(changed=changed, unchanged=len(names) - changed)
