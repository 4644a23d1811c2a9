"""Replies of the report routes."""

from dataclasses import dataclass
from typing import Annotated

from pydantic import BaseModel, Field

from labelfuse.runtime.web.fields import StoredMoment
from labelfuse_models.reports.findings import AnnotatorReport, ProjectReport

Stale = Annotated[bool, Field(description="Whether the project has changed since it was made.")]


@dataclass(frozen=True)
class ProjectReportView(ProjectReport):
    made_at: StoredMoment
    stale: Stale


@dataclass(frozen=True)
class ReportOnQuestion(AnnotatorReport):
    excluded: bool


@dataclass(frozen=True)
class AnnotatorReportView(ReportOnQuestion):
    questions: dict[str, ReportOnQuestion] | None = None
    """By name, in a project of several. Accuracies and confusions are then given only here."""
    name: str | None = None
    """What a connected platform calls them."""


class AnnotatorReportPage(BaseModel):
    reports: list[AnnotatorReportView]
    next_cursor: str | None
    made_at: StoredMoment
    stale: Stale
