"""How much of a random sample has been labelled in a way that keeps it random."""

import numpy as np

from labelfuse_models.core.data import Mask

ANSWERS_FOR_A_SKIP = 2


def reached(is_answered: Mask, is_sought: Mask) -> int:
    """Give the length of the start of the sample that the expert has worked through.

    Any start of a shuffled sample is itself a random sample, and scattered answers are not. Sought
    tasks, such as disputes, may have been answered for what they are, so they show no progress.

    >>> answered = np.array([1, 1, 1, 0, 1, 1, 0, 0, 0, 1], dtype=bool)
    >>> reached(answered, np.zeros(10, dtype=bool)), reached(answered, answered)
    (6, 0)
    """
    if is_answered.all():
        return len(is_answered)
    progress = np.cumsum(np.where(is_answered, ~is_sought, -ANSWERS_FOR_A_SKIP))
    return int(np.flatnonzero(progress == progress.max())[-1]) + 1 if progress.max() > 0 else 0
