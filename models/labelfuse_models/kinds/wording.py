"""How the quality report speaks of a kind of question."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Measure:
    field: str
    title: str
    written: str
    """A format, such as `{:.1%}`."""


@dataclass(frozen=True)
class Wording:
    labels: str
    """What the release holds. It follows their number."""
    right: str = "are right"
    right_means: str = ""
    matching: str = "are the same {} of the time"
    """How two people's answers agree, with a place for the figure."""
    unit: str = "class"
    units: str = "classes"
    counted: str = "tasks"
    """What each class's share and recall count."""
    measures: Sequence[Measure] = ()
    caveats: Sequence[str] = ()
