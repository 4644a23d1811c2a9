"""The classifier as evidence on tags or ratings. It has no say until held-out tasks show a gain."""

from dataclasses import dataclass

import numpy as np

from labelfuse_models.core.data import Floats, Indices, Mask
from labelfuse_models.text.evidence import share_beside
from labelfuse_models.text.heads import Head
from labelfuse_models.training import gate

WEIGHTS = np.linspace(0.1, 1, 10)


def fit_weight(head: Head, from_one: Floats, opinions: Floats, from_the_rest: Floats) -> float:
    """The weight that brings one annotation's estimates closest to those from the others."""
    if len(opinions) < gate.LEAST_TASKS:
        return 0.0

    def errors(said: Floats, weight: float) -> Floats:
        return head.squared_errors(head.join(from_one, said, weight), from_the_rest)

    best = min(WEIGHTS.tolist(), key=lambda weight: errors(opinions, weight).mean())
    # Any noise softens a lone answer, so the opinions must also beat those of other tasks' texts.
    shuffled = np.random.default_rng(0).permutation(opinions)
    rivals = (errors(opinions, 0), errors(shuffled, best))
    helps = all(gate.is_clearly_smaller(errors(opinions, best), one) for one in rivals)
    return float(best) if helps else 0.0


@dataclass(frozen=True)
class ValuedEvidence:
    head: Head
    weight: float
    opinions: Floats
    """The classifier's estimates. A row means nothing without `has_opinion`."""
    has_opinion: Mask

    def join(self, estimates: Floats, per_task: Indices) -> Floats:
        joined = self.head.join(estimates, self.opinions, self.weight * share_beside(per_task))
        joined = np.where(per_task[:, None] == 0, self.opinions, joined)
        return np.where(self.has_opinion[:, None], joined, estimates)
