"""Requests and replies of the routes that delete."""

from pydantic import BaseModel, Field, StrictBool

from labelfuse.engine.tasks.schemas import TaskNames


class Deleted(BaseModel):
    deleted: str


class TaskDeletion(TaskNames):
    from_releases: StrictBool = Field(
        False, description="Take them out of the releases too. Without it, such a task is refused."
    )
