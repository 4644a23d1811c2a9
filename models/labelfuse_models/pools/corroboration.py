"""Whether the gold of a pool's projects may be believed by the others."""

from collections.abc import Callable, Sequence

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.data import Dataset, Floats

Losses = Callable[[Sequence[Dataset], Sequence[Dataset]], list[Floats]]
"""Trains one model on the first datasets, and gives its loss on each task of the second."""


def is_corroborated(members: Sequence[Dataset], losses: Losses) -> bool:
    """Whether each half of the projects with random gold is better off with the pool than alone.

    A half is scored with its own gold hidden, and each project counts once. So a project whose
    data is wrong, however much it has, fails the test on the half that it is not in.
    """
    checked = [at for at, one in enumerate(members) if selection.random_gold(one).any()]
    if len(checked) < 2:
        return False
    for half in (checked[::2], checked[1::2]):
        shown = list(members)
        for at in half:
            shown[at] = members[at].hiding_gold(members[at].has_gold)
        scored = [
            members[at].take(np.flatnonzero(selection.random_gold(members[at]))) for at in half
        ]
        gains = [
            (losses([shown[at]], [tasks])[0] - pooled).mean()
            for at, tasks, pooled in zip(half, scored, losses(shown, scored), strict=True)
        ]
        if np.median(gains) <= 0:
            return False
    return True
