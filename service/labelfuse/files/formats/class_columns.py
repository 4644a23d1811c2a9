"""The `p_<class>` columns in which a model gives its probabilities."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from labelfuse_models.cells import spelling

_HEADING = re.compile(r"p[ _-](.+)", re.IGNORECASE | re.DOTALL)


def class_columns(header: Sequence[str]) -> dict[str, int]:
    """Find each class's column. One alone is more likely a p-value.

    >>> class_columns(["task", "p_cat", "P dog"]), class_columns(["task", "p_value"])
    ({'cat': 1, 'dog': 2}, {})
    """
    matches = (_HEADING.fullmatch(spelling.text(heading)) for heading in header)
    found = {match[1].strip(): at for at, match in enumerate(matches) if match}
    return found if len(found) > 1 else {}


def as_cell(values: Iterable[tuple[str, Any]]) -> str:
    """Join one row's columns, as a single column of JSON would hold them."""
    texts = {name: spelling.text(value) for name, value in values}
    stated = {name: text for name, text in texts.items() if not spelling.is_unstated(text)}
    return json.dumps(stated) if stated else ""
