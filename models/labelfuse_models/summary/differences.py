"""The difference between two estimates, and how many more answers would show its sign."""

from typing import NamedTuple

import numpy as np

from labelfuse_models.core.data import Floats, Mask
from labelfuse_models.core.metrics import Z_95
from labelfuse_models.summary.estimator import LEAST_FOR_SLOPE, Estimate, Interval
from labelfuse_models.summary.observations import Observations

FIRST_SAMPLE = 50
_FOUR_IN_FIVE = 0.8416
"""The standard errors that a difference needs beyond its margin, to show four times in five."""
_STEPS = 120


class Difference(NamedTuple):
    interval: Interval
    is_paired: bool
    is_settled: Mask
    share_needed: Floats
    """Of the unchecked tasks. It is NaN where all of them would be too few."""
    unchecked_tasks: float


def difference(
    first: Estimate, second: Estimate, tasks: tuple[Observations, Observations]
) -> Difference:
    """Join the intervals by the method of variance estimates recovery (Zou and Donner, 2008)."""
    shared, ours, theirs = np.intersect1d(
        first.prompts, second.prompts, assume_unique=True, return_indices=True
    )
    covariance = (first.influence[ours] * second.influence[theirs]).sum(axis=0)
    correlation = covariance / np.maximum(np.sqrt(first.variance * second.variance), 1e-300)

    def joined(one: Floats, other: Floats) -> Floats:
        squares: Floats = one**2 + other**2 - 2 * correlation * one * other
        return np.sqrt(np.maximum(squares, 0))

    a, b = first.interval, second.interval
    value = a.estimate - b.estimate
    low = a.low - b.high + first.below + second.above - joined(first.below, second.above)
    high = a.high - b.low - first.above - second.below + joined(first.above, second.below)
    is_settled = (low > 0) | (high < 0)

    # Two systems in one comparison share their tasks, and one answer serves both.
    sides = list(zip(tasks, (first, second), strict=True))
    lots, weights = (
        np.concatenate([getattr(its, name)[~one.is_checked] for its, one in sides])
        for name in ("task", "weight")
    )
    unchecked = float(weights[np.unique(lots, return_index=True)[1]].sum())
    shares = np.geomspace(min(LEAST_FOR_SLOPE / max(unchecked, 1), 1), 1, _STEPS)
    errors = joined(*(np.sqrt(one.variance_after(shares)) for one in (first, second)))
    is_enough = (Z_95 + _FOUR_IN_FIVE) * errors < np.abs(value)
    # All that are left may be worth an even chance.
    is_enough[-1] = Z_95 * errors[-1] < np.abs(value)
    needed = np.where(is_enough.any(axis=0), shares[is_enough.argmax(axis=0)], np.nan)
    if blind := [one for one in (first, second) if one.unchecked_share]:
        # The models' word is no ground for a forecast, and least of all for giving up.
        fewest = min(one.sizes.sum() - one.checks.sum() for one in blind)
        is_unknown = np.isnan(needed) | any(one.basis == "models" for one in blind)
        needed[is_unknown] = min(FIRST_SAMPLE / fewest, 1)
    if not unchecked:
        needed[:] = np.nan
    interval = Interval(value, np.minimum(low, value), np.maximum(high, value))
    return Difference(
        interval, len(shared) > 0, is_settled, np.where(is_settled, 0, needed), unchecked
    )
