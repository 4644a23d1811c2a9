"""Scores of predicted probabilities against gold."""

from dataclasses import dataclass

import numpy as np

from labelfuse_models.data import Floats, Indices
from labelfuse_models.probability import leaders

LOG_LOSS_FLOOR = 1e-6
CALIBRATION_BINS = 10


@dataclass(frozen=True)
class Scores:
    tasks: int
    accuracy: float
    log_loss: float
    ece: float


def credit(probabilities: Floats, gold: Indices) -> Floats:
    """1 for a right label and 0 for a wrong one. A tie earns its expected value."""
    leading = leaders(probabilities)
    return np.asarray(leading[np.arange(len(gold)), gold] / leading.sum(axis=1))


def calibration_bin(confidence: Floats) -> Indices:
    """Equal-width bins that hold their lower edge; the last one also holds 1."""
    return np.minimum(confidence * CALIBRATION_BINS + 1e-9, CALIBRATION_BINS - 1).astype(np.intp)


def score(probabilities: Floats, gold: Indices) -> Scores:
    """Score at least one task. ECE is over the top label's probability."""
    right = credit(probabilities, gold)
    confidence = probabilities.max(axis=1)
    of_truth = np.maximum(probabilities[np.arange(len(gold)), gold], LOG_LOSS_FLOOR)
    gaps = np.bincount(calibration_bin(confidence), right - confidence)
    return Scores(
        tasks=len(gold),
        accuracy=float(right.mean()),
        log_loss=float(-np.log(of_truth).mean()),
        ece=float(np.abs(gaps).sum() / len(gold)),
    )
