"""Requests and replies of the annotator routes."""

from dataclasses import dataclass

from pydantic import BaseModel, Field

from labelfuse.runtime.web.fields import Body, Name, Reason


class AnnotatorName(Body):
    annotator: Name


class Exclusion(AnnotatorName):
    reason: Reason | None = None


class Recounted(BaseModel):
    tasks: int = Field(description="How many are worked out again; 0 if nothing changed.")


@dataclass(frozen=True)
class Erased:
    tasks: int
    jobs: list[str]


class AnnotatorView(BaseModel):
    annotator: str
    annotations: int
    gold_annotations: int
    gold_accuracy: float | None
    agreement: float | None = Field(
        description="Of the other annotations on this annotator's tasks, the share that match."
    )


class AnnotatorPage(BaseModel):
    annotators: list[AnnotatorView]
    next_cursor: str | None
    pending: int = Field(description="Task changes not counted yet; 0 once caught up.")
