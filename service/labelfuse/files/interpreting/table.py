"""Reads the named columns of a table in any kind of file."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats.fields import USUAL_NAMES, columns_named, shown
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.opening import open_sheet
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.sheets.source import Source
from labelfuse.files.values import cells
from labelfuse.files.values.column import Column


class Table:
    """`columns` gives the headings that each field may go by, best first."""

    def __init__(
        self,
        path: Path,
        columns: Mapping[str, Sequence[str]],
        *,
        required: Sequence[str],
        encoding: str | None,
        note: Note,
        may_lack_header: bool = False,
    ) -> None:
        """Without a header, the columns are taken to be in the order given."""

        def lacking(sheet: Sheet) -> list[str]:
            return [field for field in required if not any(map(sheet.has, columns[field]))]

        def fit(sheet: Sheet) -> float:
            # Of a workbook's sheets, the one that holds no annotations is meant.
            is_apart = not any(map(sheet.has, USUAL_NAMES["annotator"]))
            return (1 - len(lacking(sheet)) / len(required)) * (1 + is_apart / 10)

        source = Source(path, encoding, note)
        sheet = open_sheet(source, ReadOptions(), fit)
        if may_lack_header and lacking(sheet) == list(required):
            sheet = open_sheet(source, ReadOptions(no_header=True), fit)
            columns = {field: [str(at + 1)] for at, field in enumerate(required)} | {
                field: [] for field in columns if field not in required
            }
        if missing := lacking(sheet):
            wanted = listing([columns[field][0] for field in missing])
            raise sheet.error(sheet.header_place, f"no column named {wanted}; {shown(sheet)}")
        self.name = sheet.name
        self.sheet = sheet
        self._picks = [
            next(iter(columns_named(sheet, field, names)), None) for field, names in columns.items()
        ]

    def error(self, line: int, cause: str) -> BadFile:
        return self.sheet.error(line, cause)

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's line and its cells in the order of `columns`, "" where absent."""
        for line, row in self.sheet.rows():
            picked = ["" if at is None else cells.text(row[at]) for at in self._picks]
            if any(picked):
                yield line, picked

    def columns(self) -> list[Column | None] | None:
        """The same cells by column, None where absent. None if it must be read by rows."""
        found = self.sheet.columns([at for at in self._picks if at is not None])
        return None if found is None else [None if at is None else found[at] for at in self._picks]
