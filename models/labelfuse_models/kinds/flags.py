"""A flag on an annotator, and the limits that flags of every kind share."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

LEAST_TO_JUDGE = 20
"""Answers that gold or others bear on. With fewer, an annotator is unknown and has no flags."""
CONSTANT_SHARE = 0.95
CONSTANT_BY_LUCK = 0.01
"""Squared for someone who is right as often as most."""


@dataclass(frozen=True)
class Flag:
    kind: Literal["random", "constant", "reversed", "too_fast", "changed", "copies", "inaccurate"]
    reason: str
    evidence: Mapping[str, int | float | str | list[str] | None]


def constant(same: int, answers: int, what: str, others: str, expected: float) -> Flag:
    said = f"{same} of {answers} answers are {what}, where {others} would give about {expected:.0f}"
    return Flag(
        "constant", said, {"answers": answers, "same": same, "expected": round(expected, 1)}
    )
