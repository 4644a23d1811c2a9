"""A project's scale. The method works on the unit scale, so that its constants suit any other."""

import numpy as np

from labelfuse_models.core.answers import Values
from labelfuse_models.core.data import Floats

Scale = tuple[float, float]
"""The lowest and the highest rating."""

BLIND_VARIANCE = 1 / 12
"""Of a truth that could be anywhere on the unit scale."""


def to_unit(ratings: Values, scale: Scale) -> Floats:
    low, high = scale
    return (np.asarray(ratings, dtype=np.float64) - low) / (high - low)


def to_rows(estimate: Floats, spread: Floats, scale: Scale) -> Floats:
    """Rows of (estimate, spread), with the estimates clipped to the scale."""
    rows = np.empty((len(estimate), 2))
    rows[:, 0] = np.minimum(np.maximum(estimate, scale[0]), scale[1])
    rows[:, 1] = spread
    return rows
