"""Finds annotators who nearly always pick one side, which takes no second opinion to see."""

from collections.abc import Iterator

import numpy as np
from scipy.special import bdtr

from labelfuse_models.core.data import Annotations, Indices, tally
from labelfuse_models.kinds.flags import (
    CONSTANT_BY_LUCK,
    CONSTANT_SHARE,
    LEAST_TO_JUDGE,
    Flag,
    constant,
)


def side_flags(given: Annotations, side: Indices) -> Iterator[tuple[int, Flag]]:
    """`side` is 0 for the left item, 1 for the right and 2 for a tie.

    Each annotator is held against the others, since a tool may always store the winner on the left.
    """
    counts = tally(given.annotator, side, (len(given.annotators), 3))
    total = counts.sum(axis=1)
    for who, one in np.argwhere(
        counts[:, :2] >= CONSTANT_SHARE * total.clip(LEAST_TO_JUDGE)[:, None]
    ).tolist():
        others = np.delete(counts, who, axis=0)
        usual = total[who] * max((others[:, one].sum() + 1) / (others.sum() + 2), 0.5)
        if (
            len(others)
            and bdtr(total[who] - counts[who, one], int(total[who]), 1 - usual / total[who])
            < CONSTANT_BY_LUCK**2
        ):
            item = f"the {('left', 'right')[one]} item"
            yield who, constant(int(counts[who, one]), int(total[who]), item, "the others", usual)
