"""Requests and replies of the job routes."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field, StrictBool

from labelfuse.methods import JobKind, MethodName
from labelfuse.runtime.web.fields import Body, Name, Number, StoredMoment
from labelfuse_models.training.evaluation import Evaluation


class JobOptions(Body):
    seed: Annotated[int, Field(strict=True, ge=0, lt=2**32)] | None = None
    max_epochs: Annotated[int, Field(strict=True, ge=1, le=10_000)] | None = Field(
        None, description="Stops SuperLA's training even if it is still improving."
    )
    base_model: Annotated[str, Field(max_length=1000)] | None = Field(
        None, description="bert: an encoder that LABELFUSE_BASE_MODELS allows."
    )
    method: MethodName | None = Field(
        None, description="bert: what makes the labels: bayes for classes, or else auto."
    )
    epochs: Annotated[int, Field(strict=True, ge=1, le=1_000)] | None = None
    learning_rate: Annotated[Number, Field(gt=0, le=1)] | None = None
    batch_size: Annotated[int, Field(strict=True, ge=1, le=4_096)] | None = None
    max_length: Annotated[int, Field(strict=True, ge=8, le=8_192)] | None = None
    folds: Annotated[int, Field(strict=True, ge=2, le=10)] | None = Field(
        None, description="bert: cross-fit, so that `auto` can use it on its training tasks too."
    )
    hold_out: StrictBool | None = Field(
        None, description="bert: false trains on every text, with no scores and no gate."
    )
    alone: StrictBool | None = Field(
        None, description="superla: true leaves out the other projects of its pool."
    )


class NewJob(Body):
    kind: JobKind
    question: Name | None = Field(None, description="Left out, it is for all of them.")
    options: JobOptions | None = None


class Published(BaseModel):
    kind: str
    version: int
    live: bool
    held_back: str | None


class JobResult(BaseModel):
    models: list[Published] = []
    evaluation: Evaluation | None = None


class OneJob(BaseModel):
    id: str
    question: str | None = Field(None, exclude_if=lambda name: name is None)
    kind: str
    options: dict[str, Any]
    automatic: bool
    status: Literal["queued", "running", "succeeded", "failed", "cancelled"]
    progress: float = Field(description="From 0 to 1.")
    seconds_left: float | None = Field(description="An estimate, while its first attempt runs.")
    error: str | None
    result: JobResult | None
    attempt: int
    created_at: StoredMoment
    started_at: StoredMoment | None
    finished_at: StoredMoment | None


class JobView(OneJob):
    questions: dict[str, OneJob] | None = Field(
        None, exclude_if=lambda jobs: jobs is None, description="Where it is for several questions."
    )


class JobList(BaseModel):
    jobs: list[JobView]
