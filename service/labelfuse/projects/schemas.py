"""Requests and replies of the project routes."""

from collections import Counter
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    StrictBool,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from labelfuse.errors import listing
from labelfuse.limits import MAX_CLASSES, MAX_MACHINE_PATTERNS, NARROWEST_SCALE
from labelfuse.runtime.web.fields import (
    PROJECT_NAME,
    Body,
    Name,
    Number,
    Share,
    StoredMoment,
    at_most,
)
from labelfuse_models.core.confidence import DEFAULT_CONFIDENCE
from labelfuse_models.core.stopping import USUAL_CAP
from labelfuse_models.kinds.registry import KINDS

Classes = Annotated[list[Name], at_most(MAX_CLASSES)]
Patterns = Annotated[list[Name], at_most(MAX_MACHINE_PATTERNS)]
Target = Annotated[Number, Field(gt=0, le=1)]
PerTask = Annotated[int, Field(strict=True, ge=1, le=10_000)]
Budget = Annotated[int, Field(strict=True, ge=0, le=10**12)]
LeaseSeconds = Annotated[int, Field(strict=True, ge=1, le=30 * 86_400)]
Rating = Annotated[Number, Field(ge=-1e6, le=1e6)]
Tolerance = Annotated[Number, Field(gt=0, le=2e6)]
PoolName = Annotated[str, Field(pattern=PROJECT_NAME)]


_TARGET_ACCURACY = "The share of all labels, gold included, that must be proved right."
_BUDGET = "The most annotations by people that the service asks for."
_RECHECK_RATE = "The share of done tasks that are handed out once more."
REMOVABLE = ("max_annotations", "target_accuracy", "budget")
"""The settings that null takes away."""


def _is_a_kind(name: str) -> str:
    if name not in KINDS:
        raise ValueError(f"must be one of {listing(list(KINDS))}")
    return name


KindName = Annotated[
    str, AfterValidator(_is_a_kind), WithJsonSchema({"type": "string", "enum": list(KINDS)})
]


class NewProject(Body):
    name: str = Field(pattern=PROJECT_NAME)
    kind: KindName = Field("class", description="The kind of question. It cannot be changed.")
    classes: Classes = Field([], validate_default=True, description="For classes and for tags.")
    scale: tuple[Rating, Rating] | None = Field(
        None, validate_default=True, description="For ratings: the lowest and the highest."
    )
    tolerance: Tolerance | None = Field(
        None, description="For ratings: how far off one may be. By default an eighth of the scale."
    )
    confidence_scale: tuple[Rating, Rating] | None = None
    target_confidence: Target = 0.9
    auto_retrain: StrictBool = True
    use_classifier: StrictBool = True
    min_annotations: PerTask = 1
    max_annotations: PerTask | None = Field(
        USUAL_CAP, description="By default 10, or `min_annotations` if that is more. Null for none."
    )
    target_accuracy: Target | None = Field(None, description=_TARGET_ACCURACY)
    budget: Budget | None = Field(None, description=_BUDGET)
    gold_rate: Share = 0.1
    recheck_rate: Share = Field(0.05, description=_RECHECK_RATE)
    lease_seconds: LeaseSeconds = 600
    machines: Patterns = Field([], description="Annotator ids that are models, as in `llm:*`.")
    default_confidence: Target = DEFAULT_CONFIDENCE
    keep_done: StrictBool = Field(False, description="A task that is done keeps its label.")
    pool: PoolName | None = Field(None, description="Projects in a pool share their annotators.")

    @model_validator(mode="after")
    def _leave_room_for_the_least(self) -> Self:
        if "max_annotations" not in self.model_fields_set:
            self.max_annotations = max(USUAL_CAP, self.min_annotations)
        return self

    @field_validator("classes")
    @classmethod
    def _suit_the_kind(cls, classes: list[str], info: ValidationInfo) -> list[str]:
        if (kind := KINDS.get(info.data.get("kind", ""))) is None:
            return classes
        if classes and not kind.least_classes:
            raise ValueError(f"a project of the kind {kind.name!r} has none")
        if repeated := [name for name, count in Counter(classes).items() if count > 1]:
            raise ValueError(f"lists {listing(repeated)} more than once")
        if len(classes) < kind.least_classes:
            raise ValueError(
                f"a project of the kind {kind.name!r} needs at least {kind.least_classes}"
            )
        return classes

    @field_validator("scale")
    @classmethod
    def _only_for_ratings(cls, scale: Any, info: ValidationInfo) -> Any:
        kind = KINDS.get(info.data.get("kind", ""))
        if kind and kind.has_scale and scale is None:
            raise ValueError(f"a project of the kind {kind.name!r} needs one, as in [1, 5]")
        if kind and not kind.has_scale and scale is not None:
            raise ValueError("is only for projects of the kind 'rating'")
        if scale is not None and 0 < scale[1] - scale[0] < NARROWEST_SCALE:
            raise ValueError(f"must span at least {NARROWEST_SCALE:g}")
        return scale

    @field_validator("scale", "confidence_scale")
    @classmethod
    def _rises(cls, scale: tuple[float, float] | None) -> tuple[float, float] | None:
        if scale is not None and scale[0] >= scale[1]:
            raise ValueError("must be the lowest rating and then the highest, as in [1, 5]")
        return scale


class ProjectChange(Body):
    target_confidence: Target | None = None
    auto_retrain: StrictBool | None = None
    use_classifier: StrictBool | None = None
    min_annotations: PerTask | None = None
    max_annotations: PerTask | None = Field(None, description="Null removes the limit.")
    target_accuracy: Target | None = Field(None, description="Null removes the target.")
    budget: Budget | None = Field(None, description="Null removes the budget.")
    gold_rate: Share | None = None
    recheck_rate: Share | None = None
    lease_seconds: LeaseSeconds | None = None
    machines: Patterns | None = None
    default_confidence: Target | None = None
    keep_done: StrictBool | None = None
    tolerance: Tolerance | None = None
    pool: PoolName | None = Field(None, description="For the admin key only. Null leaves the pool.")


class NewClasses(Body):
    classes: Classes


class ProjectView(BaseModel):
    id: int = Field(description="What the metrics and the model store call it.")
    name: str
    classes: list[str]
    confidence_scale: list[float] | None
    target_confidence: float
    auto_retrain: bool
    use_classifier: bool = Field(description="Whether `auto` weighs a live `bert` model's opinion.")
    min_annotations: int
    max_annotations: int | None
    target_accuracy: float | None = Field(description=_TARGET_ACCURACY)
    budget: int | None = Field(description=_BUDGET)
    recheck_rate: float = Field(description=_RECHECK_RATE)
    gold_rate: float = Field(description="The share of gold among the tasks that are handed out.")
    lease_seconds: int
    excluded_annotators: list[str]
    live_models: dict[str, int]
    created_at: StoredMoment
    machines: list[str] = Field([], description="Patterns of the annotator ids that are models.")
    default_confidence: float = Field(
        1, description="What `soft` and `bayes` assume where none is stated."
    )
    rolled_back: list[str] = Field(
        [], description="The kinds that automatic training leaves alone."
    )
    keep_done: bool = False
    merged_classes: dict[str, str] = Field(
        {}, description="For each class that was renamed or merged away, the class that it is now."
    )
    kind: KindName = "class"
    scale: list[float] | None = None
    tolerance: float | None = None
    pool: str | None = None
    label_studio_fields: dict[str, str] = Field(
        {}, description="By role, the controls and keys that Label Studio's answers are read from."
    )


class ProjectPage(BaseModel):
    projects: list[ProjectView]
    next_cursor: str | None
