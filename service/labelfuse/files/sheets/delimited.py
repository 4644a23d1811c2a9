"""CSV and its kin."""

import csv
import re
from collections.abc import Iterator, Sequence

from labelfuse.errors import BadFile
from labelfuse.files.sheets.grid import Grid, Line
from labelfuse.files.sheets.source import Source
from labelfuse.files.values.column import Column

DELIMITERS = ",;\t|"
MAX_CELL_CHARACTERS = 2**24
BY_COLUMNS_FROM_BYTES = 2**20


class Delimited(Grid):
    unit = "line"

    def __init__(self, source: Source, delimiter: str) -> None:
        self.name = source.name
        self._source = source
        self._delimiter = delimiter

    def lines(self, *, strict: bool = True) -> Iterator[Line]:
        csv.field_size_limit(MAX_CELL_CHARACTERS)
        reader = csv.reader(
            self._source.text(), delimiter=self._delimiter, skipinitialspace=True, strict=strict
        )
        line = 1
        try:
            for row in reader:
                yield line, row
                line = reader.line_num + 1
        except csv.Error as error:
            if strict:
                cause = f"the quotes in this row are broken ({error})"
                raise BadFile(f"{self.name}, line {line}: {cause}") from error

    def too_wide(self, cells: int, headings: int) -> str:
        return (
            f"the row has {cells} cells and the header has {headings}; "
            f"put quotes around a cell that holds {self._delimiter!r}"
        )

    def starts_with(self, text: str) -> bool:
        return self._source.content.startswith(text.encode(errors="surrogatepass"))

    def holds(self, pattern: re.Pattern[bytes]) -> bool:
        return pattern.search(self._source.content) is not None

    def columns(
        self, header_line: int, wanted: Sequence[int], *, raw: bool = False
    ) -> dict[int, Column] | None:
        content, encoding = self._source.content, self._source.encoding
        if len(content) < BY_COLUMNS_FROM_BYTES:
            return None
        from labelfuse.files.sheets.columns import read_columns

        if encoding != "utf-8":
            content = content.decode(encoding).encode(errors="surrogatepass")
        return read_columns(
            content, delimiter=self._delimiter, header_line=header_line, wanted=wanted, raw=raw
        )
