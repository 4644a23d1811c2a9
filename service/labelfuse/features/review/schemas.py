"""Requests and replies of the review routes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from labelfuse.engine.tasks.blind import BlindTask
from labelfuse.engine.tasks.schemas import TaskName
from labelfuse.limits import MAX_TASKS_PER_QUERY
from labelfuse.projects.schemas import LeaseSeconds
from labelfuse.runtime.web.fields import Body, Count, Name, Share, StoredMoment, at_most


class ReviewRequest(Body):
    count: Annotated[int, Field(strict=True, ge=1, le=MAX_TASKS_PER_QUERY)] = 20
    expert: Name | None = Field(None, description="Callers who give no name count as one expert.")
    lease_seconds: LeaseSeconds | None = Field(None, description="By default the project's.")


class ReviewTask(BlindTask):
    expires_at: StoredMoment
    question: str | None = Field(None, exclude_if=lambda name: name is None)


class ReviewTasks(BaseModel):
    tasks: list[ReviewTask]
    more: bool = Field(description="There are none yet, but the statuses are still catching up.")


class UnclearTask(TaskName):
    question: Name | None = None


class UnclearTasks(Body):
    tasks: Annotated[list[UnclearTask], at_most(MAX_TASKS_PER_QUERY)]


class GoldRequest(Body):
    count: Count = 10
    random_share: Share = 0.5


class GoldSuggestion(BaseModel):
    task: str
    text: str | None
    reason: Literal["random", "disputed"]


class GoldSuggestions(BaseModel):
    tasks: list[GoldSuggestion]
