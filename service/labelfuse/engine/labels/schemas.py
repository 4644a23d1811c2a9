"""Replies of the label routes."""

from typing import Any, Literal, NotRequired

from pydantic import BaseModel, Field
from typing_extensions import TypedDict

from labelfuse.runtime.web.fields import LabelValue
from labelfuse_models.core.stopping import Status


class Word(TypedDict):
    word: str
    probability: float


class Label(TypedDict):
    task: str
    label: LabelValue | None
    low: NotRequired[float]
    high: NotRequired[float]
    words: NotRequired[list[Word]]
    alternatives: NotRequired[list[dict[str, Any]]]
    confidence: float
    probabilities: dict[str, float]
    annotations: int
    method: str
    model_version: int | None
    tie: bool
    status: Status
    calibration: Literal["checked", "unchecked"]
    gold_needed: int | None
    classifier_version: int | None
    kept: bool


class Effect(TypedDict):
    annotator: str
    label: LabelValue
    confidence: float | None
    second_choice: str | None
    moved: float
    log_odds: float
    label_without: LabelValue


class TextEffect(TypedDict):
    model_version: int
    label: LabelValue
    probabilities: dict[str, float]
    moved: float
    label_without: LabelValue


class TaskLabels(TypedDict):
    """In a project of several questions. An optional one that has no answer is null."""

    task: str
    status: Status
    questions: dict[str, Label | None]


class LabelPage(BaseModel):
    labels: list[Label] | list[TaskLabels]
    next_cursor: str | None = None


class Explanation(BaseModel):
    answer: Label
    estimate: Label = Field(description="What the annotations say. Only gold makes it differ.")
    annotations: list[Effect]
    classifier: TextEffect | None
    next_cursor: str | None
