"""When a task needs no more annotations, and how much one more would tell."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from labelfuse_models.core.counts import AnnotatorCounts
from labelfuse_models.core.data import Annotations, Floats, Indices, Mask
from labelfuse_models.core.probability import normalise

Status = Literal["done", "needs_annotations", "needs_expert"]
STATUSES: tuple[Status, ...] = ("done", "needs_annotations", "needs_expert")
DONE, NEEDS_ANNOTATIONS, NEEDS_EXPERT = range(3)

USUAL_ACCURACY = 0.75
PRIOR_ANNOTATIONS = 10


OUT_OF_REACH = 2.0
"""As a bar, it says that even the surest labels are wrong too often."""
ODDS_TO_REOPEN = 0.3
"""A done task stays done until the odds of its label fall under this share of the bar's."""
USUAL_CAP = 10
LEAST_TO_GIVE_UP, USUAL_MOST = 6, 20
"""With no cap, a task must keep the pace that a cap of the second number would set."""


def with_odds_times(chance: float, factor: Any) -> Any:
    """
    >>> round(with_odds_times(0.9, 1 / 3), 3), with_odds_times(0.9, 1)
    (0.75, 0.9)
    """
    return chance * factor / (1 + chance * (factor - 1))


@dataclass(frozen=True)
class StopRule:
    target: float
    least: int = 1
    most: int | None = None
    moved_bar: float | None = None
    """Where the expert's checks have shown that done tasks need more or less than the target."""

    @property
    def bar(self) -> float:
        return self.moved_bar or self.target

    @property
    def reopens_under(self) -> float:
        return float(with_odds_times(min(self.bar, 1), ODDS_TO_REOPEN))

    def statuses(
        self, confidence: Floats, annotations: Indices, by_machines: Mask | bool = False
    ) -> Indices:
        """Positions in STATUSES. `annotations` are people's.

        Where models have answered, together they count as one toward the least, and cost nothing.

        >>> StopRule(0.9, 2, 3).statuses(np.array([0.95, 0.95, 0.6, 0.6]), np.array([1, 2, 2, 3]))
        array([1, 0, 1, 2])
        """
        has_least = annotations + by_machines >= self.least
        is_spent = annotations >= (np.inf if self.most is None else self.most)
        if self.bar == OUT_OF_REACH:  # more answers would only make a wrong model surer
            is_spent |= has_least & (confidence >= self.target)
        if annotations.max(initial=0) >= LEAST_TO_GIVE_UP:
            is_spent |= has_least & self._is_stalled(confidence, annotations)
        return np.where(has_least & (confidence >= self.bar), DONE, NEEDS_ANNOTATIONS + is_spent)

    def _is_stalled(self, confidence: Floats, annotations: Indices) -> Mask:
        """Past half of its answers, a task's log odds must keep pace with those that it uses.

        >>> StopRule(0.9, most=10)._is_stalled(np.array([0.6, 0.6, 0.8]), np.array([6, 8, 9]))
        array([False,  True, False])
        """
        used = annotations / (self.most or USUAL_MOST) - 0.5
        target = min(self.target, 0.999)
        pace = with_odds_times(0.5, (target / (1 - target)) ** np.minimum(used, 1))
        is_behind = (confidence < pace) | (used >= 1)
        return np.asarray((annotations >= LEAST_TO_GIVE_UP) & (used > 0) & is_behind)

    def of_tasks(self, confidence: Floats, given: Annotations) -> Indices:
        people = given.people_per_task
        return self.statuses(confidence, people, given.per_task > people)

    def wanted_at_once(self, annotations: int) -> int:
        """How many people may work on an open task. Beyond the least, one answer may settle it."""
        return max(self.least - annotations, 1)


def expected_gain(
    probabilities: Floats, annotations: Indices, confusion: Floats | None = None
) -> Floats:
    """How far one more answer is expected to lower each task's Brier score.

    `confusion` is the annotator's, (truth, label). Errors on one task go together, so an answer
    tells less the more there are already.

    >>> tasks = np.array([[0.5, 0.5], [0.9, 0.1], [0.5, 0.5]])
    >>> expected_gain(tasks, np.array([0, 1, 3])).round(3)
    array([0.125, 0.014, 0.062])
    """
    squares = probabilities**2
    if confusion is None:
        slip = (1 - USUAL_ACCURACY) / max(probabilities.shape[1] - 1, 1)
        heard = slip + (USUAL_ACCURACY - slip) * probabilities
        sharpness = slip**2 * squares.sum(axis=1, keepdims=True)
        sharpness = sharpness + (USUAL_ACCURACY**2 - slip**2) * squares
    else:
        heard, sharpness = probabilities @ confusion, squares @ confusion**2
    gain = (sharpness / np.maximum(heard, 1e-12)).sum(axis=1) - squares.sum(axis=1)
    return np.asarray(np.maximum(gain, 0) / np.sqrt(1 + annotations))


def running_confusion(counts: AnnotatorCounts) -> Floats:
    """One annotator's (truth, label), from how often each of their labels met gold or others."""
    given, on_gold, right, pairs, agreeing = (
        counts[field][0]
        for field in ("given", "on_gold", "right_on_gold", "pairs", "agreeing_pairs")
    )
    n_classes = len(given)
    # Two people agree less often than either is right, and that tells less than gold does.
    backed, weight = (
        np.sqrt(agreeing / np.maximum(pairs, 1)),
        np.minimum(pairs, given - on_gold) / 2,
    )
    prior = PRIOR_ANNOTATIONS / n_classes
    precision = (right + weight * backed + prior * USUAL_ACCURACY) / (on_gold + weight + prior)
    wrong = (1 - precision) / max(n_classes - 1, 1)
    joint = np.where(np.eye(n_classes, dtype=np.bool_), precision, wrong) * (given + prior)
    return normalise(joint)
