"""Cells as people lay them out, where the header may be anywhere near the top, or missing."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice

from labelfuse.files.sheets.sheet import Row, Sheet
from labelfuse.files.values.column import Column
from labelfuse_models.cells.spelling import fold
from labelfuse_models.core.caching import cached_property

HEADER_WITHIN_ROWS = 30

Line = tuple[int, list[str]]


class Grid(ABC):
    """A worksheet, or a text file under one delimiter."""

    name: str
    unit: str

    @abstractmethod
    def lines(self, *, strict: bool = True) -> Iterator[Line]:
        """Without `strict` nothing is an error, since the delimiter may be the wrong one."""

    @abstractmethod
    def too_wide(self, cells: int, headings: int) -> str:
        """Say what is wrong with a row that reaches past the header."""

    def columns(
        self, header_line: int, wanted: Sequence[int], *, raw: bool = False
    ) -> dict[int, Column] | None:
        return None

    def starts_with(self, text: str) -> bool:
        """Whether the file starts with this text, in UTF-8 and to the byte."""
        return False

    def holds(self, pattern: re.Pattern[bytes]) -> bool:
        """Whether the file's bytes may have a match."""
        return True

    @cached_property
    def top(self) -> list[Line]:
        filled = (line for line in self.lines(strict=False) if _span(line[1]))
        return list(islice(filled, HEADER_WITHIN_ROWS))

    def sheets(self) -> Iterator["GridSheet"]:
        """Yield a sheet with each of the first rows as its header."""
        return (GridSheet(self, place, cells) for place, cells in self.top)

    def likeliest(self, *, no_header: bool) -> tuple[tuple[int, int], "GridSheet"]:
        """Go by shape alone: the header is the first full row. Also says how regular that is."""
        widest = max(_span(cells) for _, cells in self.top)
        margin = min(_margin(cells) for _, cells in self.top)
        full = (
            line
            for line in self.top
            # A table's index has no heading.
            if len(line[1]) >= widest
            and sum(map(bool, map(str.strip, line[1]))) >= max(widest - margin - 1, 2)
        )
        # A lone cell is a title, unless it is a value that other rows have too.
        counts = Counter(cell for _, row in self.top for cell in set(row))
        several = (
            (place, row)
            for place, row in self.top
            if _span(row) - _margin(row) > 1 or counts[row[_margin(row)]] > 1 < len(row)
        )
        place, cells = next(several if no_header else full, self.top[0])
        alike = sum(len(other) == len(cells) > 1 for at, other in self.top if at >= place)
        if no_header:
            numbers = [str(number + 1) for number in range(widest)]
            return (alike, widest), GridSheet(self, place, numbers, is_named=False)
        return (alike, widest), GridSheet(self, place, cells)


class GridSheet(Sheet):
    def __init__(self, grid: Grid, place: int, header: list[str], *, is_named: bool = True) -> None:
        self.grid = grid
        self.name, self.unit = grid.name, grid.unit
        self.header = [heading.lstrip("\ufeff").strip() for heading in header]
        self.header_place = place
        self._is_named = is_named
        self._first_named = next((at for at, one in enumerate(self.folded) if one), 0)

    def rows(self) -> Iterator[Row]:
        width, first = len(self.header), self.header_place + self._is_named
        marker = self._first_named
        heading = self.header[marker].lower()
        # Where the headings are numbers, a row of labels can look just like them.
        may_repeat = self._is_named and not "".join(self.folded).isdigit()
        for place, row in self.grid.lines():
            if place < first or (len(row) < 2 and not _span(row)):
                continue
            if len(row) != width:
                if _span(row) > width:
                    raise self.error(place, self.grid.too_wide(len(row), width))
                row = (row + [""] * width)[:width]
            # Files that were joined end to end repeat their header.
            if may_repeat and heading in row[marker].lower() and self._is_header(row):
                continue
            yield place, row

    def columns(self, wanted: Sequence[int], *, raw: bool = False) -> dict[int, Column] | None:
        found = self.grid.columns(self.header_place, wanted, raw=raw) if self._is_named else None
        if found is None:
            return None
        shortest = min(wanted, key=lambda at: len(found[at].values))
        return None if self.folded[shortest] in map(fold, found[shortest].values) else found

    def _is_header(self, row: list[str]) -> bool:
        # A byte order mark in mid-file keeps the quotes after it from being read as quotes.
        cells = (fold(cell).strip('"') for cell in row)
        return all(map(str.__eq__, cells, self.folded))


def _span(cells: Sequence[str]) -> int:
    return next((at + 1 for at in reversed(range(len(cells))) if cells[at].strip()), 0)


def _margin(cells: Sequence[str]) -> int:
    return next(at for at, cell in enumerate(cells) if cell.strip())
