"""What every kind of question checks in a posted answer, beside its label."""

from collections.abc import Iterator, Sequence
from typing import Any

from labelfuse_models.errors import Fault

_KIND_OF_FIELD = {
    **dict.fromkeys(("second_choice", "probabilities"), "class"),
    **dict.fromkeys(("left", "right"), "comparison"),
}


def misplaced_fields(items: Sequence[Any], kind: str, batch: str) -> Iterator[Fault]:
    """Find the fields that belong to another kind of question."""
    for field, owner in _KIND_OF_FIELD.items():
        if owner != kind:
            cause = f"is only for projects of the kind {owner!r}, and this one is {kind!r}"
            for index, one in enumerate(items):
                if getattr(one, field, None) is not None:
                    yield Fault((batch, index, field), cause)


def confidence_faults(items: Sequence[Any], scale: tuple[float, float] | None) -> Iterator[Fault]:
    lowest, highest = scale or (0, 1)
    for index, one in enumerate(items):
        if one.confidence is not None and not lowest <= one.confidence <= highest:
            cause = f"is outside this project's range, {lowest:g} to {highest:g}"
            yield Fault(("annotations", index, "confidence"), f"{one.confidence} {cause}")
