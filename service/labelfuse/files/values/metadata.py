"""A task's metadata, as a cell of a file holds it."""

import json
from typing import Any

import orjson

from labelfuse.files.values import cells
from labelfuse.limits import MAX_METADATA_BYTES

Metadata = dict[str, Any]


def as_cell(value: Any) -> str:
    """Unlike a label's, its numbers stay numbers."""
    try:
        return cells.text(with_numbers(value) if isinstance(value, dict) else value)
    except RecursionError:
        return "JSON that is nested too deeply"


def with_numbers(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: with_numbers(one) for key, one in value.items()}
    if isinstance(value, list):
        return list(map(with_numbers, value))
    return float(value) if isinstance(value, cells.SpelledNumber) else value


def read(cell: str) -> Metadata | None:
    """
    >>> read('{"batch": 7}'), read("null")
    ({'batch': 7}, None)
    """
    if cells.is_unstated(cell):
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
