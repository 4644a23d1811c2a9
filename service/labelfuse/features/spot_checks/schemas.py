"""Requests and replies of the spot-check routes."""

from typing import Annotated, Self

from pydantic import BaseModel, Field, model_validator

from labelfuse.engine.tasks.blind import BlindTask
from labelfuse.features.releases.schemas import ReleaseName
from labelfuse.limits import MAX_SPOT_CHECK_TASKS
from labelfuse.runtime.web.fields import Body, Number, StoredMoment
from labelfuse_models.core.stopping import Status
from labelfuse_models.spot_checks import Estimate
from labelfuse_models.spot_checks.scoring import ClassFindings, GroupFindings

WIDTH = "The wanted width of the accuracy interval, high minus low: 0.1 is 5 points either way."


class NewSpotCheck(Body):
    size: Annotated[int, Field(strict=True, ge=1, le=MAX_SPOT_CHECK_TASKS)] | None = Field(
        None, description="How many tasks to draw. Without it or a width, 200."
    )
    width: Annotated[Number, Field(gt=0, lt=1)] | None = Field(None, description=WIDTH)
    release: ReleaseName | None = Field(None, description="Check this release's labels.")
    status: Status | None = Field(None, description="Check only the tasks with this status.")
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**32)] | None = Field(
        None, description="Makes the draw repeatable. Left out, every draw differs."
    )

    @model_validator(mode="after")
    def _has_one_size(self) -> Self:
        if self.size is not None and self.width is not None:
            raise ValueError("takes a size or a width, but not both")
        return self


class SpotCheckView(BaseModel):
    id: str
    created_at: StoredMoment
    release: str | None
    release_deleted: bool = Field(description="If so, a release of that name is another one.")
    status: Status | None
    population: int = Field(description="How many labels the findings are about.")
    size: int
    answered: int = Field(description="How many of the sampled tasks have gold.")
    choices: list[str] = Field(
        description="The classes to answer in: those that the labels had, and any added since."
    )


class SpotCheckList(BaseModel):
    spot_checks: list[SpotCheckView]


class BlindTasks(BaseModel):
    tasks: list[BlindTask]


class SampledTask(BaseModel):
    task: str


class DrawnSpotCheck(SpotCheckView):
    tasks: list[SampledTask] = Field(description="In the order in which to label them.")


class SpotCheckFindings(SpotCheckView):
    counted: int = Field(description="How many of the answers the findings rest on.")
    joined_classes: list[str] = Field(
        description="Classes that were merged since, and that the answers do not tell apart."
    )
    accuracy: Estimate
    classes: dict[str, ClassFindings] = Field(
        description="Each one's true share, how often it is right where it was given (precision), "
        "and how many of its tasks were given it (recall)."
    )
    measures: dict[str, Estimate] = Field(
        description="From ten answers on: mae, rmse and bias for ratings, micro_f1 for tags, spans "
        "and boxes, and word_error_rate for transcripts."
    )
    tolerance: float | None = Field(
        None,
        exclude_if=lambda tolerance: tolerance is None,
        description="For ratings: how far off a right one may be. It is fixed at the draw.",
    )
    groups: list[GroupFindings] | None = Field(
        description="Given with `by`. The value is null for tasks whose metadata lacks the key."
    )
    size_for_width: int | None = Field(description="With `width`: the size that it would need.")
    warnings: list[str]


class SpotCheckPlan(BaseModel):
    size: int
    population: int
