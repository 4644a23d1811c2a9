"""Ids, confidences and times spent, as cells hold them. A ValueError says what is wrong."""

import hashlib
import math
import re
from collections.abc import Sequence

from labelfuse.files.values import moments
from labelfuse.limits import MAX_ID_CHARACTERS
from labelfuse_models.cells.spelling import NARROW, NUMBER, is_unstated, ungrouped

MISSING_BY_SOFTWARE = frozenset({"NA", "NaN", "nan", "<NA>", "#N/A", "NULL", "\\N"})

_DURATION = re.compile(r"(?:(?:(\d{1,6}):)?(\d\d?):)?(\d+\.?\d*(?:[eE][+-]?\d+)?|\.\d+)\s*s?")
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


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
    """Make an id of a name. One that is too long is cut, and ends in a hash of the whole."""
    name = name.replace("\r\n", "\n")
    if len(name) <= MAX_ID_CHARACTERS:
        return name
    digest = hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
    return f"{name[: MAX_ID_CHARACTERS - len(digest) - 1]}~{digest}"


def joined(parts: Sequence[str], joiner: str = ":") -> str:
    """Join several cells into one id, which is empty if all of them are."""
    return shortened(joiner.join(parts)) if any(parts) else ""


def confidence(text: str, scale: tuple[float, float] | None) -> float:
    """Read a confidence, or a rating on the scale. NaN means that none was stated.

    >>> [confidence(text, None) for text in ["0.8", "0,8", "80 %"]]
    [0.8, 0.8, 0.8]
    """
    if is_unstated(text):
        return math.nan
    number = NUMBER.fullmatch(text.translate(NARROW))
    if number is None:
        raise ValueError(f"the confidence {text[:40]!r} is not a number; leave it empty for none")
    value = float(number[1].replace(",", ".")) / (100 if number[2] and scale is None else 1)
    lowest, highest = scale or (0, 1)
    if not lowest <= value <= highest:
        hint = "" if scale else "; for ratings, give their range, as in --confidence-scale 1 5"
        raise ValueError(f"the confidence {text[:40]} is outside {lowest:g} to {highest:g}{hint}")
    return value


def seconds(text: str, mark: str = ".") -> float:
    """Read a time spent. NaN means that none was stated.

    >>> [seconds(text) for text in ["1,234.5", "0:01:30", "12 s"]], seconds("1 234,5", ",")
    ([1234.5, 90.0, 12.0], 1234.5)
    """
    if is_unstated(text):
        return math.nan
    if duration := _DURATION.fullmatch(ungrouped(text, mark)):
        value = int(duration[1] or 0) * 3600 + int(duration[2] or 0) * 60 + float(duration[3])
        if math.isfinite(value):
            return value
    raise ValueError(f"the time spent, {text[:40]!r}, is not a number of seconds")


def moment(text: str) -> int:
    return moments.read(text, moments.date_order([text]))
