"""What is known of one task's parts."""

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Parts = tuple[Any, ...]
"""The spans, boxes or words of one answer or label, in order."""
Pairing = Callable[[Parts, Parts], list[tuple[int, int]]]
"""Gives the positions of the parts that two labels have in common. None is used twice."""

UNHEARD_OF = 0.01
"""The odds of a part that is no candidate."""
_LEAST_DOUBT = 1e-6


class Estimate(NamedTuple):
    label: Parts
    chances: tuple[float, ...]
    confidence: float
    """That every part of the label is right and none is missing."""
    others: Parts = ()
    """The likelier of the candidates that were left out."""
    other_chances: tuple[float, ...] = ()
    is_tie: bool = False

    def chance_of(self, label: Parts, pairs: Pairing) -> float:
        """Each part in which another label differs from this one multiplies in its odds."""
        if label is self.label:
            return self.confidence
        common = pairs(self.label, label)
        if len(common) == len(label) == len(self.label):
            return self.confidence
        kept, shared = {at for at, _ in common}, {at for _, at in common}
        added = tuple(one for at, one in enumerate(label) if at not in shared)
        known = [self.other_chances[at] for at, _ in pairs(self.others, added)]
        log_odds = (
            sum(map(_log_odds, known))
            + (len(added) - len(known)) * math.log(UNHEARD_OF)
            - sum(_log_odds(one) for at, one in enumerate(self.chances) if at not in kept)
        )
        return min(self.confidence * math.exp(min(log_odds, 0)), 1 - self.confidence)


def objects(items: Iterable[Any]) -> NDArray[np.object_]:
    """Make an array with one entry for each item, even if the items are tuples."""
    return np.fromiter(items, dtype=object)


def _log_odds(chance: float) -> float:
    return math.log(max(chance, _LEAST_DOUBT) / max(1 - chance, _LEAST_DOUBT))
