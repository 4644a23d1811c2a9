"""What the text of one cell means. A ValueError says why it means nothing."""

import math
import re
import unicodedata
from datetime import datetime

from pydantic import TypeAdapter

from labelfuse import clock
from labelfuse.limits import MAX_ID_CHARACTERS

_NOT_STATED = frozenset({"", "na", "n/a", "nan", "none", "null"})
_MOMENT = TypeAdapter(datetime)
_NUMBER = re.compile(r"([+-]?(?:\d+[.,]?\d*|[.,]\d+)(?:[eE][+-]?\d+)?)\s*(%?)")
_WHOLE_NUMBER = re.compile(r"(-?\d+)[.,]0+")


def check_name(field: str, text: str) -> None:
    if not text:
        raise ValueError(f"the {field} is empty")
    if len(text) > MAX_ID_CHARACTERS:
        raise ValueError(
            f"the {field} has {len(text)} characters, and the limit is {MAX_ID_CHARACTERS}"
        )


def class_key(label: str) -> str:
    """What spellings of one label have in common.

    >>> [class_key(label) for label in ["Not  Spam", "1.0", "1.5"]]
    ['not spam', '1', '1.5']
    """
    whole = _WHOLE_NUMBER.fullmatch(label)
    return whole[1] if whole else " ".join(unicodedata.normalize("NFC", label).casefold().split())


def confidence(text: str, scale: tuple[float, float] | None) -> float:
    """Read a confidence, or a rating on the scale. NaN means that none was stated.

    >>> [confidence(text, None) for text in ["0.8", "0,8", "80 %"]]
    [0.8, 0.8, 0.8]
    """
    if text.lower() in _NOT_STATED:
        return math.nan
    number = _NUMBER.fullmatch(text)
    if number is None:
        raise ValueError(f"the confidence {text[:40]!r} is not a number; leave it empty for none")
    value = float(number[1].replace(",", ".")) / (100 if number[2] and scale is None else 1)
    lowest, highest = scale or (0, 1)
    if not lowest <= value <= highest:
        hint = "" if scale else "; for ratings, give their range, as in --confidence-scale 1 5"
        raise ValueError(f"the confidence {text[:40]} is outside {lowest:g} to {highest:g}{hint}")
    return value


def moment(text: str) -> int:
    try:
        return clock.to_microseconds(_MOMENT.validate_python(text))
    except ValueError:
        raise ValueError(
            f"annotated_at {text[:40]!r} is not a time like 2026-03-01T09:30:00Z, or Unix seconds"
        ) from None
