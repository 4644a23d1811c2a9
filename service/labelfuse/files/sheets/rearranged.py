"""A sheet that was worked out from another."""

from collections.abc import Callable, Iterator, Sequence

from labelfuse.files.sheets.sheet import Row, Sheet
from labelfuse_models.cells import spelling


class Rearranged(Sheet):
    def __init__(self, source: Sheet, header: list[str], rows: Callable[[], Iterator[Row]]) -> None:
        self.name, self.unit, self.header_place = source.name, source.unit, source.header_place
        self.header = header
        self._rows = rows

    def rows(self) -> Iterator[Row]:
        return self._rows()


def transposed(sheet: Sheet, key: int | None, columns: Sequence[int]) -> Sheet:
    """Make these columns rows, with their headings under `task`.

    The `key` column becomes the header. With none, the rows are numbered from 1.
    """
    rows = [(place, row) for place, row in sheet.rows() if any(map(spelling.text, row))]
    names = [
        str(n) if key is None else spelling.text(row[key]) for n, (_, row) in enumerate(rows, 1)
    ]
    if "" in names:
        cause = "the annotator is empty (--annotator-field names another column, or '' for none)"
        raise sheet.error(rows[names.index("")][0], cause)
    turned = [(at + 1, [sheet.header[at], *(row[at] for _, row in rows)]) for at in columns]
    result = Rearranged(sheet, ["task", *names], turned.__iter__)
    result.unit, result.header_place = "column", (key or 0) + 1
    return result
