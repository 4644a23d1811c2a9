"""Every item's score, with its interval."""

from dataclasses import dataclass

from labelfuse_models.core.data import Floats, Indices

INTERVAL_IN_DEVIATIONS = 1.6449
"""Half the width of a 90% interval."""


@dataclass(frozen=True)
class Ranking:
    """The items' scores. Each array is in the order of `items`, which is by name."""

    items: tuple[str, ...]
    score: Floats
    """A lead of 1 is worth odds of e to 1 with a typical annotator. A component's mean is 0."""
    low: Floats
    high: Floats
    """With `low`, a 90% interval for the score, measured from its component's mean."""
    component: Indices
    """The connected part, with 0 the largest. No comparison links two parts."""
    comparisons: Indices
    """How many answers involve the item."""
