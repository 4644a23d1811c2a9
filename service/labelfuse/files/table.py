"""Reads a delimited text file, however it was saved, as rows under named columns."""

import codecs
import csv
import io
import re
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from labelfuse.errors import BadFile, listing

if TYPE_CHECKING:
    from labelfuse.files.columns import Column

Note = Callable[[str], None]
"""Tells the user of something that was assumed or left out."""

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 30
MAX_CELL_CHARACTERS = 2**24
BY_COLUMNS_FROM_BYTES = 2**20

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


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
    ) -> None:
        self.name = "standard input" if str(path) == "-" else str(path)
        self._content = self._read(path)
        self._encoding = self._choose_encoding(encoding, note)
        self._columns = {field: [_fold(one) for one in names] for field, names in columns.items()}
        self._delimiter, self._header_line, self._header = self._find_header(required)

    def error(self, line: int, cause: str) -> BadFile:
        return BadFile(f"{self.name}, line {line}: {cause}")

    def rows(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row's line and its cells in the order of `columns`, "" where absent."""
        header, width, picks = self._header, len(self._header), self._picks()
        first_heading = header[picks[0]]
        for line, row in self._records(self._delimiter, strict=True):
            if line <= self._header_line:
                continue
            if len(row) != width:
                if any(map(str.strip, row[width:])):
                    raise self.error(
                        line,
                        f"the row has {len(row)} cells and the header has {width}; "
                        f"put quotes around a cell that holds {self._delimiter!r}",
                    )
                row = (row + [""] * width)[:width]
            row.append("")
            cells = [row[at].strip() for at in picks]
            # Files that were joined end to end repeat their header.
            if cells[0].lower().endswith(first_heading) and list(map(_fold, row[:-1])) == header:
                continue
            if any(cells):
                yield line, cells

    def columns(self) -> "list[Column | None] | None":
        """The same cells by column, None where absent. None if it must be read by rows."""
        if len(self._content) < BY_COLUMNS_FROM_BYTES:
            return None
        from labelfuse.files.columns import read_columns

        content, picks = self._content, self._picks()
        if self._encoding != "utf-8":
            content = content.decode(self._encoding).encode()
        present = [at for at in picks if at < len(self._header)]
        found = read_columns(
            content, delimiter=self._delimiter, header_line=self._header_line, wanted=present
        )
        if found is None:
            return None
        heading = self._header[picks[0]]
        if any(cell.lower().endswith(heading) for cell in found[picks[0]].values):
            return None  # perhaps a repeated header
        return [found.get(at) for at in picks]

    def _picks(self) -> list[int]:
        """A cell past the header's end, which every row is given, stands in for absent columns."""
        header, width = self._header, len(self._header)
        picks = [width if at is None else at for at in self._locate(header).values()]
        for field, at in zip(self._columns, picks, strict=True):
            if at < width and header.count(header[at]) > 1:
                raise self.error(self._header_line, f"two columns could be the {field}")
        return picks

    def _read(self, path: Path) -> bytes:
        try:
            return sys.stdin.buffer.read() if str(path) == "-" else path.read_bytes()
        except OSError as error:
            raise BadFile(f"{self.name}: {error.strerror}") from error

    def _choose_encoding(self, stated: str | None, note: Note) -> str:
        declared = next((name for bom, name in _BOMS if self._content.startswith(bom)), stated)
        for encoding in [declared] if declared else ["utf-8", "cp1252"]:
            try:
                text = self._content.decode(encoding)
            except LookupError:
                raise BadFile(f"--encoding: {encoding!r} is not a known encoding") from None
            except UnicodeDecodeError as error:
                line = self._content.count(b"\n", 0, error.start) + 1
                continue
            if "\0" in text:
                line = text.count("\n", 0, text.index("\0")) + 1
                break
            if not declared and encoding != "utf-8":
                note(f"{self.name} is not UTF-8; read as Windows-1252 (--encoding names another)")
            return encoding
        raise self.error(line, "this is not readable text; save it as CSV, or give --encoding")

    def _records(self, delimiter: str, *, strict: bool) -> Iterator[tuple[int, list[str]]]:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        text = io.TextIOWrapper(io.BytesIO(self._content), self._encoding, newline="")
        reader = csv.reader(text, delimiter=delimiter, skipinitialspace=True, strict=strict)
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            raise self.error(line, f"the quotes in this row are broken ({error})") from error

    def _locate(self, header: Sequence[str]) -> dict[str, int | None]:
        return {
            field: next((header.index(name) for name in names if name in header), None)
            for field, names in self._columns.items()
        }

    def _find_header(self, required: Sequence[str]) -> tuple[str, int, list[str]]:
        """Take the first row, under any delimiter, that has the required columns."""
        candidates = []
        for delimiter in DELIMITERS:
            for line, row in islice(self._records(delimiter, strict=False), HEADER_WITHIN_ROWS):
                header = [_fold(cell) for cell in row]
                found = self._locate(header)
                missing = [field for field in required if found[field] is None]
                if not missing:
                    return delimiter, line, header
                if any(header):
                    candidates.append((len(missing), line, -len(row), missing, row))
        if not candidates:
            raise BadFile(f"{self.name}: the file is empty")
        _, line, _, missing, row = min(candidates)
        wanted = listing([self._columns[field][0] for field in missing])
        hint = " (--label-field names another)" if missing == ["label"] else ""
        shown = listing([cell[:40] for cell in row])
        raise self.error(line, f"no column named {wanted}{hint}; the columns are {shown}")


def _fold(heading: str) -> str:
    return re.sub(r"[\s_-]+", "_", heading.strip().lstrip("\ufeff").lower())
