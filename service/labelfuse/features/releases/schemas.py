"""Requests and replies of the release routes."""

from collections.abc import Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StringConstraints

from labelfuse.runtime.web.fields import PROJECT_NAME, Body, LabelValue, Reason, StoredMoment
from labelfuse_models.core.stopping import Status
from labelfuse_models.spot_checks import Estimate

ReleaseName = Annotated[str, StringConstraints(pattern=PROJECT_NAME)]


class NewRelease(Body):
    name: ReleaseName
    status: Status | None = Field(None, description="Release only the tasks with this status.")
    note: Reason | None = None


class ClassCount(BaseModel):
    tasks: int
    mean_confidence: float | None


class Summary(BaseModel):
    """What is fixed when a release is made."""

    kind: str = "class"
    scale: Sequence[float] | None = None
    status: Status | None
    note: str | None
    tasks: int
    left_out: int = Field(description="The project's tasks that had another status.")
    statuses: dict[Status, int]
    gold_tasks: int
    ranked_items: int = Field(0, description="Of comparisons, the items in its ranking.")
    classes: dict[str, ClassCount]
    merged_classes: dict[str, str] = Field({}, description="What older names meant at the time.")
    has_metadata: bool
    live_models: dict[str, int] = Field(description="The versions that answered, by their kind.")
    settings: dict[str, Any]
    annotations: int = Field(description="People's on the released tasks, excluded ones too.")
    annotations_saved: int = Field(description="In the whole project. Negative if it overspent.")
    saved_against: int
    agreement: float | None = Field(description="How often two answers to one task are the same.")
    alpha: float | None = Field(description="Krippendorff's alpha.")
    confused_classes: list[dict[str, Any]]
    calibration: Literal["checked", "unchecked"] = Field(
        description="Whether enough random gold had checked the model's probabilities."
    )
    drift: list[str] = Field(description="The signs of drift at the time.")
    warnings: list[str] = Field(description="The project's warnings at the time.")
    accuracy: Estimate | None = Field(
        None, description="Of these labels, gold included. `low` is the proved bound."
    )
    expert_answers: int = Field(0, description="How many blind answers that rests on.")
    bar: float | None = Field(None, description="The confidence at which a task was done.")


class ReleasedQuestion(Summary):
    name: str
    created_at: StoredMoment
    deleted_tasks: int = Field(description="Tasks that were deleted from it since it was made.")


class ReleaseView(ReleasedQuestion):
    questions: dict[str, ReleasedQuestion] | None = Field(
        None,
        exclude_if=lambda parts: parts is None,
        description="By name, in a project of several.",
    )


class ReleaseList(BaseModel):
    releases: list[ReleaseView]


class LabelDifference(BaseModel):
    task: str
    label: LabelValue | None = Field(description="Null if only the other release has the task.")
    status: Status | None
    previous_label: LabelValue | None = Field(
        description="Null if the other release lacks the task."
    )
    previous_status: Status | None


class DifferenceCounts(BaseModel):
    added: int = 0
    removed: int = 0
    relabelled: int = 0
    status_changed: int = Field(0, description="The label is the same.")
    unchanged: int = 0


class DifferencePage(BaseModel):
    counts: DifferenceCounts | None = Field(description="Given with the first page only.")
    differences: list[LabelDifference]
    next_cursor: str | None
