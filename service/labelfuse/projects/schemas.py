"""Requests and replies of the project routes."""

from collections import Counter
from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    Field,
    ModelWrapValidatorHandler,
    StrictBool,
    ValidationInfo,
    WithJsonSchema,
    field_validator,
    model_validator,
)

from labelfuse.errors import listing
from labelfuse.limits import (
    MAX_CLASSES,
    MAX_MACHINE_PATTERNS,
    MAX_QUESTION_CHARACTERS,
    MAX_QUESTIONS,
    NARROWEST_SCALE,
)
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
QuestionName = Annotated[Name, Field(max_length=MAX_QUESTION_CHARACTERS)]
PoolName = Annotated[str, Field(pattern=PROJECT_NAME)]


_TARGET_ACCURACY = "The share of all labels, gold included, that must be proved right."
_BUDGET = "The most annotations by people that the service asks for."
_RECHECK_RATE = "The share of done tasks that are handed out once more."
_REMOVABLE = ("max_annotations", "target_accuracy", "budget")
"""The settings that null takes away."""

_ANY_CLASSES = ["no", "yes"]
"""A project that has `questions` asks nothing itself, and these stand in while it is checked."""


def _is_a_kind(name: str) -> str:
    if name not in KINDS:
        raise ValueError(f"must be one of {listing(list(KINDS))}")
    return name


KindName = Annotated[
    str, AfterValidator(_is_a_kind), WithJsonSchema({"type": "string", "enum": list(KINDS)})
]


def _rising(scale: tuple[float, float]) -> tuple[float, float]:
    if scale[0] >= scale[1]:
        raise ValueError("must be the lowest rating and then the highest, as in [1, 5]")
    return scale


Scale = Annotated[tuple[Rating, Rating], AfterValidator(_rising)]


class Asking(Body):
    """What a question asks."""

    kind: KindName = Field("class", description="The kind of question. It cannot be changed.")
    classes: Classes = Field([], validate_default=True, description="For classes and for tags.")
    scale: Scale | None = Field(
        None, validate_default=True, description="For ratings: the lowest and the highest."
    )
    tolerance: Tolerance | None = Field(
        None, description="For ratings: how far off one may be. By default an eighth of the scale."
    )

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


class QuestionChange(Body):
    """The settings that a project's questions need not share."""

    target_confidence: Target | None = None
    min_annotations: PerTask | None = None
    max_annotations: PerTask | None = Field(None, description="Null removes the limit.")
    target_accuracy: Target | None = Field(None, description="Null removes the target.")
    tolerance: Tolerance | None = None

    def settings(self) -> dict[str, Any]:
        given = self.model_dump(exclude_unset=True, exclude={"pool", "questions"}).items()
        return {name: one for name, one in given if one is not None or name in _REMOVABLE}


class NewQuestion(Asking, QuestionChange):
    optional: StrictBool = Field(False, description="A task can be done without it.")

    def settings(self) -> dict[str, Any]:
        return {"kind": self.kind, "classes": self.classes} | super().settings()


NewQuestions = Annotated[dict[QuestionName, NewQuestion], at_most(MAX_QUESTIONS)]


class NewProject(Asking):
    name: str = Field(pattern=PROJECT_NAME)
    questions: NewQuestions | None = Field(None, description="By name, instead of one question.")
    confidence_scale: Scale | None = None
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

    @model_validator(mode="wrap")
    @classmethod
    def _asks_in_one_place(cls, given: Any, validate: ModelWrapValidatorHandler[Self]) -> Self:
        if isinstance(given, dict) and given.get("questions"):
            if stated := [one for one in Asking.model_fields if given.get(one)]:
                raise ValueError(f"{listing(stated)} must go inside each of the questions")
            given = given | {"classes": _ANY_CLASSES}
        return validate(given)

    def by_question(self) -> dict[str | None, dict[str, Any]]:
        shared = self.model_dump(exclude={"name", "questions", "pool"})
        named = (self.questions or {}).items()
        own: dict[str | None, Any] = {name: one.settings() for name, one in named} or {None: {}}
        merged = {name: shared | one for name, one in own.items()}
        for name, one in merged.items():
            if "max_annotations" not in self.model_fields_set | own[name].keys():
                one["max_annotations"] = max(USUAL_CAP, one["min_annotations"])
        return merged


class ProjectChange(QuestionChange):
    auto_retrain: StrictBool | None = None
    use_classifier: StrictBool | None = None
    budget: Budget | None = Field(None, description="Null removes the budget.")
    gold_rate: Share | None = None
    recheck_rate: Share | None = None
    lease_seconds: LeaseSeconds | None = None
    machines: Patterns | None = None
    default_confidence: Target | None = None
    keep_done: StrictBool | None = None
    pool: PoolName | None = Field(None, description="For the admin key only. Null leaves the pool.")
    questions: Annotated[dict[QuestionName, dict[str, Any]], at_most(MAX_QUESTIONS)] | None = Field(
        None, description="By name, new questions, and the settings to change in others."
    )


class NewClasses(Body):
    classes: Classes


class QuestionView(BaseModel):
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
    question: str | None = Field(None, exclude_if=lambda name: name is None)
    optional: bool = Field(False, exclude_if=lambda optional: not optional)
    label_studio_fields: dict[str, str] = Field(
        {}, description="By role, the controls and keys that Label Studio's answers are read from."
    )


class ProjectView(QuestionView):
    """With several questions, its own fields are those of the first."""

    questions: dict[str, QuestionView] | None = Field(
        None,
        exclude_if=lambda questions: questions is None,
        description="By name, if they have names.",
    )


class ProjectPage(BaseModel):
    projects: list[ProjectView]
    next_cursor: str | None
