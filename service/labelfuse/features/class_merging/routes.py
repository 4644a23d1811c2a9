from typing import Annotated, Protocol

from fastapi import APIRouter

from labelfuse.features.class_merging.schemas import ClassMerge, MergedProject
from labelfuse.features.class_merging.service import ClassMergingService
from labelfuse.projects.access import BACKEND, PROJECTS, Administered, CurrentCaller
from labelfuse.projects.schemas import QuestionView

router = APIRouter(prefix=PROJECTS, tags=["projects"])


class _Backend(Protocol):
    class_merging: ClassMergingService


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/classes/merge")
def merge_classes(
    body: ClassMerge, project: Administered, caller: CurrentCaller, services: Services
) -> MergedProject:
    """Rename a class, or merge several into one, and fit the live models again."""
    changed, jobs = services.class_merging.merge(caller, project, body.classes, body.into)
    return MergedProject(
        jobs=jobs, **dict(QuestionView.model_validate(changed, from_attributes=True))
    )
