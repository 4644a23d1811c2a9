"""Requests and replies of the task routes."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BaseModel, Field, model_validator

from labelfuse.engine.annotations.schemas import AnnotationView
from labelfuse.engine.tasks.metadata import as_stored
from labelfuse.limits import MAX_PRIORITY
from labelfuse.runtime.web.fields import BATCH, Body, LabelValue, Name, Text

Picking = Literal["random", "chosen"]


class TaskName(Body):
    task: Name


class TaskText(TaskName):
    text: Text


def _storable(metadata: dict[str, Any]) -> dict[str, Any]:
    as_stored(metadata)
    return metadata


class TaskDescription(TaskName):
    """What is left out stays as it was."""

    text: Text | None = None
    metadata: Annotated[dict[str, Any], AfterValidator(_storable)] | None = Field(
        None, description="Replaces the task's metadata whole; `{}` removes it."
    )
    more_metadata: Annotated[dict[str, Any], AfterValidator(_storable)] | None = Field(
        None, description="Sets these keys of the task's metadata, and keeps its others."
    )
    priority: Annotated[int, Field(strict=True, ge=0, le=MAX_PRIORITY)] | None = Field(
        None, description="Tasks with a higher one are handed out first. It starts at 0."
    )
    left: Name | None = Field(None, description="With `right`, the items that the task compares.")
    right: Name | None = None

    @property
    def has_details(self) -> bool:
        return (self.metadata, self.more_metadata, self.priority) != (None,) * 3

    @model_validator(mode="after")
    def _says_something(self) -> Self:
        if not self.has_details and (self.text, self.left, self.right) == (None,) * 3:
            raise ValueError("needs a text, metadata or a priority, or the sides of a comparison")
        return self


class TextBatch(Body):
    tasks: Annotated[list[TaskDescription], BATCH]


class TaskNames(Body):
    tasks: Annotated[list[TaskName], BATCH]


class Changed(BaseModel):
    changed: int
    unchanged: int


class TaskView(BaseModel):
    task: str
    text: str | None
    gold: LabelValue | None
    annotations: list[AnnotationView]
    picked: Picking | None = Field(None, description="As it was stated or recorded.")
    counts_as: Picking | None = Field(None, description="That, or else as it was judged.")
    by: str | None = None
    note: str | None = None
    metadata: dict[str, Any] | None = None
    priority: int = 0
    pair: list[str] | None = Field(
        None, exclude_if=lambda pair: pair is None, description="The items that the task compares."
    )


class TaskPage(BaseModel):
    tasks: list[TaskView]
    next_cursor: str | None = None
