"""The two items that a task of a kind with sides compares, and its three outcomes."""

from collections.abc import Iterator, Sequence
from typing import Any

import orjson

from labelfuse_models.errors import LONGEST_QUOTED, Fault

TIES = ("tie", "draw", "neither")
"""A tie is called by the first of these that is not the name of one of its items."""


def outcomes(one: str, other: str) -> tuple[str, str, str]:
    """The labels that a pair may have, with the items in order of name.

    >>> outcomes("b", "a"), outcomes("tie", "scarf")
    (('a', 'b', 'tie'), ('scarf', 'tie', 'draw'))
    """
    tie = TIES[0] if TIES[0] not in (one, other) else TIES[1 + (TIES[1] in (one, other))]
    return (one, other, tie) if one < other else (other, one, tie)


def why_no_outcome(label: str, one: str, other: str) -> str | None:
    if label in (named := outcomes(one, other)):
        return None
    return (
        f"{label[:LONGEST_QUOTED]!r} is neither {one!r} nor {other!r}, nor {named[2]!r} for a tie"
    )


def stored_pair(one: str, other: str) -> str:
    return orjson.dumps((one, other) if one < other else (other, one)).decode()


def faults_in_sides(items: Sequence[Any], batch: str, *, needed: bool) -> Iterator[Fault]:
    """Check `left` and `right`, and any `label` against them."""
    for index, one in enumerate(items):
        left, right = getattr(one, "left", None), getattr(one, "right", None)
        label = getattr(one, "label", None)
        if left is None or right is None:
            if (needed and label is not None) or (left or right):
                side = "left" if left is None else "right"
                yield Fault((batch, index, side), "is missing, and a comparison has two sides")
        elif left == right:
            yield Fault((batch, index, "right"), f"{right!r} cannot be compared with itself")
        else:
            for field in ("label", "suggested"):
                winner = getattr(one, field, None)
                if isinstance(winner, str) and (cause := why_no_outcome(winner, left, right)):
                    yield Fault((batch, index, field), cause)
