"""Tells what kind of file some bytes are, and finds the header."""

from collections.abc import Callable, Sequence

from labelfuse.errors import listing
from labelfuse.files.options import ReadOptions
from labelfuse.files.sheets import coco
from labelfuse.files.sheets.delimited import DELIMITERS, Delimited
from labelfuse.files.sheets.grid import Grid
from labelfuse.files.sheets.json_records import JsonRecords, is_json
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.sheets.source import Source

Fit = Callable[[Sheet], float]
"""How well a header suits the reader: 1 or more if it will do, and 0 if nothing in it is known."""

_UNREAD = {
    b"\xd0\xcf\x11\xe0": "this is an old or a password-protected workbook; save it as plain xlsx",
    b"BZh91AY&SY": "this is a bzip2 file; unpack it, or use gzip",
    b"\xfd7zXZ\x00": "this is an xz file; unpack it, or use gzip",
    b"\x28\xb5\x2f\xfd": "this is a zstd file; unpack it, or use gzip",
}


def open_sheet(
    source: Source, options: ReadOptions, fit: Fit, *, if_unclear: str = "give --sheet"
) -> Sheet:
    """Open the sheet that fits best, or where none will do, the one to name in the message."""
    for start, cause in _UNREAD.items():
        if source.content.startswith(start):
            raise source.error(cause)
    if source.content.startswith(b"PAR1\x15"):
        from labelfuse.files.sheets.parquet import Parquet

        return Parquet(source)
    if source.content.startswith(b"PK\x03\x04"):
        from labelfuse.files.sheets.workbook import worksheets

        tabs = [one for one in worksheets(source, options.sheet) if one.top]
        fits = [fit(_best(source, [tab], options, fit)) for tab in tabs]
        rivals = [tab for tab, one in zip(tabs, fits, strict=True) if one == max(fits)]
        if len(rivals) > 1:
            titles = listing([tab.title for tab in rivals])
            raise source.error(f"the table could be in any of the sheets {titles}; {if_unclear}")
        return _best(source, rivals, options, fit)
    if is_json(source):
        sheet = JsonRecords(source)
        is_coco = coco.is_coco(sheet)
        return coco.as_table(sheet, options.annotator_field, source.note) if is_coco else sheet
    return _best(source, [Delimited(source, one) for one in DELIMITERS], options, fit)


def _best(source: Source, grids: Sequence[Grid], options: ReadOptions, fit: Fit) -> Sheet:
    if not (grids := [grid for grid in grids if grid.top]):
        raise source.error("the file is empty")
    shapes = [grid.likeliest(no_header=options.no_header) for grid in grids]
    by_shape = max(shapes, key=lambda shape: shape[0])[1]
    if options.no_header:
        return by_shape
    sheets = [sheet for grid in grids for sheet in grid.sheets()]
    best = max(sheets, key=lambda sheet: (min(fit(sheet), 1), -sheet.header_place))
    return best if min(fit(best), 1) > min(fit(by_shape), 1) or fit(best) >= 1 else by_shape
