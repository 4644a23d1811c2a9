"""Accuracy, and each class's share, precision and recall, from the expert's answers so far."""

from dataclasses import dataclass, replace

import numpy as np

from labelfuse_models.core.data import NO_CLASS, Floats, Indices
from labelfuse_models.spot_checks.intervals import Counts, Parts, count_hits, fraction_of_both
from labelfuse_models.spot_checks.sampling import Strata

POISSON_SCALE = 1000


@dataclass(frozen=True)
class Estimate:
    """A measure, which is usually a fraction, with its 95% interval.

    `estimate` is None where the fraction is of nothing, and while no task has been answered.
    """

    estimate: float | None
    low: float
    high: float


UNDEFINED = Estimate(None, 0.0, 1.0)


@dataclass(frozen=True)
class Findings:
    accuracy: Estimate
    share: list[Estimate]
    """By class, as are the next two: the fraction of all tasks that truly belong to it."""
    precision: list[Estimate]
    recall: list[Estimate]


def estimate(strata: Strata, stratum: Indices, truth: Indices, *, known: Indices) -> Findings:
    """`truth` is NO_CLASS for the sampled tasks that are not labelled yet. `known` counts, by
    class, the tasks outside the strata that had gold at the draw, and so are right.
    """
    n_classes, certain = len(known), known.astype(np.float64)
    by_pool = right_by_pool(strata, stratum, truth)
    stratum, truth = stratum[truth != NO_CLASS], truth[truth != NO_CLASS]
    pool, label = strata.pool[stratum], strata.label[stratum]

    def tally(classes: Indices, pools: Indices, weights: Indices | None = None) -> Floats:
        return _table(classes, pools, (n_classes, len(by_pool.size)), weights)

    # For each class, a pool splits into the tasks that were given it and the rest. What was
    # drawn from either is a simple random sample of it.
    is_right = label == truth
    given = Parts(
        tally(strata.label, strata.pool, strata.size),
        tally(label, pool),
        tally(label[is_right], pool[is_right]),
    )
    others = Parts(
        by_pool.size - given.size,
        by_pool.seen - given.seen,
        tally(truth[~is_right], pool[~is_right]),
    )
    guess = _guess_right(by_pool)
    guess_missed = (1 - guess) / max(n_classes - 1, 1)
    found = count_hits(given, guess).plus(certain)
    missed = count_hits(others, guess_missed)
    either = Parts(
        np.hstack([given.size, others.size]),
        np.hstack([given.seen, others.seen]),
        np.hstack([given.hits, others.hits]),
    )
    members = count_hits(either, np.append(guess, guess_missed)).plus(certain)
    right = count_hits(by_pool, guess).plus(certain.sum())
    n_tasks = float(strata.size.sum() + known.sum())
    measures = [
        as_estimates(right, out_of=n_tasks),
        as_estimates(members, out_of=n_tasks),
        as_estimates(found, out_of=given.size.sum(axis=1) + certain),
        as_estimates(fraction_of_both(found, missed)),
    ]
    if len(strata.size) and not len(truth):  # the bounds hold, but an estimate would be made up
        measures = [[replace(one, estimate=None) for one in measure] for measure in measures]
    (accuracy,), share, precision, recall = measures
    return Findings(accuracy, share, precision, recall)


def accuracy_by_group(
    strata: Strata, stratum: Indices, truth: Indices, group: Indices, n_groups: int
) -> list[Estimate]:
    """Accuracy among each group's tasks in the strata. `group` is negative for a task in none."""
    by_pool = right_by_pool(strata, stratum, truth)
    is_counted = (truth != NO_CLASS) & (group >= 0)
    is_right = strata.label[stratum] == truth
    pool = strata.pool[stratum]
    # How many of a group get drawn is itself left to chance. Diluting each pool makes the counts
    # of its right and its wrong tasks Poisson, and so independent.
    scale = np.where(by_pool.seen > 0, POISSON_SCALE, 1)
    hits = [
        _table(group[chosen], pool[chosen], (n_groups, len(scale)))
        for chosen in (is_counted & is_right, is_counted & ~is_right)
    ]
    right, wrong = (
        count_hits(Parts(by_pool.size * scale, by_pool.seen * scale, one), 0.0) for one in hits
    )
    return as_estimates(fraction_of_both(right, wrong))


def right_by_pool(strata: Strata, stratum: Indices, truth: Indices) -> Parts:
    size, pool = strata.by_pool(strata.size), strata.pool[stratum]
    seen, hits = (
        np.bincount(pool[chosen], minlength=len(size)).astype(np.float64)
        for chosen in (truth != NO_CLASS, truth == strata.label[stratum])
    )
    return Parts(size, seen, hits)


def _guess_right(by_pool: Parts) -> Floats:
    """For tasks of which none was seen: the accuracy of their pool, or else of the sample."""
    overall = (by_pool.hits.sum() + 0.5) / (by_pool.seen.sum() + 1)
    return np.asarray((by_pool.hits + overall) / (by_pool.seen + 1))


def _table(
    row: Indices, column: Indices, shape: tuple[int, int], weights: Indices | None = None
) -> Floats:
    cells = np.bincount(row * shape[1] + column, weights, minlength=shape[0] * shape[1])
    return cells.reshape(shape).astype(np.float64)


def as_estimates(counts: Counts, out_of: Floats | float = 1.0) -> list[Estimate]:
    table = np.column_stack([counts.estimate, counts.low, counts.high])
    whole = np.reshape(out_of, (-1, 1))
    table = np.divide(table, whole, out=np.full_like(table, np.nan), where=whole > 0)
    return [
        UNDEFINED if np.isnan(value) else Estimate(value, min(low, value), max(high, value))
        for value, low, high in np.clip(table, 0, 1).tolist()
    ]
