"""What a report holds."""

from dataclasses import dataclass
from typing import Literal

LEAST_TO_JUDGE = 20
"""Answers that gold or others bear on. With fewer, an annotator is unknown and has no flags."""

Standing = Literal["unknown", "ok", "flagged"]
Confusion = dict[str, dict[str, int]]
"""How often each label was given, by the true class and then the label."""


@dataclass(frozen=True)
class Flag:
    kind: Literal["random", "constant", "reversed", "too_fast", "recent_drop"]
    reason: str
    evidence: dict[str, int | float | None]


@dataclass(frozen=True)
class Accuracy:
    answers: int
    value: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class Honesty:
    """Of stated confidence."""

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


@dataclass(frozen=True)
class ConfusedPair:
    classes: tuple[str, str]
    share: float
    """Of all disagreement."""


@dataclass(frozen=True)
class DoubtedGold:
    task: str
    gold: str
    crowd: str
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


@dataclass(frozen=True)
class Report:
    project: ProjectReport
    annotators: list[AnnotatorReport]
