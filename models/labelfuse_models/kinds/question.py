"""The settings of a project or a file that bear on what its answers mean."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import NO_CLASS, Assumptions, Indices, look_up, positions
from labelfuse_models.core.stopping import StopRule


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
