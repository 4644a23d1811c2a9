"""Scores of predicted probabilities against gold."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.core.probability import decide, leaders

LOG_LOSS_FLOOR = 1e-6
CALIBRATION_BINS = 10
Z_95 = 1.959964


@dataclass(frozen=True)
class Scores:
    tasks: int
    accuracy: float
    log_loss: float
    ece: float


@dataclass(frozen=True)
class TextScores(Scores):
    macro_f1: float


@dataclass(frozen=True)
class RatingScores(Scores):
    rmse: float


@dataclass(frozen=True)
class TagScores(Scores):
    micro_f1: float


@dataclass(frozen=True)
class TranscriptScores(Scores):
    word_error_rate: float


@dataclass(frozen=True)
class ReliabilityBin:
    tasks: int
    confidence: float
    accuracy: float


def credit(probabilities: Floats, gold: Indices) -> Floats:
    """1 for a right label and 0 for a wrong one. A tie earns its expected value."""
    leading = leaders(probabilities)
    return np.asarray(leading[np.arange(len(gold)), gold] / leading.sum(axis=1))


def calibration_bin(confidence: Floats) -> Indices:
    """Equal-width bins that hold their lower edge; the last one also holds 1."""
    return np.minimum(confidence * CALIBRATION_BINS + 1e-9, CALIBRATION_BINS - 1).astype(np.intp)


def log_losses(probabilities: Floats, gold: Indices) -> Floats:
    return -np.log(np.maximum(probabilities[np.arange(len(gold)), gold], LOG_LOSS_FLOOR))


def binned(confidence: Floats, right: Floats) -> list[ReliabilityBin]:
    """Set labels' confidence against how often they are right, in each bin that has tasks."""
    bins = calibration_bin(confidence)
    members = (bins == number for number in np.unique(bins))
    return [
        ReliabilityBin(int(one.sum()), float(confidence[one].mean()), float(right[one].mean()))
        for one in members
    ]


def calibration_error(bins: list[ReliabilityBin]) -> float:
    gaps = sum(one.tasks * abs(one.accuracy - one.confidence) for one in bins)
    return gaps / sum(one.tasks for one in bins)


def summary(right: Floats, confidence: Floats, losses: Floats) -> Scores:
    """Score at least one task."""
    ece = calibration_error(binned(confidence, right))
    return Scores(len(right), float(right.mean()), float(losses.mean()), ece)


def score(probabilities: Floats, gold: Indices) -> Scores:
    confidence = probabilities.max(axis=1)
    return summary(credit(probabilities, gold), confidence, log_losses(probabilities, gold))


def score_text(probabilities: Floats, gold: Indices) -> TextScores:
    """Macro-F1 is over the classes that occur in the gold or in the predictions."""
    labels, n_classes = decide(probabilities)[0], probabilities.shape[1]
    right = np.bincount(gold[labels == gold], minlength=n_classes)
    both = np.bincount(np.concatenate([gold, labels]), minlength=n_classes)
    macro_f1 = float(np.mean(2 * right[both > 0] / both[both > 0]))
    return TextScores(**asdict(score(probabilities, gold)), macro_f1=macro_f1)


def wilson_interval(share: Any, size: Any, quantile: float = Z_95) -> tuple[Any, Any]:
    """Give the ends of Wilson's interval, for numbers or for arrays of them."""
    pull = quantile**2 / size
    centre = (share + pull / 2) / (1 + pull)
    reach = np.sqrt(pull * share * (1 - share) + pull**2 / 4) / (1 + pull)
    return np.maximum(centre - reach, 0), np.minimum(centre + reach, 1)


def accuracy_interval(accuracy: float, n_tasks: int) -> tuple[float, float]:
    """The 95% interval of one share.

    >>> [round(end, 3) for end in accuracy_interval(0.9, 50)]
    [0.786, 0.957]
    """
    low, high = wilson_interval(accuracy, n_tasks)
    return float(low), float(high)
