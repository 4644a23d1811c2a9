"""Requests and replies of the annotation routes."""

from typing import Annotated, Literal

from pydantic import BaseModel, Field

from labelfuse.limits import MAX_CLASS_NAMES
from labelfuse.runtime.web.fields import (
    BATCH,
    Body,
    LabelValue,
    Moment,
    Name,
    Number,
    PostedLabel,
    StoredMoment,
    at_most,
)


class Annotation(Body):
    task: Name
    annotator: Name
    question: Name | None = Field(None, description="Which one, in a project of several.")
    label: PostedLabel = Field(
        description="A class, a rating, a list of tags, spans or boxes, a transcript or the winner."
    )
    confidence: Number | None = None
    second_choice: Name | None = None
    annotated_at: Moment | None = None
    seconds: Annotated[Number, Field(ge=0)] | None = None
    probabilities: Annotated[dict[Name, Number], at_most(MAX_CLASS_NAMES)] | None = Field(
        None, description="A model's whole distribution. A class that is left out has 0."
    )
    suggested: PostedLabel | None = Field(
        None, description="The answer that the annotator was shown beforehand."
    )
    left: Name | None = Field(None, description="In a comparison, the item that was on the left.")
    right: Name | None = None


class AnnotationBatch(Body):
    annotations: Annotated[list[Annotation], BATCH]


class Stored(BaseModel):
    created: int
    updated: int
    unchanged: int


class Retraction(Body):
    task: Name
    annotator: Name
    question: Name | None = Field(None, description="Left out, it is for all of them.")
    retracted_at: Moment | None = None


class RetractionBatch(Body):
    annotations: Annotated[list[Retraction], BATCH]


class Retracted(BaseModel):
    retracted: int
    unchanged: int


class AnnotationView(BaseModel):
    annotator: str
    label: LabelValue | None
    confidence: float | None
    second_choice: str | None
    annotated_at: StoredMoment | None
    seconds: float | None
    probabilities: dict[str, float] | None = None
    suggested: LabelValue | None = Field(None, exclude_if=lambda label: label is None)
    left: str | None = Field(None, exclude_if=lambda side: side is None)
    right: str | None = Field(None, exclude_if=lambda side: side is None)


class HistoryEntry(AnnotationView):
    task: str
    action: Literal["created", "updated", "retracted", "superseded"]
    recorded_at: StoredMoment


class HistoryPage(BaseModel):
    history: list[HistoryEntry]
    next_cursor: str | None
