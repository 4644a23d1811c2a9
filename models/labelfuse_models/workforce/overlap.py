"""Allows for second opinions that are only recorded when they disagree.

Under review, a task keeps its one annotation unless the reviewer objects. Every task with several
annotations is then a dispute, and the crowd seems to agree less than guessers would. No crowd is
that bad, so the missing agreement is put back: a share of the lone annotations count as confirmed.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from labelfuse_models.core.data import Annotations, distinct
from labelfuse_models.core.probability import normalise

# Agreement beyond chance, as Cohen's kappa. Doubt about the sample grows from one to the other.
BELIEVABLE_KAPPA, IMPOSSIBLE_KAPPA = 0.2, -0.1
USUAL_KAPPA = 0.6
# Unanimity is rarer than agreement, so a lack of it tells more.
UNANIMITY_WEIGHT = 1.5


@dataclass(frozen=True)
class Overlap:
    confirmed_share: float = 0.0
    """How much each lone annotation counts as a right one."""
    hidden_share: float = 0.0
    """Roughly the share of tasks whose second opinion is thought to be missing."""

    @classmethod
    def of(cls, given: Annotations) -> Self:
        size, n_classes = given.per_task, given.n_classes
        is_shared, n_lone = size > 1, int((size == 1).sum())
        if not n_lone or not is_shared.any():
            return cls()
        shares = normalise(np.bincount(given.label, 1 / size[given.task], n_classes).astype(float))
        by_chance = float(shares @ shares)
        if by_chance > 1 - 1e-9:
            return cls()

        _, vote = distinct(given.task * n_classes + given.label, below=given.n_tasks * n_classes)
        alike = np.bincount(given.task, np.bincount(vote)[vote] - 1)[np.flatnonzero(is_shared)]
        agreement = alike / (size * (size - 1))[is_shared]
        kappa = (agreement.mean() - by_chance) / (1 - by_chance)
        sizes, how_many = np.unique(size[is_shared], return_counts=True)
        lucky = np.average((shares ** sizes[:, None]).sum(axis=1), weights=how_many)
        if (unanimous := (agreement == 1).mean()) < lucky:
            kappa = min(kappa, UNANIMITY_WEIGHT * (unanimous - lucky) / (1 - lucky))

        doubt = np.clip((BELIEVABLE_KAPPA - kappa) / (BELIEVABLE_KAPPA - IMPOSSIBLE_KAPPA), 0, 1)
        usual = by_chance + (1 - by_chance) * USUAL_KAPPA
        missing = max(usual - agreement.mean(), 0) / (1 - usual) * len(agreement)
        return cls(
            float(min(doubt * missing / n_lone, 1)),
            float(doubt * n_lone / (n_lone + len(agreement))),
        )
