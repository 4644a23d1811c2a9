"""Times, as programs and spreadsheets write them."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from datetime import datetime
from functools import partial

from pydantic import TypeAdapter

from labelfuse.files.options import DateOrder
from labelfuse_models.core import clock

_ISO_OR_UNIX = TypeAdapter(datetime)
_NUMERIC_DATE = re.compile(r"(\d{1,2})([/.-])(\d{1,2})\2(\d{4}|\d{2})(?!\d)")
_HAS_YEAR = re.compile(r"(?<!\d)\d{4}(?!\d)|^\d{1,2}[- ][A-Za-z]{3}[- ]\d\d\b")
# MTurk names its zone. These are hours from UTC.
_ZONES = {"UTC": 0, "GMT": 0, "Z": 0, "CET": 1, "CEST": 2, "MSK": 3}
_ZONES |= {"PST": -8, "PDT": -7, "MST": -7, "MDT": -6, "CST": -6, "CDT": -5, "EST": -5, "EDT": -4}
_LONGEST = 64
# A spreadsheet counts days from 1900. As Unix seconds these would all be on one day in 1970.
_SERIAL_DAY = re.compile(r"[3-6][0-9]{4}([.,][0-9]+)?")
_SERIAL_1970 = 25_569


def reader(texts: Sequence[str], order: DateOrder | None) -> Callable[[str], int]:
    """Make a reader for one column, since what a cell means can depend on the others."""
    if all(_SERIAL_DAY.fullmatch(text) for text in texts if text):
        return lambda text: round((float(text.replace(",", ".")) - _SERIAL_1970) * 86_400) * 10**6
    return partial(read, order=order or date_order(texts))


def date_order(texts: Iterable[str]) -> DateOrder | None:
    """Tell what a column shows of the order in its dates.

    >>> date_order(["01/02/2026", "13/02/2026"]), date_order(["01/02/2026"])
    (<DateOrder.DAY_FIRST: 'day-first'>, None)
    """
    orders = set()
    for date in filter(None, map(_NUMERIC_DATE.match, texts)):
        if date[2] == "." or int(date[1]) > 12:
            orders.add(DateOrder.DAY_FIRST)
        elif int(date[3]) > 12:
            orders.add(DateOrder.MONTH_FIRST)
    return orders.pop() if len(orders) == 1 else None


def read(text: str, order: DateOrder | None = None) -> int:
    """Read a time, in microseconds. One that names no zone is read as UTC.

    >>> read("Mon Jun 02 09:00:21 PDT 2025") == read("2025-06-02T16:00:21Z") == read("1748880021")
    True
    """
    date = _NUMERIC_DATE.match(text)
    if date and order is None and int(date[1]) != int(date[3]):
        raise ValueError(
            f"annotated_at {text[:40]!r} could have the day or the month first; give --date-order"
        )
    with suppress(ValueError, OverflowError):
        moment = clock.to_microseconds(_parse(text, order is DateOrder.DAY_FIRST and bool(date)))
        if clock.EARLIEST <= moment <= clock.LATEST:
            return moment
    raise ValueError(
        f"annotated_at {text[:40]!r} is not a time like 2026-03-01T09:30:00Z, or Unix seconds"
    )


def _parse(text: str, day_first: bool) -> datetime:
    with suppress(ValueError):
        return _ISO_OR_UNIX.validate_python(text)
    with suppress(ValueError):
        return _ISO_OR_UNIX.validate_python(re.sub(r"(?<=\d)[,\s'](?=\d{3}(?!\d))", "", text))
    # dateutil would make a date of nearly anything, filling the gaps from today's.
    is_whole = _NUMERIC_DATE.match(text) or (_HAS_YEAR.search(text) and len(text) >= 8)
    if len(text) > _LONGEST or not is_whole:
        raise ValueError(text)
    from dateutil import parser

    return parser.parse(text, dayfirst=day_first, tzinfos=_offset, default=clock.to_datetime(0))


def _offset(zone: str | None, seconds: int | None) -> int:
    if seconds is None and zone is not None and zone not in _ZONES:
        raise ValueError(zone)
    return _ZONES[zone or "UTC"] * 3600 if seconds is None else seconds
