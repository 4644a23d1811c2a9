"""Reads the named columns of a table in any kind of file."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from labelfuse.errors import listing
from labelfuse.files.formats.fields import USUAL_NAMES, columns_named, shown
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.grid import GridSheet
from labelfuse.files.sheets.opening import open_sheet
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.sheets.source import Source
from labelfuse.files.writing.output import from_text
from labelfuse_models.cells import spelling


class Table:
    def __init__(
        self,
        path: Path,
        columns: Mapping[str, Sequence[str]],
        *,
        required: Sequence[str],
        encoding: str | None,
        note: Note,
        may_lack_header: bool = False,
        check: Callable[[Sheet], None] = lambda _: None,
    ) -> None:
        """`columns` gives the headings that each field may go by, best first.

        Without a header, the required ones are taken in order. `check` may refuse the table
        before a column is found to be missing.
        """

        def lacking(sheet: Sheet) -> list[str]:
            return [field for field in required if not any(map(sheet.has, columns[field]))]

        def fit(sheet: Sheet) -> float:
            # Of a workbook's sheets, the one that holds no annotations is meant.
            is_apart = not any(map(sheet.has, USUAL_NAMES["annotator"]))
            return (1 - len(lacking(sheet)) / len(required)) * (1 + is_apart / 10)

        source = Source(path, encoding, note)
        sheet = open_sheet(source, ReadOptions(), fit, if_unclear="save that one by itself")
        if may_lack_header and lacking(sheet) == list(required):
            sheet = open_sheet(source, ReadOptions(no_header=True), fit)
            numbered = {field: [str(at + 1)] for at, field in enumerate(required)}
            columns = {field: numbered.get(field, []) for field in columns}
        check(sheet)
        if missing := lacking(sheet):
            wanted = listing([columns[field][0] for field in missing])
            raise sheet.header_error(f"no column named {wanted}; {shown(sheet)}")
        self.name, self.sheet = sheet.name, sheet
        self._picks = {field: columns_named(sheet, field, one) for field, one in columns.items()}

    def has(self, field: str) -> bool:
        return bool(self._picks[field])

    def unescaped(self, cell: str) -> str:
        """Our own CSV files put a ' before what a spreadsheet would run as a formula."""
        return from_text(cell) if cell[:1] == "'" and isinstance(self.sheet, GridSheet) else cell

    def rows(
        self, spell: Callable[[Any], str] | None = None
    ) -> Iterator[tuple[int, dict[str, str]]]:
        """Yield each row's place and its cells by field, which are tidied and unescaped."""
        spell = spell or (lambda cell: self.unescaped(spelling.text(cell)))
        blank = dict.fromkeys(self._picks, "")
        picks = [(field, found[0]) for field, found in self._picks.items() if found]
        for place, row in self.sheet.rows():
            picked = {field: spell(row[at]) for field, at in picks}
            if any(map(str.strip, picked.values())):
                yield place, blank | picked
