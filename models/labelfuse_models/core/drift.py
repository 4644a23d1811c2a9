"""Whether a live model still fits the work that is coming in."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import NamedTuple, Self

import numpy as np

LEAST_CHECKS, RECENT_CHECKS = 30, 100
# The test is repeated with every new check, so it is stricter than one made once.
STANDARD_ERRORS = 3
LEAST_SHORTFALL = 0.05
LEAST_FALL, LEAST_RECHECKED_FALL = 0.1, 0.08

LEAST_WORK, RECENT_WORK = 100, 2_000
MOST_UNSEEN = 0.3


class Kind(IntEnum):
    """How gold came to test the model."""

    POSTED = 0
    PICKED_AT_RANDOM = 1
    PICKED_AS_DISPUTED = 2
    NEW_ANSWERS = 3
    """On a task that had gold already. They are judged by themselves."""


class Check(NamedTuple):
    kind: int
    confidence: float
    credit: float
    is_done: int
    is_new: int = 1
    """0 where the model had trained on the task's annotations, which says nothing of drift."""
    task: str | None = None


class Rechecks(NamedTuple):
    """What further answers to done tasks say of the crowd, as sums in which older ones fade.

    If the model is right about its annotators, one more answer leaves the confidence in a label as
    it is, on average. A steady fall shows a crowd that is worse than the model thinks.
    """

    number: float = 0
    fall: float = 0
    squared_fall: float = 0

    def after(self, falls: Iterable[float]) -> Self:
        """Each is how far the confidence in a done label fell with one more answer."""
        (number, total, squares), kept = self, 1 - 1 / RECENT_CHECKS
        for one in falls:
            number, total, squares = kept * number + 1, kept * total + one, kept * squares + one**2
        return type(self)(number, total, squares)

    def why_doubted(self) -> str | None:
        if self.number < LEAST_CHECKS:
            return None
        mean = self.fall / self.number
        error = math.sqrt(max(self.squared_fall / self.number - mean**2, 0) / self.number)
        if mean < max(LEAST_RECHECKED_FALL, STANDARD_ERRORS * error):
            return None
        return (
            f"further answers to done tasks have lately lowered the confidence in their labels by "
            f"{100 * mean:.0f} points on average, so the crowd is worse than the model thinks"
        )


class Cause(IntFlag):
    GOLD_ACCURACY = 1
    UNSEEN_ANNOTATORS = 2
    RECHECKS = 4


@dataclass(frozen=True)
class Drift:
    causes: dict[Cause, str]
    recent_checks: int
    recent_accuracy: float | None
    recent_confidence: float | None
    unseen_share: float | None


def detect(
    checks: Sequence[Check], work: int, unseen_work: int, rechecks: Rechecks | None = None
) -> Drift:
    """`checks` are oldest first. `unseen_work` is by annotators whom the model has not seen."""
    causes = {}
    # Checks on tasks that the model trained on only show how it used to do, so they go first.
    ordered = [one[:5] for one in sorted(checks, key=lambda one: one.is_new)]
    kind, confidence, credit, _, newness = np.array(ordered, dtype=np.float64).reshape(-1, 5).T
    is_new = newness > 0
    stated, right = confidence[is_new][-RECENT_CHECKS:], credit[is_new][-RECENT_CHECKS:]
    if len(right) >= LEAST_CHECKS:
        error = math.sqrt(max(float(stated @ (1 - stated)), 1)) / len(right)
        if stated.mean() - right.mean() >= max(LEAST_SHORTFALL, STANDARD_ERRORS * error):
            causes[Cause.GOLD_ACCURACY] = (
                f"on the last {len(right)} gold checks the model was right {right.mean():.0%} of "
                f"the time, where it expected {stated.mean():.0%}"
            )
    # Like with like: disputed tasks are hard, and a lone answer is weaker than a whole task's.
    for alike in (kind <= Kind.PICKED_AT_RANDOM, kind == Kind.NEW_ANSWERS):
        fall = _fall(credit[alike].tolist(), int(is_new[alike].sum()))
        if fall and alike[-RECENT_CHECKS:].any():
            causes[Cause.GOLD_ACCURACY] = fall
    if work >= LEAST_WORK and unseen_work >= MOST_UNSEEN * work:
        causes[Cause.UNSEEN_ANNOTATORS] = (
            f"{unseen_work / work:.0%} of the recent annotations are by annotators whom the model "
            "has not seen"
        )
    if doubt := rechecks and rechecks.why_doubted():
        causes[Cause.RECHECKS] = doubt
    means = (float(one.mean()) if len(one) else None for one in (right, stated))
    return Drift(causes, len(right), next(means), next(means), unseen_work / work if work else None)


def _fall(credit: list[float], n_new: int) -> str | None:
    size = min(len(credit) // 2, n_new, RECENT_CHECKS)
    if size < LEAST_CHECKS:
        return None
    before, now = np.mean(credit[:-size]), np.mean(credit[-size:])
    error = np.std(credit) * math.sqrt(1 / size + 1 / (len(credit) - size))
    if before - now < max(LEAST_FALL, STANDARD_ERRORS * error):
        return None
    return f"accuracy on the last {size} gold checks is {now:.0%}, down from {before:.0%}"
