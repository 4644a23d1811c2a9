"""Judges whether the crowd misses more tags than it invents.

Agreement cannot show a tag that nearly everyone misses, so the fit understates the misses of such
a crowd. Two signs together mark it: some annotators give more tags than others on the same tasks,
and the fit already finds more missed tags than invented ones.
"""

import numpy as np

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats
from labelfuse_models.kinds.tags.habits import Tally

EVEN, UNEVEN = 0.05, 0.15
"""The spread of the annotators' tags per answer, as a share of the mean."""
BALANCED, MISSING = 0.85, 1.4
"""Missed tags for each invented one."""
FULL_WEIGHT = 0.5
"""The share of the crowd's informedness that earns a whole vote."""


def unevenness(shared: Answers) -> float:
    """From 0 to 1: how clearly the annotators differ in the number of tags that they give."""
    size = np.count_nonzero(shared.value, axis=1)
    if not size.any():
        return 0.0
    excess = size - (np.bincount(shared.task, size) / shared.per_task)[shared.task]
    work, total, squares = (np.bincount(shared.annotator, excess**power) for power in range(3))
    # The products of different answers estimate the square of a habit without the answers' noise.
    pairs = max(np.maximum(work - 1, 0).sum(), 1)
    variance = ((total**2 - squares) / np.maximum(work, 1)).sum() / pairs
    error = np.sqrt(2 * ((squares / np.maximum(work, 1))[work > 1] ** 2).sum()) / pairs
    spread = np.sqrt(max(variance - error, 0)) / size.mean()
    return float(np.interp(spread, [EVEN, UNEVEN], [0, 1]))


def vote_weights(tally: Tally) -> Floats:
    """Each annotator's weight in the vote. It is near 0 for one who ticks blindly, or never."""
    informedness = np.maximum(np.subtract(*tally.rates()), 1e-3)
    usual = np.average(informedness, weights=tally.present + tally.absent + 1e-9)
    return np.asarray(np.minimum(informedness / (FULL_WEIGHT * usual), 1))


def missing(tally: Tally) -> float:
    """From 0 to 1: how clearly missed tags outnumber invented ones, leaving spammers aside."""
    weight = vote_weights(tally) ** 2
    ratio = (weight @ (tally.present - tally.found) + 1) / (weight @ tally.invented + 1)
    return float(np.interp(ratio, [BALANCED, MISSING], [0, 1]))
