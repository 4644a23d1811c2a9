"""The one or several labels that a cell holds."""

import ast
import json
import re
import warnings
from collections.abc import Iterable
from typing import Any

from labelfuse.files import cells

SEPARATORS = "|;,"
PATH_JOINER = " > "

_ITEM = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d++(?:\.\d*+)?+"""
_PYTHON_LIST = re.compile(rf"""(?:\[|[({{](?=['"]))\s*+(?:(?:{_ITEM})[\s,]*+)*+[\])}}]""")
# Where Label Studio's controls keep their value.
_CONTROL_KEYS = ("choices", "taxonomy", "rating", "number", "selected")


def structure(text: str) -> Any:
    """The list or object that a cell spells in JSON, or as Python and NumPy print it. Else None.

    >>> structure("['a' 'b']"), structure('{"choices": ["a"]}'), structure("[draft]")
    (['a', 'b'], {'choices': ['a']}, None)
    """
    if not text.startswith(("[", "{", "(")):
        return None
    try:
        return json.loads(text, parse_float=str)
    except (ValueError, RecursionError):
        if text[0] + text[-1] not in ("[]", "{}", "()") or not _PYTHON_LIST.fullmatch(text):
            return None
    try:
        with warnings.catch_warnings(action="ignore"):  # of odd escapes
            items = re.findall(_ITEM, text)
            return [ast.literal_eval(one) if one[0] in "'\"" else one for one in items]
    except (ValueError, SyntaxError):
        return None


def chosen(value: Any) -> list[str]:
    """The labels in a JSON value. A list within a list is a path through a taxonomy.

    >>> chosen([{"taxonomy": [["pet", "cat"]]}]), chosen({"rating": 4}), chosen(["a", None])
    (['pet > cat'], ['4'], ['a'])
    """
    if isinstance(value, dict):
        key = next((key for key in _CONTROL_KEYS if key in value), None)
        if key is None and value:
            raise ValueError("the label is a JSON object, and not one or more classes")
        return chosen(value[key]) if key else []
    labels = []
    for one in value if isinstance(value, list) else [value]:
        if isinstance(one, dict):
            labels += chosen(one)
        elif isinstance(one, list):
            labels.append(PATH_JOINER.join(map(cells.text, one)))
        else:
            labels.append(cells.text(one))
    return list(dict.fromkeys(filter(None, labels)))


def in_cell(text: str, separator: str | None = None) -> list[str]:
    if (value := structure(text)) is not None:
        try:
            return chosen(value)
        except RecursionError:
            raise ValueError("the label is JSON that is nested too deeply") from None
    return chosen(text.split(separator)) if separator else [text] * bool(text)


def separator_in(texts: Iterable[str]) -> str | None:
    plain = [text for text in texts if structure(text) is None]
    return next((one for one in SEPARATORS if any(one in text for text in plain)), None)
