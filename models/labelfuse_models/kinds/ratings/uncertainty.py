"""What follows from rows of (estimate, spread), if errors are normal and truths on the scale."""

import numpy as np
from scipy.special import ndtr, ndtri

from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.kinds.ratings.scale import BLIND_VARIANCE, Scale

SPREADS_TO_BOUND = float(ndtri(0.95))


def interval(rows: Floats, scale: Scale) -> tuple[Floats, Floats]:
    """The lower and upper bounds that hold the truth 90% of the time."""
    estimate, reach = rows[:, 0], SPREADS_TO_BOUND * rows[:, 1]
    return np.maximum(estimate - reach, scale[0]), np.minimum(estimate + reach, scale[1])


def chance_of(rows: Floats, values: Floats, tolerance: float, scale: Scale) -> Floats:
    """The probability that each task's truth is within `tolerance` of its value.

    As in `interval`, what would fall beyond an end of the scale lies on that end.
    """
    low, high = values - tolerance, values + tolerance
    mean, spread = rows[:, 0], np.maximum(rows[:, 1], 1e-12 * (scale[1] - scale[0]))
    above = ndtr((mean - high) / spread) * (high < scale[1])
    return np.asarray(1 - above - ndtr((low - mean) / spread) * (low > scale[0]))


def expected_gain(rows: Floats, n_answers: Indices, scale: Scale) -> Floats:
    """How much one more answer would narrow the spread, as a share of a blind guess's spread.

    The prior counts as one answer, and the next answer is taken to be as good as those so far.
    """
    spread = np.minimum(rows[:, 1] / ((scale[1] - scale[0]) * BLIND_VARIANCE**0.5), 1.0)
    return np.asarray(spread * (1 - np.sqrt((n_answers + 1) / (n_answers + 2))))
