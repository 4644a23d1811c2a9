from typing import Annotated, Protocol

from fastapi import APIRouter, Query
from fastapi.responses import HTMLResponse

from labelfuse.features.quality_report.service import CONTENT_POLICY, QualityReports
from labelfuse.features.releases.schemas import ReleaseName
from labelfuse.projects.access import BACKEND, PROJECTS, ReadableQuestions
from labelfuse.runtime.web.fields import Name, Token

router = APIRouter(prefix=PROJECTS, tags=["releases"])


class _Backend(Protocol):
    quality_reports: QualityReports


Services = Annotated[_Backend, BACKEND]


@router.get("/{name}/releases/{release}/report", response_class=HTMLResponse)
def read_quality_report(
    release: ReleaseName,
    questions: ReadableQuestions,
    services: Services,
    spot_check: Annotated[
        Token | None, Query(description="By default the release's own with the most answers.")
    ] = None,
    by: Annotated[
        Name | None, Query(description="Break accuracy and the summary down by this key.")
    ] = None,
) -> HTMLResponse:
    """Give the release's quality report, as one HTML page that needs no other file."""
    page = services.quality_reports.page(questions, release, spot_check, by)
    return HTMLResponse(page, headers={"Content-Security-Policy": CONTENT_POLICY})
