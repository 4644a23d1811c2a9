"""How many tasks a check needs for its accuracy interval to have a wanted width."""

from bisect import bisect_left
from collections.abc import Callable

import numpy as np

from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.spot_checks.findings import right_by_pool
from labelfuse_models.spot_checks.intervals import Parts, count_hits
from labelfuse_models.spot_checks.sampling import Population, Strata, allocate

UNSUSPECTED_ERRORS = 0.05
"""The fraction of labels that a plan takes to be wrong beyond what the model expects."""


def size_for_width(
    label: Indices, confidence: Floats, *, n_classes: int, width: float, n_known: int = 0
) -> int:
    """Plan from the confidences alone. If labels are worse than they say, the interval is wider.

    `width` is high minus low. `n_known` counts further tasks that are known to be right.
    """
    population = Population(label, confidence, n_classes)

    def tasks_in_doubt(size: int) -> float:
        strata, counts = population.plan(size)
        return _tasks_in_doubt(strata, counts, _assumed_accuracy(strata))

    return _least_size(tasks_in_doubt, width * (len(label) + n_known), len(label))


def size_for_width_after(
    strata: Strata, stratum: Indices, truth: Indices, *, known: Indices, width: float
) -> int:
    """The whole size of a check like this one, going by the answers that it has so far."""
    by_pool = right_by_pool(strata, stratum, truth)
    accuracy = (by_pool.hits + _assumed_accuracy(strata)) / (by_pool.seen + 1)
    drawn = np.bincount(strata.pool[stratum], minlength=len(accuracy))
    interest = np.maximum(drawn, 0.5)

    def tasks_in_doubt(size: int) -> float:
        return _tasks_in_doubt(strata, allocate(size, interest, by_pool.size), accuracy)

    n_tasks = int(strata.size.sum())
    return _least_size(tasks_in_doubt, width * (n_tasks + int(known.sum())), n_tasks)


def _assumed_accuracy(strata: Strata) -> Floats:
    stated = strata.by_pool(strata.confidence * strata.size) / strata.by_pool(strata.size)
    return stated * (1 - UNSUSPECTED_ERRORS)


def _tasks_in_doubt(strata: Strata, counts: Indices, accuracy: Floats) -> float:
    """The interval's width in tasks, if each pool's sample came out as expected."""
    seen = counts.astype(np.float64)
    right = count_hits(Parts(strata.by_pool(strata.size), seen, seen * accuracy), 0.5)
    return float(right.high - right.low)


def _least_size(tasks_in_doubt: Callable[[int], float], allowed: float, n_tasks: int) -> int:
    sizes = range(1, n_tasks)
    enough = bisect_left(sizes, True, key=lambda size: tasks_in_doubt(size) <= allowed)
    return min(enough + 1, n_tasks)
