"""Replies of the pool routes."""

from typing import Annotated

from fastapi import Path
from pydantic import BaseModel, Field

from labelfuse.projects.schemas import KindName
from labelfuse.runtime.web.fields import PROJECT_NAME, StoredMoment
from labelfuse_models.reports.findings import Standing

PoolName = Annotated[str, Path(pattern=PROJECT_NAME)]


class PoolSummary(BaseModel):
    name: str
    projects: int
    excluded_annotators: int


class PoolPage(BaseModel):
    pools: list[PoolSummary]
    next_cursor: str | None


class PoolModelView(BaseModel):
    classes: list[str]
    projects: list[str] = Field(description="Those that it learned from.")
    annotations: int = Field(description="How many the projects with these classes then had.")
    gold_tasks: int
    trained_at: StoredMoment | None
    stale: bool = Field(description="Whether it is waiting to be trained again.")


class PoolView(BaseModel):
    name: str
    projects: list[str]
    excluded_annotators: list[str]
    models: list[PoolModelView] = Field(description="One for each set of classes.")


class Work(BaseModel):
    tasks: int = Field(description="How many they ever answered.")
    annotations: int = Field(description="Those that count. An excluded annotator has none.")
    gold_annotations: int
    gold_accuracy: float | None
    agreement: float | None
    excluded: bool


class ProjectWork(Work):
    project: str
    kind: KindName
    standing: Standing | None = Field(description="In the project's last report, if it has one.")


class PoolReport(Work):
    annotator: str
    projects: list[ProjectWork]


class PoolRecounted(BaseModel):
    projects: int = Field(description="How many of them hold this annotator's work.")
    tasks: int = Field(description="How many are worked out again; 0 if nothing changed.")


class ProjectJob(BaseModel):
    project: str
    id: str


class PoolErased(BaseModel):
    projects: int
    tasks: int
    jobs: list[ProjectJob] = Field(description="The models are clear of them once these succeed.")
