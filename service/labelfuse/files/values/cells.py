"""What the text of one cell means. A ValueError says why it means nothing."""

import hashlib
import json
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import date, timedelta
from typing import Any

from labelfuse.files.values import moments
from labelfuse.limits import MAX_ID_CHARACTERS

_NOT_STATED = frozenset({"", "na", "n/a", "nan", "none", "null", "<na>", "#n/a", "nat", "-"})
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?)\s*(%?)")
_WHOLE_NUMBER = re.compile(r"(?!-?[1-9]\d{0,2}[.,]000$)(-?\d+)[.,]0+")
_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}(,\d{3})+")
# A rating may be followed by its unit or its meaning, as in `4/5`, `3 stars` or `1 - poor`.
_RATING = re.compile(rf"{_NUMBER.pattern}(/\s*\d+|[\s\-\u2013:=(]*(?<!\d)[^\W\d]\D*)?")
# Not three zeros, which may be thousands.
_WHOLE_OR_INTEGER = re.compile(r"(-?\d*)(?:(?<=\d)[.,]00?)?")
_DURATION = re.compile(r"(?:(?:(\d{1,6}):)?(\d\d?):)?(\d+\.?\d*(?:[eE][+-]?\d+)?|\.\d+)\s*s?")
_FULL_STOP = re.compile(r"(?<=[^\W\d]{2})\.$")
_NARROW = {wide: wide - 0xFEE0 for wide in range(0xFF01, 0xFF5F)}  # full-width ASCII
_MAYBE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_INVISIBLE = "\ufeff\u200b\u200e\u200f\u2060\x1a"


class SpelledNumber(str):
    """A number in JSON with a point or an exponent. It keeps its spelling, as it may be an id."""

    __slots__ = ()


MISSING_BY_SOFTWARE = frozenset({"NA", "NaN", "nan", "<NA>", "#N/A", "NULL", "\\N"})


def verbatim(value: Any) -> str:
    """As `text`, except that text is left just as it is."""
    return str(value) if isinstance(value, str) else text(value)


def text(value: Any) -> str:
    """A cell of any kind of file, as it would stand in a tidy CSV.

    >>> [text(value) for value in [" a ", 5.0, None, True, ["a"], '="007"']]
    ['a', '5', '', 'true', '["a"]', '007']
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
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes):
        return value.decode(errors="backslashreplace").strip()
    if isinstance(value, timedelta):
        return text(value.total_seconds())
    return value.isoformat() if isinstance(value, date) else str(value)


def is_storable(text: str) -> bool:
    return _UNSTORABLE.search(text) is None


def check_name(field: str, text: str) -> None:
    if not text:
        raise ValueError(f"the {field} is empty")
    if len(text) > MAX_ID_CHARACTERS:
        raise ValueError(
            f"the {field} has {len(text)} characters, and the limit is {MAX_ID_CHARACTERS}"
        )
    if not is_storable(text):
        raise ValueError(f"the {field} holds NUL or half of a surrogate pair")


def shortened(name: str) -> str:
    """Something to serve as an id. If it is too long, it is cut and ends in a hash of the whole."""
    name = name.replace("\r\n", "\n")
    if len(name) <= MAX_ID_CHARACTERS:
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
    return f"{name[: MAX_ID_CHARACTERS - len(digest) - 1]}~{digest}"


def joined(parts: Sequence[str], joiner: str = ":") -> str:
    """Several cells as one id, which is empty if all of them are."""
    return shortened(joiner.join(parts)) if any(parts) else ""


def class_key(label: str) -> str:
    """What spellings of one label have in common.

    >>> [class_key(label) for label in ["Not  Spam.", "1.0", "1.5", "1,000"]]
    ['not spam', '1', '1.5', '1000']
    """
    plain = unicodedata.normalize("NFC", label.translate(_NARROW))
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


def is_unstated(text: str) -> bool:
    return text.lower() in _NOT_STATED


def confidence(text: str, scale: tuple[float, float] | None) -> float:
    """Read a confidence, or a rating on the scale. NaN means that none was stated.

    >>> [confidence(text, None) for text in ["0.8", "0,8", "80 %"]]
    [0.8, 0.8, 0.8]
    """
    if is_unstated(text):
        return math.nan
    number = _NUMBER.fullmatch(text.translate(_NARROW))
    if number is None:
        raise ValueError(f"the confidence {text[:40]!r} is not a number; leave it empty for none")
    value = float(number[1].replace(",", ".")) / (100 if number[2] and scale is None else 1)
    lowest, highest = scale or (0, 1)
    if not lowest <= value <= highest:
        hint = "" if scale else "; for ratings, give their range, as in --confidence-scale 1 5"
        raise ValueError(f"the confidence {text[:40]} is outside {lowest:g} to {highest:g}{hint}")
    return value


def decimal_mark(texts: Iterable[str]) -> str:
    """Of a column of numbers. It goes by those that cannot be thousands, and is "." without any.

    >>> decimal_mark(["1.500", "4,5"]), decimal_mark(["1,500", "4.5"]), decimal_mark(["1,500", "4"])
    (',', '.', '.')
    """
    marks = (re.findall("[.,]", text) for text in texts if not _MAYBE_THOUSANDS.fullmatch(text))
    return next((str(found[-1]) for found in marks if found.count("".join(found[-1:])) == 1), ".")


def seconds(text: str, mark: str = ".") -> float:
    """Read a time spent. NaN means that none was stated.

    >>> [seconds(text) for text in ["1,234.5", "0:01:30", "12 s"]], seconds("1 234,5", ",")
    ([1234.5, 90.0, 12.0], 1234.5)
    """
    if is_unstated(text):
        return math.nan
    if duration := _DURATION.fullmatch(_ungrouped(text, mark)):
        value = int(duration[1] or 0) * 3600 + int(duration[2] or 0) * 60 + float(duration[3])
        if math.isfinite(value):
            return value
    raise ValueError(f"the time spent, {text[:40]!r}, is not a number of seconds")


def rating(text: str, mark: str = ".") -> tuple[float, str]:
    """Read a number, and give what follows it. `mark` only decides what `1,500` and `1.500` are.

    >>> [rating(text) for text in ["3,5", "1,500", "0,125", "4 - good", "4/5"]]
    [(3.5, ''), (1500.0, ''), (0.125, ''), (4.0, '- good'), (4.0, '/5')]
    """
    mark = mark if _MAYBE_THOUSANDS.fullmatch(text) else decimal_mark([text])
    number = _RATING.fullmatch(_ungrouped(text.replace("\u2212", "-"), mark))
    if number is None or not math.isfinite(value := float(number[1])):
        raise ValueError(
            f"the rating {text[:40]!r} is not a number; if it means none, give it to --missing"
        )
    return value + 0.0, number[2] + (number[3] or "")  # the sum turns -0 into 0


def _ungrouped(text: str, mark: str) -> str:
    grouping = rf"(?<=\d)[{'.' if mark == ',' else ','}\s'](?=\d{{3}}(?!\d))"
    return re.sub(grouping, "", text.translate(_NARROW)).replace(",", ".")


def moment(text: str) -> int:
    return moments.read(text, moments.date_order([text]))
