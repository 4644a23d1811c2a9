from operator import itemgetter
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Query

from labelfuse.engine.annotators.schemas import (
    AnnotatorName,
    AnnotatorPage,
    Erased,
    Exclusion,
    Recounted,
)
from labelfuse.engine.annotators.service import AnnotatorService
from labelfuse.projects.access import (
    BACKEND,
    PROJECTS,
    AdministeredQuestions,
    CurrentCaller,
    ReadableQuestions,
    WholeProject,
)
from labelfuse.runtime.web import paging
from labelfuse.runtime.web.fields import Name

router = APIRouter(prefix=PROJECTS)


class _Backend(Protocol):
    annotators: AnnotatorService


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/annotators/exclude", tags=["administration"])
def exclude(
    body: Exclusion, questions: AdministeredQuestions, caller: CurrentCaller, services: Services
) -> Recounted:
    """Stop counting an annotator's answers, past and future. They stay stored."""
    change = services.annotators.set_excluded
    return Recounted(tasks=change(caller, questions, body.annotator, body.reason, excluded=True))


@router.post("/{name}/annotators/include", tags=["administration"])
def include(
    body: Exclusion, questions: AdministeredQuestions, caller: CurrentCaller, services: Services
) -> Recounted:
    """Undo an exclusion."""
    change = services.annotators.set_excluded
    return Recounted(tasks=change(caller, questions, body.annotator, body.reason, excluded=False))


@router.post("/{name}/annotators/erase", tags=["administration"])
def erase(
    body: AnnotatorName, questions: WholeProject, caller: CurrentCaller, services: Services
) -> Erased:
    """Remove an annotator for good, and queue the jobs that retrain the models without them."""
    return services.annotators.erase(caller, questions, body.annotator)


@router.get("/{name}/annotators", response_model=AnnotatorPage, tags=["annotations"])
def list_annotators(
    questions: ReadableQuestions,
    services: Services,
    annotator: Annotated[Name | None, Query()] = None,
    limit: paging.Limit = paging.DEFAULT_LIMIT,
    cursor: paging.Cursor = None,
) -> Any:
    """List the statistics of every annotator, or of one."""
    records, pending = services.annotators.statistics(
        questions, only=annotator, after=paging.name_after(cursor), limit=limit + 1
    )
    return paging.page("annotators", records, limit, itemgetter("annotator")) | {"pending": pending}
