"""Cells as text, and what the spellings of one name or number have in common."""

import json
import math
import re
import unicodedata
from collections.abc import Iterable
from datetime import date, timedelta
from typing import Any

NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?)\s*(%?)")
NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width ASCII

_NOT_STATED = frozenset({"", "na", "n/a", "nan", "none", "null", "<na>", "#n/a", "nat", "-"})
_WHOLE_NUMBER = re.compile(r"(?!-?[1-9]\d{0,2}[.,]000$)(-?\d+)[.,]0+")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")
# A number may be followed by its unit or its meaning, as in `4/5`, `3 stars` or `1 - poor`.
_WITH_SUFFIX = re.compile(rf"{NUMBER.pattern}(/\s*\d+|[\s\-\u2013:=(]*(?<!\d)[^\W\d]\D*)?")
# Not three zeros, which may be thousands.
_WHOLE_OR_INTEGER = re.compile(r"(-?\d*)(?:(?<=\d)[.,]00?)?")
_FULL_STOP = re.compile(r"(?<=[^\W\d]{2})\.$")
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060\x1a"
_SPACING = re.compile(r"[\s_-]+")
_DEEPEST = 100


class SpelledNumber(str):
    """A number in JSON with a point or an exponent. It keeps its spelling, as it may be an id."""

    __slots__ = ()


def text(value: Any) -> str:
    """Give a cell of any kind of file as it would stand in a tidy CSV.

    >>> [text(value) for value in [" a ", 5.0, None, True, ["a", SpelledNumber("1.5")], '="007"']]
    ['a', '5', '', 'true', '["a", 1.5]', '007']
    """
    if isinstance(value, str):
        value = value.strip()
        if not value.isprintable():
            value = value.strip(_INVISIBLE).strip()
        # How a CSV keeps Excel from dropping leading zeros.
        is_wrapped = value[:2] == '="' and value[-1] == '"' and value.count('"') == 2
        return str(value[2:-1].strip() if is_wrapped else value)
    if value is None:
        return ""
    if isinstance(value, float):
        return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
    if isinstance(value, bool | list | tuple | dict):
        return json.dumps(with_numbers(value), ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if isinstance(value, timedelta):
        return text(value.total_seconds())
    return value.isoformat() if isinstance(value, date) else str(value)


def verbatim(value: Any) -> str:
    """Give a cell as text, and leave one that is text already just as it is."""
    return str(value) if isinstance(value, str) else text(value)


def with_numbers(value: Any, depth: int = _DEEPEST) -> Any:
    """Make plain numbers of those inside a list or an object, and cut off absurd nesting."""
    if isinstance(value, dict | list | tuple) and not depth:
        return None
    if isinstance(value, dict):
        return {key: with_numbers(one, depth - 1) for key, one in value.items()}
    if isinstance(value, list | tuple):
        return [with_numbers(one, depth - 1) for one in value]
    if hasattr(value, "tolist"):  # NumPy's, from a data frame
        return with_numbers(value.tolist(), depth)
    return float(value) if isinstance(value, SpelledNumber) else value


def fold(heading: str) -> str:
    """Give what the spellings of one heading have in common.

    >>> fold(" Second choice")
    'second_choice'
    """
    return _SPACING.sub("_", heading.lstrip("\ufeff").strip().lower())


def class_key(label: str) -> str:
    """Give what the spellings of one class have in common.

    >>> [class_key(label) for label in ["Not  Spam.", "1.0", "1.5", "1,000"]]
    ['not spam', '1', '1.5', '1000']
    """
    plain = unicodedata.normalize("NFC", label.translate(NARROW))
    if whole := _WHOLE_NUMBER.fullmatch(plain):
        return whole[1]
    if _THOUSANDS.fullmatch(plain):
        return plain.replace(",", "")
    return _FULL_STOP.sub("", " ".join(plain.casefold().split()))


def without_decimals(names: list[str]) -> list[str]:
    """Undo `5.0` for `5`, where every name is a whole number.

    >>> without_decimals(["5.0", "007", ""]), without_decimals(["1.0", "1.1"])
    (['5', '007', ''], ['1.0', '1.1'])
    """
    if "." not in (joined := "".join(names)) and "," not in joined:
        return names
    wholes = [_WHOLE_OR_INTEGER.fullmatch(name) for name in names]
    return [whole[1] for whole in wholes if whole] if all(wholes) else names


def is_unstated(cell: str) -> bool:
    return cell.lower() in _NOT_STATED


def decimal_mark(cells: Iterable[str]) -> str:
    """Find a column's decimal mark, from the numbers that cannot be thousands. "." is the default.

    >>> decimal_mark(["1.500", "4,5"]), decimal_mark(["1,500", "4.5"]), decimal_mark(["1,500", "4"])
    (',', '.', '.')
    """
    marks = (re.findall("[.,]", cell) for cell in cells if not _MAYBE_THOUSANDS.fullmatch(cell))
    return next((str(found[-1]) for found in marks if found.count("".join(found[-1:])) == 1), ".")


def number(cell: str, mark: str = ".") -> tuple[float, str]:
    """Read a number, and give what follows it. `mark` only decides what `1,500` and `1.500` are.

    >>> [number(cell) for cell in ["3,5", "1,500", "0,125", "4 - good", "4/5"]]
    [(3.5, ''), (1500.0, ''), (0.125, ''), (4.0, '- good'), (4.0, '/5')]
    """
    mark = mark if _MAYBE_THOUSANDS.fullmatch(cell) else decimal_mark([cell])
    found = _WITH_SUFFIX.fullmatch(ungrouped(cell.replace("\u2212", "-"), mark))
    if found is None or not math.isfinite(value := float(found[1])):
        raise ValueError(f"{cell[:40]!r} is not a number")
    return value + 0.0, found[2] + (found[3] or "")  # the sum turns -0 into 0


def ungrouped(cell: str, mark: str) -> str:
    """Take out the marks between thousands, and make the decimal mark a point."""
    grouping = rf"(?<=\d)[{'.' if mark == ',' else ','}\s'](?=\d{{3}}(?!\d))"
    return re.sub(grouping, "", cell.translate(NARROW)).replace(",", ".")
