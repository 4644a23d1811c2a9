"""The settings of a project or a file that bear on what its answers mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import NO_CLASS, Assumptions, Floats, Indices, look_up, positions
from labelfuse_models.core.stopping import StopRule

USUAL_TOLERANCE = 1 / 8
"""As a share of the scale. From 1 to 5 it is half a step."""


@dataclass(frozen=True)
class Question:
    names: Sequence[str] = ()
    """Every class or tag that there has been. A stored label is made of positions in it."""
    merged: Mapping[str, str] = field(default_factory=dict)
    """For each name that was renamed or merged away, the one that it is now."""
    scale: Sequence[float] | None = None
    tolerance: float | None = None
    confidence_scale: tuple[float, float] | None = None
    stop_rule: StopRule = field(default_factory=lambda: StopRule(0.9))
    assumptions: Assumptions = field(default_factory=Assumptions)

    @cached_property
    def position(self) -> dict[str, int]:
        return positions(self.names)

    @cached_property
    def present(self) -> list[str]:
        """What each of `names` means now."""
        return [self.merged.get(name, name) for name in self.names]

    @cached_property
    def classes(self) -> tuple[str, ...]:
        """The methods see only the present classes, each as a column, in sorted order."""
        return tuple(sorted(set(self.present)))

    @cached_property
    def column(self) -> Indices:
        """The column of each of `names`."""
        return look_up(self.present, positions(self.classes), missing=NO_CLASS)

    @cached_property
    def position_of_column(self) -> Indices:
        return look_up(self.classes, self.position, missing=NO_CLASS)


def merge_columns(
    table: Floats, classes: Sequence[str], merged: Mapping[str, str]
) -> tuple[Floats, tuple[str, ...]]:
    """Add up the last axis by present class, and return those classes in sorted order.

    >>> merge_columns(np.array([0.5, 0.25, 0.25]), "abc", {"a": "z", "b": "z"})
    (array([0.25, 0.75]), ('c', 'z'))
    """
    present = [merged.get(name, name) for name in classes]
    column = positions(sorted(set(present)))
    if list(column) == present:
        return table, tuple(present)
    return table @ np.eye(len(column))[[column[name] for name in present]], tuple(column)
