"""Replies of the progress routes."""

from dataclasses import KW_ONLY, dataclass

from pydantic import BaseModel, Field

from labelfuse.engine.campaign.forecast import Forecast
from labelfuse.engine.labels.schemas import Label
from labelfuse.runtime.web.fields import LabelValue, StoredMoment
from labelfuse_models.core.metrics import ReliabilityBin
from labelfuse_models.core.stopping import Status
from labelfuse_models.reports.findings import Accuracy
from labelfuse_models.spot_checks import Estimate


class ChangeView(BaseModel):
    number: int
    task: str
    label: LabelValue | None
    confidence: float | None
    status: Status | None = Field(description="Null once the task is gone.")
    previous_label: LabelValue | None
    previous_status: Status | None = Field(description="Null for a new task.")
    changed_at: StoredMoment


class ChangePage(BaseModel):
    changes: list[ChangeView]
    next_cursor: str = Field(description="Never null: keep it, and ask again later.")
    more: bool = Field(description="Whether more changes are there already.")
    compacted: bool = Field(
        description="Whether this page leaves out old changes that later ones have replaced."
    )


class Disputes(BaseModel):
    labels: list[Label]
    next_cursor: str | None
    total: int = Field(description="How many tasks are in dispute, on all pages.")
    undisputed: int = Field(description="How many other tasks are open, for want of answers.")


@dataclass(frozen=True)
class DriftView:
    drifting: bool
    reasons: list[str]
    recent_checks: int
    recent_accuracy: float | None
    recent_confidence: float | None
    unseen_share: float | None


@dataclass(frozen=True)
class QuestionProgress:
    tasks: int
    statuses: dict[Status, int]
    gold_tasks: int
    annotations: int
    """By people, excluded ones too."""
    annotations_saved: int
    """Negative where more were bought than `saved_against` a task."""
    saved_against: int
    caught_up: bool
    reliability: list[ReliabilityBin]
    done_accuracy: Accuracy | None
    random_gold_accuracy: Accuracy | None
    drift: DriftView
    warnings: list[str]
    gold_needed: int = 0
    """How many more random gold tasks the live model needed, for its labels to be checked."""
    doubted: int = 0
    """How many kept labels the live model would not call done."""
    refused_annotations: int = 0
    """How many of Label Studio's could not be read. The warnings say why."""
    _: KW_ONLY
    accuracy: Estimate | None
    """Of all labels as they stand, gold included. `low` is the proved bound."""
    done_labels: Estimate | None
    """The accuracy of the done tasks without gold, as the expert's answers suggest it."""
    bar: float | None
    """The confidence at which a task is done. None if no confidence is enough."""
    spent: int
    is_budget_spent: bool
    expert_answers: int
    """To tasks that the service drew."""
    cannot_tell: int
    forecast: Forecast
    finished: bool


@dataclass(frozen=True)
class ConnectionProgress:
    platform: str
    in_step_at: StoredMoment | None
    """All that happened on the platform before this moment is here."""
    last_error: str | None


@dataclass(frozen=True, kw_only=True)
class ProgressView(QuestionProgress):
    connection: ConnectionProgress | None = None
    questions: dict[str, QuestionProgress] | None = None
    """By name, in a project of several."""


class Doubt(BaseModel):
    task: str
    kept: Label
    now: Label = Field(description="What the live model makes of the task's annotations.")


class Doubts(BaseModel):
    doubts: list[Doubt]


class GroupProgress(BaseModel):
    value: str | None = Field(description="Null for the tasks whose metadata lacks the key.")
    tasks: int
    statuses: dict[Status, int]


class Breakdown(BaseModel):
    groups: list[GroupProgress]
