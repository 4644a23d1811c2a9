"""How far a project's second opinions let the model depart from the plain vote."""

from enum import Enum, auto

import numpy as np

from labelfuse_models.core.data import Floats
from labelfuse_models.kinds.comparisons.evidence import Evidence

LEAST_OVERLAPPING_TASKS = 30
AGREEING, OBJECTING = 3.0, -2.0
"""Agreement beyond chance, in standard errors."""
LEAST_SHARPNESS, LEAST_ANSWERS_TO_REVERSE = 0.1, 20
"""It takes this many answers with a second opinion to show that someone answers in reverse."""


class Overlap(Enum):
    INFORMATIVE = auto()
    TOO_LITTLE = auto()
    """Nothing tells an annotator's slip from a task that goes against the ranking. Nobody is taken
    to answer in reverse, and the model does not overrule a task's vote."""
    OBJECTIONS = auto()
    """Second opinions were recorded only where they differed, so they say nothing of who is
    reliable. Everyone counts alike, and the model does not overrule a task's vote."""


def judge_overlap(evidence: Evidence) -> Overlap:
    agreement = evidence.agreement()
    if agreement < OBJECTING:
        return Overlap.OBJECTIONS
    is_enough = np.count_nonzero(evidence.overlapping()) >= LEAST_OVERLAPPING_TASKS
    return Overlap.INFORMATIVE if is_enough and agreement > AGREEING else Overlap.TOO_LITTLE


def sharpness_bounds(
    evidence: Evidence, n_annotators: int, overlap: Overlap
) -> tuple[Floats, float]:
    """The least sharpness that each annotator may be given, and the most for anyone."""
    if overlap is Overlap.OBJECTIONS:
        return np.ones(n_annotators), 1.0
    checked = evidence.annotator[evidence.overlapping()[evidence.task]]
    n_checked = np.bincount(checked + 1, minlength=n_annotators + 1)[1:]
    may_reverse = (n_checked >= LEAST_ANSWERS_TO_REVERSE) & (overlap is Overlap.INFORMATIVE)
    return np.where(may_reverse, -np.inf, LEAST_SHARPNESS), np.inf
