"""Excel workbooks. With defusedxml installed, openpyxl refuses XML that expands without end."""

import io
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import openpyxl

from labelfuse.errors import BadFile, listing
from labelfuse.files.sheets.grid import Grid, Line
from labelfuse.files.sheets.source import Source
from labelfuse_models.cells import spelling

MAX_ROWS = 2**20  # Excel's own limit

_PADDED = re.compile("00+")


class Worksheet(Grid):
    unit = "row"

    def __init__(self, source: Source, worksheet: Any) -> None:
        self.name = f"{source.name}, sheet {worksheet.title!r}"
        self.title: str = worksheet.title
        self._source = source
        self._worksheet = worksheet
        worksheet.reset_dimensions()  # some writers state a wrong size, which would cut the rows

    def lines(self, *, strict: bool = True) -> Iterator[Line]:
        with _opening(self._source):
            for place, row in enumerate(self._worksheet.iter_rows(), start=1):
                if place > MAX_ROWS:
                    raise self._source.error(f"a worksheet has at most {MAX_ROWS:,} rows")
                yield place, [_shown(cell) for cell in row]

    def too_wide(self, cells: int, headings: int) -> str:
        return f"the row has a cell to the right of the header's {headings}; give it a heading"


def worksheets(source: Source, title: str | None) -> list[Worksheet]:
    """Open the worksheet with this title, or else all that are visible."""
    with _opening(source), warnings.catch_warnings():
        warnings.simplefilter("ignore")  # about styles and other things that we do not read
        with zipfile.ZipFile(io.BytesIO(source.content)) as archive:
            source.check_unpacked_size(sum(member.file_size for member in archive.infolist()))
            if not any(name.startswith("xl/") for name in archive.namelist()):
                raise source.error("this is not an xlsx workbook; unzip it, or save it as xlsx")
        book = openpyxl.load_workbook(io.BytesIO(source.content), read_only=True, data_only=True)
        if title is None:
            return [
                Worksheet(source, one) for one in book.worksheets if one.sheet_state == "visible"
            ]
        named = [one for one in book.worksheets if one.title.casefold() == title.casefold()]
        if not named:
            raise source.error(f"no sheet is named {title!r}; there are {listing(book.sheetnames)}")
        return [Worksheet(source, named[0])]


def _shown(cell: Any) -> str:
    text = spelling.text(cell.value)
    if cell.data_type == "n" and text.isdigit() and _PADDED.fullmatch(cell.number_format or ""):
        return text.zfill(len(cell.number_format))  # the id 007, kept as a formatted number
    return text


@contextmanager
def _opening(source: Source) -> Iterator[None]:
    try:
        yield
    except BadFile:
        raise
    except Exception as error:  # zip, XML and openpyxl each raise their own, and built-in ones too
        raise source.error(f"the workbook is damaged ({type(error).__name__})") from error
