"""Sorts tasks into strata by what their votes look like, and counts the gold in each.

A task's outcome is what its truth is beside its vote. Outcome 0 is that the vote is right, and
outcome 1 + g that the vote is wrong and the truth is in class group g.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from labelfuse_models.data import Annotations, Floats, Indices, Mask, tally
from labelfuse_models.probability import decide, normalise, softmax

MOST_GROUPS = 10
"""Beyond this many classes, the least common ones share a group."""
PROMINENT_TASKS, PROMINENT_SHARE = 6, 0.15
AGREEMENT_STEPS = 8
USUAL_ACCURACY = 0.75
SHARED_ERROR = 0.04
MOSTLY_SHARED, LEAST_KAPPA, CLEAR_KAPPA = 0.5, 0.02, 0.12


@dataclass(frozen=True)
class Strata:
    group: Indices
    """For each stratum, the class group of its vote."""
    is_tied: Mask
    agreement: Floats
    """The share of a task's pairs of annotations that agree. It is 1 for a lone annotation."""
    log_size: Floats
    expected: Floats
    """(strata, outcomes): each outcome's chance in an ordinary crowd."""
    with_gold: Floats
    """(strata, outcomes): how many tasks have gold."""
    without_gold: Floats
    stratum_of_gold: Indices
    outcome_of_gold: Indices
    by_chance: float
    """The agreement of annotators who guess."""

    @classmethod
    def of(cls, on_gold: Annotations, gold: Indices, others: Annotations, n_others: int) -> Self:
        n_gold, n_classes = len(gold), on_gold.n_classes
        weight = np.repeat([1, n_others / others.n_tasks], [n_gold, others.n_tasks])
        given = [np.bincount(one.label, minlength=n_classes) for one in (on_gold, others)]
        shares = normalise(given[0] + given[1] * weight[-1] + 1)
        # Among many classes some are common in the gold by luck, and must not be singled out.
        in_gold = np.bincount(gold, minlength=n_classes)
        commonness = shares + (in_gold >= max(PROMINENT_TASKS, PROMINENT_SHARE * n_gold))
        rank = np.argsort(np.argsort(-commonness, kind="stable"))
        group_of = np.minimum(rank, MOST_GROUPS - 1)

        parts = [
            _describe(one, group_of, shares) for side in (on_gold, others) for one in side.chunks()
        ]
        votes = _Votes(*map(np.concatenate, zip(*parts, strict=True)))
        looks = (
            group_of[votes.label],
            votes.is_tied,
            np.rint(votes.agreement * AGREEMENT_STEPS),
            np.rint(np.log2(votes.size)),
        )
        kinds, stratum = np.unique(
            np.column_stack(looks).astype(np.intp), axis=0, return_inverse=True
        )
        totals = np.bincount(stratum, weight)

        def mean(values: Floats) -> Floats:
            return np.asarray(np.bincount(stratum, weight * values) / totals)

        expected = np.column_stack([mean(one) for one in votes.expected.T])
        outcome = np.where(votes.label[:n_gold] == gold, 0, 1 + group_of[gold])
        with_gold = tally(stratum[:n_gold], outcome, (len(kinds), expected.shape[1]))
        return cls(
            group=kinds[:, 0],
            is_tied=kinds[:, 1] > 0,
            agreement=mean(votes.agreement),
            log_size=mean(np.log(votes.size)),
            expected=expected,
            with_gold=with_gold,
            without_gold=np.maximum(totals - with_gold.sum(axis=1), 0),
            stratum_of_gold=stratum[:n_gold],
            outcome_of_gold=outcome,
            by_chance=float(shares @ shares),
        )

    @property
    def truth(self) -> Indices:
        """(strata, outcomes): the group of the true class."""
        outcome = np.arange(self.expected.shape[1])
        return np.where(outcome == 0, self.group[:, None], outcome - 1)

    @property
    def are_votes_noise(self) -> bool:
        """Whether annotators agree only by chance, so that votes show nothing of any picking."""
        weights = self.totals * (self.log_size > 0)
        if weights.sum() < MOSTLY_SHARED * self.totals.sum() or self.by_chance > 1 - 1e-9:
            return False
        kappas = (self.agreement - self.by_chance) / (1 - self.by_chance)
        kappa = np.average(kappas, weights=weights)
        error = math.sqrt(np.average((kappas - kappa) ** 2, weights=weights) / weights.sum())
        return bool(abs(kappa) < min(LEAST_KAPPA + 2 * error, CLEAR_KAPPA))

    @property
    def totals(self) -> Floats:
        return np.asarray(self.with_gold.sum(axis=1) + self.without_gold)


class _Votes(NamedTuple):
    label: Indices
    is_tied: Mask
    agreement: Floats
    size: Indices
    expected: Floats


def _describe(given: Annotations, group_of: Indices, shares: Floats) -> _Votes:
    votes, size, n_classes = given.votes(), given.per_task, given.n_classes
    label, is_tied = decide(votes)
    pairs = size * (size - 1)
    agreement = np.where(size > 1, (votes * (votes - 1)).sum(axis=1) / np.maximum(pairs, 1), 1)

    log_odds = math.log(USUAL_ACCURACY / (1 - USUAL_ACCURACY) * (n_classes - 1))
    chances = softmax(log_odds * votes / np.sqrt(size)[:, None] + np.log(shares) / 2)
    chances = normalise(chances + SHARED_ERROR * shares)
    rows = np.arange(len(label))
    right = chances[rows, label]
    chances[rows, label] = 0
    wrong = chances @ (group_of[:, None] == np.arange(group_of.max() + 1))
    return _Votes(label, is_tied, agreement, size, np.column_stack([right, wrong]))
