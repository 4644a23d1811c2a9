"""Failures that a user can act on. Their messages are shown as they are."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

LONGEST_QUOTED = 256
"""A posted label may be a whole text, of which a message repeats only so much."""


class ModelError(Exception):
    """A model could not be trained, loaded or run."""


class TooLittleData(ModelError):
    """The dataset holds too few annotations or gold tasks for the method."""

    @classmethod
    def of_gold(cls, what: str, *, needed: int, present: int, chosen: int = 0) -> Self:
        if chosen:
            return cls(
                f"{what} needs at least {needed} annotated tasks with random gold and there are "
                f"{present}, beside {chosen} whose gold was chosen; add gold for "
                f"{needed - present} more, picked at random"
            )
        return cls(
            f"{what} needs at least {needed} annotated tasks with gold and there are {present}; "
            f"add gold for {needed - present} more"
        )


class MissingExtra(ModelError):
    """An optional part of the package is not installed."""

    @classmethod
    def of(cls, extra: str, *, work: str, module: str | None) -> Self:
        return cls(
            f"{work} needs {module}; install labelfuse with the `{extra}` extra, "
            f'as in: pip install ".[{extra}]"'
        )


class UnreadableModel(ModelError):
    """A stored model is damaged, or was written by a later release."""


class DeviceUnavailable(ModelError):
    """CUDA was demanded and cannot be used."""

    @classmethod
    def because(cls, cause: str, software: str) -> "DeviceUnavailable":
        return cls(
            f"the device is set to cuda, but {cause}. It needs a GPU of compute capability 7.5 or "
            f"later, NVIDIA's driver 580 or later, and {software}; or set LABELFUSE_DEVICE to auto "
            "or cpu"
        )


@dataclass(frozen=True)
class Fault:
    path: tuple[str | int, ...]
    cause: str

    def __str__(self) -> str:
        """Say where and why.

        >>> print(Fault(("annotations", 3, "label"), "is missing"))
        annotations[3].label: is missing
        """
        steps = (f"[{step}]" if isinstance(step, int) else f".{step}" for step in self.path)
        return f"{''.join(steps).removeprefix('.') or 'body'}: {self.cause}"


def listing(names: Sequence[str], *, most: int = 10) -> str:
    """Quote some names for a message.

    >>> listing(["a", "b", "c"], most=2)
    "'a', 'b' and 1 more"
    """
    shown = ", ".join(repr(name) for name in names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most} more"
