"""Reads a cell that lists boxes."""

import math
from collections.abc import Mapping
from typing import Any, ClassVar

from labelfuse_models.kinds.structured.cells import RegionReader

_NUMBERS = ("x", "y", "width", "height")


class BoxReader(RegionReader):
    answer_is = (
        'a JSON list of boxes, as in [{"x": 0, "y": 0, "width": 9, "height": 5, "class": "car"}]'
    )
    headings: ClassVar = {"label": ("boxes",)}
    controls = ("rectanglelabels", "labels")  # the second goes with a Rectangle
    marks_images = True
    telltale = "width"

    def numbers(self, region: Mapping[str, Any]) -> dict[str, Any]:
        if "left" in region:  # MTurk's and Toloka's
            region = {**region, "x": region["left"], "y": region["top"]}
        numbers = [region[name] for name in _NUMBERS]
        if turn := region.get("rotation"):
            shape = float(region.get("original_width") or 1) / float(
                region.get("original_height") or 1
            )
            numbers = _upright(numbers, math.radians(turn), shape)
        return dict(zip(_NUMBERS, numbers, strict=True))


def _upright(box: list[float], angle: float, shape: float) -> list[float]:
    """Give the box around one that Label Studio has turned clockwise about its top left corner.

    Its numbers are percentages of an image that is `shape` times as wide as it is high.

    >>> [round(one) for one in _upright([50, 50, 10, 40], math.pi / 2, 2)]
    [30, 50, 20, 20]
    """
    x, y, width, height = box
    cos, sin = math.cos(angle), math.sin(angle)
    corners = [(across, down) for across in (0, width) for down in (0, height)]
    xs = [x + across * cos - down * sin / shape for across, down in corners]
    ys = [y + across * sin * shape + down * cos for across, down in corners]
    return [min(xs), min(ys), max(xs) - min(xs), max(ys) - min(ys)]
