"""The pair of items that each task holds, and the outcomes of comparing them."""

from dataclasses import dataclass

from labelfuse_models.core.data import Indices

FIRST = 0
SECOND = 1
TIE = 2


@dataclass(frozen=True)
class Pairs:
    """Several tasks may hold the same pair.

    Their `Answers.value` is (answers, 2): the outcome, and 1 if the first item was shown on the
    left or else 0. Their `Truths.value` holds outcomes.
    """

    items: tuple[str, ...]
    """Sorted by name."""
    first: Indices
    """For each task, a position in `items`, or -1 while its pair is unknown."""
    second: Indices
    """Greater than `first`, or -1 with it."""
