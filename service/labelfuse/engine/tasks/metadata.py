"""A platform's own facts about a task, such as its batch, by which tasks can be grouped."""

from collections.abc import Mapping
from typing import Any

import orjson

from labelfuse.limits import MAX_METADATA_BYTES


def as_stored(metadata: Mapping[str, Any] | None) -> str | None:
    """The keys are sorted, so that sending the same facts again changes nothing."""
    try:
        stored = orjson.dumps(metadata, option=orjson.OPT_SORT_KEYS)
    except TypeError as error:
        raise ValueError(f"cannot be stored as JSON: {error}") from None
    if len(stored) > MAX_METADATA_BYTES:
        raise ValueError(
            f"takes {len(stored):,} bytes as JSON, and the limit is {MAX_METADATA_BYTES:,}"
        )
    return stored.decode() if metadata else None


def group_of(stored: str | None, key: str) -> str | None:
    """Return a task's value for the key as text, or None if it has none.

    >>> [group_of('{"batch": 7, "language": "de"}', key) for key in ("batch", "language", "other")]
    ['7', 'de', None]
    """
    value = orjson.loads(stored).get(key) if stored else None
    return value if value is None or isinstance(value, str) else orjson.dumps(value).decode()
