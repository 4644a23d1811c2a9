"""Candidates that exclude each other. Each covers a stretch of a line, and true ones never overlap.

A word's slot and a box's object are stretches of length 1.
"""

import math
from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

import numpy as np

from labelfuse_models.core.data import Floats, Indices, Mask

_TASK_LENGTH = 2**32


@dataclass(frozen=True)
class Rivals:
    start: Indices
    end: Indices
    group: Indices
    """A run of candidates that overlap no others."""
    first: Indices
    """Of each group."""
    chains: list[slice]
    """The groups in which two can be true at once."""

    @classmethod
    def of(cls, task: Indices, start: Indices, end: Indices) -> Self:
        start, end = start + task * _TASK_LENGTH, end + task * _TASK_LENGTH
        is_first = np.ones(len(task), dtype=np.bool_)
        is_first[1:] = start[1:] >= np.maximum.accumulate(end)[:-1]
        first = is_first.nonzero()[0]
        last = np.append(first, len(task))[1:]
        is_chain = start[last - 1] >= np.minimum.reduceat(end, first)
        chains = list(map(slice, first[is_chain].tolist(), last[is_chain].tolist()))
        return cls(start, end, np.cumsum(is_first) - 1, first, chains)

    def chances(self, log_odds: Floats) -> Floats:
        """`log_odds` are each candidate's against there being nothing in its place."""
        totals = np.logaddexp(np.logaddexp.reduceat(log_odds, self.first), 0)
        chances: Floats = np.exp(log_odds - totals[self.group])
        for chain in self.chains:
            columns = (one[chain].tolist() for one in (self.start, self.end, log_odds))
            chances[chain] = _forward_backward(*columns)
        return chances

    def choose(self, chances: Floats, is_worthy: Mask) -> tuple[Mask, Mask]:
        """Take the worthy ones, likeliest first. Also mark those that a taken one displaced."""
        order = np.lexsort((-chances.round(9), ~is_worthy, self.group))
        best, is_chosen = order[self.first], np.zeros(len(order), dtype=np.bool_)
        is_chosen[best] = is_worthy[best]
        is_covered = is_worthy[best][self.group]
        for chain in self.chains:
            start, end = self.start[chain], self.end[chain]
            is_covered[chain] = False
            for one in order[chain][is_worthy[order[chain]]].tolist():
                if not is_covered[one]:
                    is_chosen[one] = True
                    is_covered[chain] |= (start < self.end[one]) & (end > self.start[one])
        return is_chosen, is_covered & ~is_chosen


def _forward_backward(start: list[int], end: list[int], log_odds: list[float]) -> list[float]:
    """Sum over all the sets of candidates that do not overlap.

    >>> [round(one, 2) for one in _forward_backward([0, 0, 2], [4, 2, 4], [0, 0, 0])]
    [0.2, 0.4, 0.4]
    """
    after = _totals_from(start, end, log_odds)
    mirrored = sorted(zip([-one for one in end], [-one for one in start], log_odds, strict=True))
    ends, starts, odds = map(list, zip(*mirrored, strict=True))
    before = _totals_from(ends, starts, odds)
    return [
        math.exp(before[bisect_left(ends, -a)] + own + after[bisect_left(start, b)] - after[0])
        for a, b, own in zip(start, end, log_odds, strict=True)
    ]


def _totals_from(start: list[int], end: list[int], log_odds: list[float]) -> list[float]:
    """For each position, the log of the summed odds of the sets that begin there or later."""
    totals = [0.0] * (len(start) + 1)
    for at in reversed(range(len(start))):
        left, taken = totals[at + 1], log_odds[at] + totals[bisect_left(start, end[at])]
        totals[at] = max(left, taken) + math.log1p(math.exp(-abs(left - taken)))
    return totals
