"""The one or several labels that a cell holds."""

import ast
import json
import re
import warnings
from collections.abc import Collection, Iterable
from typing import Any

from labelfuse_models.cells import spelling
from labelfuse_models.errors import listing

SEPARATORS = "|;\n,#"
PATH_JOINER = " > "

_ITEM = r"""'(?:[^'\\\n]|\\.)*+'|"(?:[^"\\\n]|\\.)*+"|-?\d++(?:\.\d*+)?+"""
_PYTHON_LIST = re.compile(rf"""(?:\[|[({{](?=['"]))\s*+(?:(?:{_ITEM})[\s,]*+)*+[\])}}]""")
CONTROL_KEYS = ("choices", "taxonomy", "rating", "number", "selected")
"""Where Label Studio's controls keep their value."""
_PYTHON_OBJECTS = re.compile(r"\[?\{'[^']*': .{1,100000}", re.DOTALL)
# These belong to a label: the comma of 1,000, and a hash that is not between two words.
_NO_SEPARATOR = re.compile(r"(?<=\d),(?=000\b)|(?<!\w)#|#(?![^\W\d])")


def structure(text: str) -> Any:
    """Read the list or object that a cell spells in JSON, Python or NumPy, or give None.

    >>> structure("['a' 'b']"), structure('{"choices": ["a"]}'), structure("[draft]")
    (['a', 'b'], {'choices': ['a']}, None)
    """
    if not text.startswith(("[", "{", "(")):
        return None
    try:
        return json.loads(text, parse_float=spelling.SpelledNumber)
    except (ValueError, RecursionError):
        is_list = text[0] + text[-1] in ("[]", "{}", "()") and _PYTHON_LIST.fullmatch(text)
        if not (is_list or _PYTHON_OBJECTS.fullmatch(text)):
            return None
    try:
        with warnings.catch_warnings(action="ignore"):  # of odd escapes
            if not is_list:
                return json.loads(
                    json.dumps(ast.literal_eval(text)), parse_float=spelling.SpelledNumber
                )
            items = re.findall(_ITEM, text)
            return [ast.literal_eval(one) if one[0] in "'\"" else one for one in items]
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def chosen(value: Any) -> list[str]:
    """Give the labels in a JSON value. A list within a list is a path through a taxonomy.

    >>> chosen([{"taxonomy": [["pet", "cat"]]}]), chosen({"rating": 4}), chosen(["a", None])
    (['pet > cat'], ['4'], ['a'])
    """
    if isinstance(value, dict):
        key = next((key for key in CONTROL_KEYS if key in value), None)
        if key is None and value:
            raise ValueError(
                f"the label is a JSON object with the keys {listing(list(value), most=5)}, and not "
                "one or more classes; --label-field COLUMN.KEY reads one of its keys"
            )
        return chosen(value[key]) if key else []
    labels = []
    for one in value if isinstance(value, list) else [value]:
        if isinstance(one, dict):
            labels += chosen(one)
        elif isinstance(one, list):
            if list(map(type, one)) == [int, int, str]:
                raise ValueError("the label marks spans of a text, and is not a choice")
            labels.append(PATH_JOINER.join(map(spelling.text, one)))
        else:
            labels.append(spelling.text(one))
    return list(dict.fromkeys(filter(None, labels)))


def in_cell(text: str, separator: str | None = None) -> list[str]:
    if (value := structure(text)) is not None:
        try:
            return chosen(value)
        except RecursionError:
            raise ValueError("the label is JSON that is nested too deeply") from None
    return chosen(text.split(separator)) if separator else [text] * bool(text)


def separator_in(texts: Iterable[str]) -> str | None:
    plain = [_NO_SEPARATOR.sub("", text) for text in texts if structure(text) is None]
    return next((one for one in SEPARATORS if any(one in text for text in plain)), None)


def joiner_in(labels: Collection[str]) -> str | None:
    """Find a less usual separator, which shows only in that it joins labels that also stand alone.

    >>> joiner_in(["a+b", "a", "b"]), joiner_in(["a+b", "a"])
    ('+', None)
    """
    alone = set(labels)
    joins = (
        mark
        for mark in "+/& "
        for label in labels
        if mark in label and alone.issuperset(map(str.strip, label.split(mark)))
    )
    return next(joins, None)
