"""The question "where in this image is each object, and of which class?"."""

from collections.abc import Sequence
from typing import Any

from labelfuse_models.core.answers import Values
from labelfuse_models.core.data import Annotations
from labelfuse_models.kinds.boxes.box import Box
from labelfuse_models.kinds.boxes.cells import BoxReader
from labelfuse_models.kinds.boxes.form import SAME_OBJECT, BoxForm
from labelfuse_models.kinds.boxes.writers import WRITERS
from labelfuse_models.kinds.structured.estimate import Parts
from labelfuse_models.kinds.structured.regions import Regions

HARDLY_MOVED = 0.95
"""The IoU from which a box is no news."""
LEAST_SIDE = 1e-9
"""Also as a share of its distance from the corner, below which rounding would leave no area."""


class Boxes(Regions):
    name = "boxes"
    cells = BoxReader
    writers = WRITERS
    form: BoxForm = BoxForm()  # type: ignore[misc]
    region = "box"
    numbers = ("x", "y", "width", "height")
    right_means = (
        "A label counts as right only if its boxes and the expert's pair off one to one, "
        f"each pair with the same class and an IoU of at least {SAME_OBJECT}."
    )

    def why_misplaced(self, numbers: Sequence[float]) -> str | None:
        x, y, width, height = numbers
        if min(width, height) < LEAST_SIDE * max(abs(x), abs(y), 1):
            return f"has no area, as its width is {width:g} and its height {height:g}"
        return None

    def tidy(self, number: float) -> float:
        return number + 0.0

    def parts_in(self, stored: list[Any]) -> Parts:
        column = self.question.column.tolist()
        return tuple(sorted({Box(x, y, w, h, column[at]) for x, y, w, h, at in stored}))

    def stored(self, values: Values, given: Annotations) -> list[str]:
        place = self.question.position_of_column.tolist()
        return [self._encoded((*box[:4], place[box.column]) for box in one) for one in values]

    def _are_alike(self, one: list[Any], other: list[Any], *, closely: bool) -> bool:
        ours, theirs = self._comparable(one, other)
        pairs = self.form.pairs(ours, theirs, HARDLY_MOVED if closely else SAME_OBJECT)
        return len(ours) == len(theirs) == len(pairs)
