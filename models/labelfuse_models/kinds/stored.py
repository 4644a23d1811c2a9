"""An answer as it is posted, and as it is stored."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any, NamedTuple, Protocol

import orjson

StoredLabel = int | str
"""A class is its position among the project's classes. Any other label is a JSON list."""


class Answer(NamedTuple):
    """An answer as it is stored."""

    label: StoredLabel | None
    """None for a retraction."""
    confidence: float | None = None
    second_choice: int | None = None
    annotated_at: int | None = None
    seconds: float | None = None
    probabilities: str | None = None
    """A JSON list by stored label, with no zeros at its end."""
    suggested: StoredLabel | None = None


class PostedAnswer(Protocol):
    @property
    def label(self) -> Any: ...

    confidence: float | None
    second_choice: str | None
    annotated_at: datetime | None
    seconds: float | None


def as_stored(values: Sequence[Any]) -> str:
    return orjson.dumps(values).decode()


def parse_all(stored: Sequence[str]) -> list[Any]:
    return list(orjson.loads(f"[{','.join(stored)}]"))
