"""Offsets as tools in a browser count them, turned into code points.

JavaScript counts an emoji as two UTF-16 units, and a page shows a CR LF as one character.
"""

import re
from bisect import bisect_left
from collections.abc import Callable, Sequence
from itertools import accumulate

_ODD = re.compile("[\U00010000-\U0010ffff]|\r\n")

Quoted = tuple[int, int, str | None]
"""A start, an end, and the text that the tool says lies between them."""


def counting(spans: Sequence[Quoted], text: str, *, is_utf16: bool | None) -> Callable[[int], int]:
    """Find how these offsets were counted, and give the function that turns one into code points.

    The quotations decide. Without them `is_utf16` does, unless only the other way fits the text.
    If it is None, the offsets are code points by definition.

    >>> counting([(3, 8, "Paris")], "\\U0001f600 Paris", is_utf16=False)(3)
    2
    """
    if not _ODD.search(text):
        return int
    ways = [(bool(is_utf16), False), (not is_utf16, False), (False, True), (True, True)]

    def merit(convert: Callable[[int], int]) -> tuple[int, bool]:
        found = [(text[convert(start) : convert(end)], quote) for start, end, quote in spans]
        matches = sum(_plain(own) == _plain(quote) for own, quote in found if quote)
        fits = all(convert(end) <= len(text) for _, end, _ in spans)
        return matches, fits and is_utf16 is not None

    return max((_converter(text, *way) for way in ways), key=merit)


def _converter(text: str, is_utf16: bool, joins_line_ends: bool) -> Callable[[int], int]:
    widths = [1 + (is_utf16 and character > "\uffff") for character in text]
    for found in re.finditer("\r\n", text) if joins_line_ends else ():
        widths[found.end() - 1] = 0
    before = [0, *accumulate(widths)]

    def convert(offset: int) -> int:
        if not 0 <= offset <= before[-1]:
            return offset if offset < 0 else len(text) + offset - before[-1]
        at = bisect_left(before, offset)
        return at + (at < len(text) and not widths[at])

    return convert


def _plain(quotation: str) -> str:
    """Label Studio spells out the line ends in its quotations."""
    return quotation.replace("\\n", "\n").replace("\r", "")
