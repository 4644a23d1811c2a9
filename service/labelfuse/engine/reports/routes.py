from functools import partial
from operator import itemgetter
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Query

from labelfuse.engine.reports.schemas import AnnotatorReportPage, ProjectReportView
from labelfuse.engine.reports.service import ReportService
from labelfuse.engine.reports.together import one_for_each_annotator
from labelfuse.limits import MAX_TASKS_PER_QUERY
from labelfuse.projects.access import BACKEND, PROJECTS, Readable, ReadableQuestions
from labelfuse.runtime.web import paging
from labelfuse.runtime.web.fields import Name
from labelfuse_models.reports.findings import Standing

router = APIRouter(prefix=PROJECTS, tags=["reports"])


class _Backend(Protocol):
    reports: ReportService


Services = Annotated[_Backend, BACKEND]


@router.get("/{name}/report", response_model=ProjectReportView)
def report_on_project(project: Readable, services: Services) -> Any:
    """Show agreement, the most confused classes, and gold that the crowd contradicts."""
    return services.reports.of_project(project)


@router.get("/{name}/report/annotators", response_model=AnnotatorReportPage)
def report_on_annotators(
    questions: ReadableQuestions,
    services: Services,
    annotator: Annotated[Name | None, Query()] = None,
    standing: Standing | None = None,
    limit: Annotated[int, Query(ge=1, le=MAX_TASKS_PER_QUERY)] = 100,
    cursor: paging.Cursor = None,
) -> Any:
    """Show each annotator's accuracy, confusions and flags, with their evidence."""
    after = paging.name_after(cursor)
    of_question = partial(services.reports.of_annotators, annotator=annotator)
    if questions.are_several:
        page, about = one_for_each_annotator(questions, of_question, after, limit + 1, standing)
    else:
        page, about = of_question(questions.one(), after=after, limit=limit + 1, standing=standing)
    page = services.reports.named(questions.whole, page)
    return paging.page("reports", page, limit, itemgetter("annotator")) | about
