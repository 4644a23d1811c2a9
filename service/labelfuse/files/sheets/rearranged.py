"""A sheet that was worked out from another."""

from collections.abc import Callable, Iterator, Sequence

from labelfuse.files.sheets.sheet import Row, Sheet
from labelfuse.files.values import cells


class Rearranged(Sheet):
    def __init__(self, source: Sheet, header: list[str], rows: Callable[[], Iterator[Row]]) -> None:
        self.name, self.unit, self.header_place = source.name, source.unit, source.header_place
        self.header = header
        self._rows = rows

    def rows(self) -> Iterator[Row]:
        return self._rows()


def transposed(sheet: Sheet, key: int, columns: Sequence[int]) -> Sheet:
    """These columns as rows, with their headings under `task`. The `key` column is the header."""
    rows = [(place, row) for place, row in sheet.rows() if any(map(cells.text, row))]
    if nameless := [place for place, row in rows if not cells.text(row[key])]:
        raise sheet.error(nameless[0], "the annotator is empty")
    turned = [(at + 1, [sheet.header[at], *(row[at] for _, row in rows)]) for at in columns]
    header = ["task", *(cells.text(row[key]) for _, row in rows)]
    result = Rearranged(sheet, header, turned.__iter__)
    result.unit, result.header_place = "column", key + 1
    return result
