"""95% intervals for a count of tasks, from simple random samples of the population's parts.

They invert the score test for a weighted sum of proportions, which for one part is Wilson's
interval. The variance is taken at the bound, not at the estimate, so a part in which nothing was
found still widens the interval. No prior and no simulation is involved.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from labelfuse_models.core.data import Floats
from labelfuse_models.core.metrics import Z_95

_LOG_TILTS = (-20.0, 12.0)
_HALVINGS = 20


@dataclass(frozen=True)
class Parts:
    """Each array is (counts to estimate, parts), or broadcasts to that."""

    size: Floats
    seen: Floats
    hits: Floats

    def inverted(self) -> Self:
        return replace(self, hits=self.seen - self.hits)


@dataclass(frozen=True)
class Counts:
    estimate: Floats
    low: Floats
    high: Floats

    def plus(self, certain: Floats | float) -> "Counts":
        return Counts(self.estimate + certain, self.low + certain, self.high + certain)


def count_hits(parts: Parts, guess: Floats | float) -> Counts:
    """A part with nothing seen is estimated at the rate `guess`, and bounded by none and all."""
    scaled_up = parts.size * parts.hits / np.maximum(parts.seen, 1)
    estimate = np.where(parts.seen > 0, scaled_up, parts.size * guess).sum(axis=-1)
    low = parts.size.sum(axis=-1) - _most_hits(parts.inverted())
    return Counts(estimate, low, _most_hits(parts))


def _most_hits(parts: Parts) -> Floats:
    """The highest count that the test does not reject."""
    size, seen, hits = np.broadcast_arrays(parts.size, parts.seen, parts.hits)
    rate = np.where(seen > 0, hits / np.maximum(seen, 1), 1.0)
    # What one hit stands for, less the part that was seen. Half a task is taken from each
    # sample because the variance of a small one is underestimated.
    weight = np.where(seen > 0, (size - seen) / np.maximum(seen - 0.5, 0.5), 0.0)
    skew_weight = weight * (size - 2 * seen) / np.maximum(seen, 1)
    accepted, rejected = (np.full((*size.shape[:-1], 1), end) for end in _LOG_TILTS)
    for _ in range(_HALVINGS):
        middle = (accepted + rejected) / 2
        tilt = np.exp(middle)
        tilted = _likeliest_rates(rate, tilt * weight)
        spread = size * tilted * (1 - tilted)
        variance = (spread * weight).sum(axis=-1, keepdims=True) + 1e-12
        third_moment = (spread * skew_weight * (1 - 2 * tilted)).sum(axis=-1, keepdims=True)
        # The Cornish-Fisher term keeps both tails near 2.5% when hits or misses are few.
        limit = np.maximum(Z_95 - (Z_95**2 - 1) / 6 * third_moment / variance**1.5, 1)
        holds = tilt * np.sqrt(variance) <= limit
        accepted, rejected = np.where(holds, middle, accepted), np.where(holds, rejected, middle)
    most = (size * _likeliest_rates(rate, np.exp(accepted) * weight)).sum(axis=-1)
    # Counts are whole, and while any task is unseen there may be one more.
    most = np.rint(np.maximum(most, (size * rate).sum(axis=-1) + 1))
    return np.asarray(np.minimum(most, (size - seen + hits).sum(axis=-1)))


def _likeliest_rates(rate: Floats, pull: Floats) -> Floats:
    """The rates that best explain the sample, given a higher total: p - rate = pull p (1 - p)."""
    root = np.sqrt((1 - pull) ** 2 + 4 * pull * rate) + np.abs(1 - pull) + 1e-300
    rates = np.where(pull < 1, 2 * rate / root, root / (2 * np.maximum(pull, 1)))
    return np.asarray(np.minimum(rates, 1))


def fraction_of_both(one: Counts, other: Counts) -> Counts:
    """one / (one + other) for independent counts, by the method of variance estimates recovery."""
    both = one.estimate + other.estimate
    estimate = np.divide(one.estimate, both, out=np.full_like(both, np.nan), where=both > 0)
    is_exact = (one.low == one.high) & (other.low == other.high)
    low, high = _least_fraction(one, other), 1 - _least_fraction(other, one)
    return Counts(estimate, np.where(is_exact, estimate, low), np.where(is_exact, estimate, high))


def _least_fraction(one: Counts, other: Counts) -> Floats:
    """Solve (a - t b)² = (a - a.low)² + t² (b.high - b)² for the odds t, as t / (1 + t)."""
    product = one.estimate * other.estimate
    above = one.low * (2 * one.estimate - one.low)
    below = other.high * (2 * other.estimate - other.high)
    whole = above + product + np.sqrt(np.maximum(product**2 - above * below, 0))
    return np.asarray(np.divide(above, whole, out=np.zeros_like(whole), where=above > 0))
