"""A span, and when two are the same."""

from collections.abc import Sequence
from typing import NamedTuple

EDGING = frozenset(
    " \t\r\n\xa0\u2009\u202f\u3000.,;:!?'\"()[]\u2018\u2019\u201c\u201d\xab\xbb\u2026"
    "\u3001\u3002\u300c\u300d\uff01\uff08\uff09\uff0c\uff1a\uff1b\uff1f\u060c\u061f\u0964"
)
"""Spaces and punctuation. Two spans that differ only by these at their ends are the same."""
MOST_EDGING = 8


class Span(NamedTuple):
    start: int
    end: int
    column: int
    first: int
    last: int
    """These two are `start` and `end` without the edging, where the text is known."""

    @property
    def key(self) -> tuple[int, int, int]:
        return self.first, self.last, self.column


def in_text(spans: Sequence[Span], text: str | None) -> tuple[Span, ...]:
    """
    >>> in_text([Span(2, 9, 0, 2, 9)], "To Paris. Now")[0].key
    (3, 8, 0)
    """
    if not text:
        return tuple(spans)
    size = len(text)
    return tuple(
        _trimmed(one, text)
        if one[1] <= size and (text[one[0]] in EDGING or text[one[1] - 1] in EDGING)
        else one
        for one in spans
    )


def _trimmed(span: Span, text: str) -> Span:
    first, last = span.start, span.end
    while first < last and first - span.start < MOST_EDGING and text[first] in EDGING:
        first += 1
    while first < last and span.end - last < MOST_EDGING and text[last - 1] in EDGING:
        last -= 1
    return span._replace(first=first, last=last) if first < last else span


def reach(span: Span, text: str) -> tuple[int, int, int, int]:
    """Give the least and the greatest start, and then end, that are still this span."""
    start, end = span.first, span.last
    while 0 < start <= len(text) and span.first - start < MOST_EDGING and text[start - 1] in EDGING:
        start -= 1
    while end < len(text) and end - span.last < MOST_EDGING and text[end] in EDGING:
        end += 1
    return start, span.first, span.last, end
