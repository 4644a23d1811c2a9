from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Query

from labelfuse.features.summary.schemas import Summary
from labelfuse.features.summary.service import SummaryService
from labelfuse.projects.access import BACKEND, PROJECTS, Readable
from labelfuse.runtime.web.fields import Name

router = APIRouter(prefix=PROJECTS, tags=["labels"])


class _Backend(Protocol):
    summaries: SummaryService


Services = Annotated[_Backend, BACKEND]


@router.get("/{name}/summary", response_model=Summary)
def read_summary(
    project: Readable,
    services: Services,
    by: Annotated[Name | None, Query(description="The metadata key that names the group.")] = None,
    paired_by: Annotated[
        Name | None,
        Query(description="The key that names the prompt, if not `prompt_id` or `prompt`."),
    ] = None,
    baseline: Annotated[
        Name | None, Query(description="Compare each group or system with this one only.")
    ] = None,
) -> Any:
    """Give each group's mean rating, shares or win rates, as people's answers correct them."""
    return services.summaries.of_project(project, by, paired_by=paired_by, baseline=baseline)
