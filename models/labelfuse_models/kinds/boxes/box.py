"""A box, and how far boxes overlap."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from labelfuse_models.core.data import Floats


class Box(NamedTuple):
    x: float
    y: float
    width: float
    height: float
    column: int


def corners(boxes: Sequence[Box]) -> Floats:
    """(boxes, 4): the left, top, right and bottom edges."""
    table = np.array([cell for box in boxes for cell in box[:4]], np.float64).reshape(-1, 4)
    table[:, 2:] += table[:, :2]
    return table


def iou(one: Floats, other: Floats) -> Floats:
    """The intersection over union of each of these corners with each of those.

    >>> iou(np.array([[0, 0, 2, 2.0]]), np.array([[1, 0, 2, 2.0], [5, 5, 6, 6]]))
    array([[0.5, 0. ]])
    """
    (left, top, right, bottom), (x0, y0, x1, y1) = one.T[:, :, None], other.T
    across = np.maximum(np.minimum(right, x1) - np.maximum(left, x0), 0)
    common = across * np.maximum(np.minimum(bottom, y1) - np.maximum(top, y0), 0)
    union = (right - left) * (bottom - top) + (x1 - x0) * (y1 - y0) - common
    return np.asarray(common / union)
