"""A task's metadata, as a cell of a file holds it."""

import json
from typing import Any

import orjson

from labelfuse.limits import MAX_METADATA_BYTES
from labelfuse_models.cells import spelling

Metadata = dict[str, Any]


def read(cell: str) -> Metadata | None:
    """Read a JSON object, or None from a cell that states nothing.

    >>> read('{"batch": 7}'), read("null")
    ({'batch': 7}, None)
    """
    if spelling.is_unstated(cell):
        return None
    try:
        value = json.loads(cell, parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        value = None
    if not isinstance(value, dict):
        raise ValueError(f"the metadata, {cell[:40]!r}, is not a JSON object")
    return checked(value)


def checked(value: Metadata) -> Metadata:
    try:
        size = len(orjson.dumps(value))
    except TypeError as error:
        raise ValueError(f"the metadata cannot be stored as JSON ({error})") from None
    if size > MAX_METADATA_BYTES:
        raise ValueError(
            f"the metadata has {size:,} bytes, and the limit is {MAX_METADATA_BYTES:,}"
        )
    return value
