"""What a report holds."""

from dataclasses import dataclass, field
from typing import Any, Literal, Self

from labelfuse_models.core.metrics import accuracy_interval
from labelfuse_models.kinds.agreement import ConfusedPair
from labelfuse_models.kinds.flags import Flag

Standing = Literal["unknown", "ok", "flagged"]
Confusion = dict[str, dict[str, int]]
"""How often each label was given, by the true class and then the label."""


@dataclass(frozen=True)
class Accuracy:
    answers: int
    value: float
    interval: tuple[float, float]

    @classmethod
    def of(cls, right: float, answers: int) -> Self | None:
        if not answers:
            return None
        return cls(answers, share := float(right / answers), accuracy_interval(share, answers))


@dataclass(frozen=True)
class Honesty:
    """How an annotator's stated confidence compares with their accuracy."""

    verdict: Literal["honest", "overconfident", "underconfident", "unknown"]
    stated: float
    accuracy: Accuracy
    when_surer: Accuracy | None
    """On the answers with more than their mean confidence. None if it never varies."""
    when_less_sure: Accuracy | None


@dataclass(frozen=True)
class AnnotatorReport:
    annotator: str
    standing: Standing
    annotations: int
    gold_accuracy: Accuracy | None
    estimated_accuracy: Accuracy | None
    agreement: float | None
    median_seconds: float | None
    gold_confusion: Confusion
    confusion: Confusion
    """Against gold where there is some, and elsewhere the others' likeliest label."""
    confidence: Honesty | None
    flags: list[Flag]
    machine: bool = field(default=False, kw_only=True)
    traits: dict[str, float] = field(default_factory=dict, kw_only=True)
    """What the live model of ratings, tags or comparisons has learned of their habits."""


@dataclass(frozen=True)
class MachineReport:
    annotator: str
    annotations: int
    against_people: Literal["better", "worse", "alike", "unknown"]
    """Than the average single person on the same tasks."""
    compared_by: Literal["gold", "agreement"] | None
    gold_accuracy: Accuracy | None
    people_gold_accuracy: Accuracy | None
    """That of a single person, on the gold tasks that this model has answered too."""
    agreement_with_people: float | None
    agreement_among_people: float | None


@dataclass(frozen=True)
class CorrelatedModels:
    annotators: tuple[str, str]
    tasks: int
    agreement: float
    strength: float
    """From 0, where their skills explain all their agreement, to 1 for copies."""


@dataclass(frozen=True)
class Rate:
    name: str
    """A class or a tag, whose share of the tasks this is, or `mean` for ratings."""
    value: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class DoubtedGold:
    task: str
    gold: str | float | list[str] | list[dict[str, Any]]
    crowd: str | float | list[str] | list[dict[str, Any]]
    against: int
    annotations: int


@dataclass(frozen=True)
class ProjectReport:
    tasks: int
    annotations: int
    annotators: int
    gold_tasks: int
    flagged_annotators: int
    agreement: float | None
    alpha: float | None
    why_no_alpha: str | None
    confused_classes: list[ConfusedPair]
    doubted_gold: list[DoubtedGold]
    ordinal_alpha: float | None = field(default=None, kw_only=True)
    """For ratings, by their order alone. `alpha` takes the distances between them."""
    chosen_gold_tasks: int = field(default=0, kw_only=True)
    """Those of `gold_tasks` that no annotator is scored on."""
    contradicted_gold: int = field(default=0, kw_only=True)
    """Those of `gold_tasks` whose plain vote, or mean, is another label."""
    caveats: list[str] = field(default_factory=list, kw_only=True)
    machines: list[MachineReport] = field(default_factory=list, kw_only=True)
    echoes: list[CorrelatedModels] = field(default_factory=list, kw_only=True)
    rates: list[Rate] = field(default_factory=list, kw_only=True)


@dataclass(frozen=True)
class Report:
    project: ProjectReport
    annotators: list[AnnotatorReport]
