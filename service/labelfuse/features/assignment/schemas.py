"""Requests and replies of the route that hands out tasks."""

from typing import Annotated

from pydantic import BaseModel, Field

from labelfuse.limits import MAX_TASKS_HANDED_OUT
from labelfuse.runtime.web.fields import Body, Count, Name, StoredMoment, at_most


class TaskRequest(Body):
    annotator: Name
    count: Count = 1
    skip: Annotated[list[Name], at_most(MAX_TASKS_HANDED_OUT)] = Field(
        [], description="Tasks that they pass on. These are freed, and never offered to them again."
    )


class LeasedTask(BaseModel):
    task: str
    text: str | None
    expires_at: StoredMoment
    left: str | None = Field(
        None,
        exclude_if=lambda side: side is None,
        description="In a comparison, what to show where.",
    )
    right: str | None = Field(None, exclude_if=lambda side: side is None)


class NextTasks(BaseModel):
    tasks: list[LeasedTask]
    more: bool = Field(description="The search was cut short; asking again goes on with it.")
