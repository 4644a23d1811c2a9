"""Writes the results of `aggregate` as CSV, JSON lines or Parquet."""

import re
from collections.abc import Mapping, Sequence
from itertools import chain
from typing import Any, BinaryIO, TextIO

import numpy as np
import orjson

from labelfuse.files.options import Note
from labelfuse_models.core.data import Floats
from labelfuse_models.kinds.protocol import Results

_FORMULA = re.compile(r"'*+(?![+-]?\d+(\.\d+)?$)[=+\-@\t\r]")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_CHUNK = 10_000


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. Plain numbers are left alone.

    One that looks as if it had been through this gets another `'`, so that it can be undone.

    >>> [as_text(cell) for cell in ["=1+1", "-1", "a=b", "'=1"]]
    ["'=1+1", '-1', 'a=b', "''=1"]
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def stacked(parts: Mapping[str, Results], column: str) -> Results:
    """Make one table, whose second column names each row's part. Others' columns stay empty."""
    sizes = [len(next(iter(one.values()))) for one in parts.values()]
    whole: Results = {}
    for heading in dict.fromkeys(chain(*parts.values())):
        given = [one.get(heading) for one in parts.values()]
        if all(one is None or isinstance(one, np.ndarray) for one in given):
            pairs = zip(given, sizes, strict=True)
            whole[heading] = np.concatenate([[np.nan] * n if it is None else it for it, n in pairs])
        else:
            pairs = zip(map(_listed, given), sizes, strict=True)
            whole[heading] = list(chain(*([None] * n if it is None else it for it, n in pairs)))
    names = [name for name, size in zip(parts, sizes, strict=True) for _ in range(size)]
    return {next(iter(whole)): None, column: names} | whole


def _listed(column: Any) -> Any:
    return column.tolist() if isinstance(column, np.ndarray) else column


def write_json_lines(file: TextIO, results: Results) -> None:
    for row in zip(*map(_listed, results.values()), strict=True):
        file.write(orjson.dumps(dict(zip(results, row, strict=True))).decode() + "\n")


def write_parquet(file: BinaryIO, results: Results) -> None:
    """As in CSV, a list is JSON text, and so is a number in a column that also has others."""
    import pyarrow
    import pyarrow.parquet

    def cells(column: Any) -> Any:
        if isinstance(column, np.ndarray) or all(isinstance(it, int | float) for it in column):
            return pyarrow.array(column, from_pandas=True)  # which makes NaN null
        return [one if isinstance(one, str | None) else as_json(one) for one in column]

    table = pyarrow.table({name: cells(column) for name, column in results.items()})
    pyarrow.parquet.write_table(table, file)


def write_csv(file: TextIO, results: Results, *, escape: bool, note: Note) -> None:
    """Labels that are not text are written as JSON, and NaN as an empty cell."""
    numbers = {name: one for name, one in results.items() if isinstance(one, np.ndarray)}
    texts = {name: one for name, one in results.items() if name not in numbers}
    file.write(csv_line([*texts, *numbers]))
    is_changed = False
    for start in range(0, len(next(iter(numbers.values()))), _CHUNK):
        part, columns = slice(start, start + _CHUNK), []
        for column in texts.values():
            cells = [one if isinstance(one, str) else as_json(one) for one in column[part]]
            spelled = {one: as_text(one) if escape else one for one in set(cells)}
            is_changed |= any(map(str.__ne__, spelled, spelled.values()))
            quoted = dict(zip(spelled, map(_quoted, spelled.values()), strict=True))
            columns.append([quoted[one] for one in cells])
        lines = _as_lines(np.column_stack([one[part] for one in numbers.values()]))
        file.write("\n".join(map(",".join, zip(*columns, lines, strict=True))) + "\n")
    if is_changed:
        note("put ' before cells that a spreadsheet would run as formulas (--raw does not)")


def as_json(value: Any) -> str:
    return "" if value is None else orjson.dumps(value, option=orjson.OPT_UTC_Z).decode()


def csv_line(cells: Sequence[str]) -> str:
    return ",".join(map(_quoted, cells)) + "\n"


def _quoted(cell: str) -> str:
    needs_quotes = _NEEDS_QUOTES.search(cell) or cell != cell.strip()  # readers drop bare spaces
    return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell


def _as_lines(table: Floats) -> list[str]:
    """orjson writes the same shortest digits as Python, ten times as fast."""
    text = orjson.dumps(np.ascontiguousarray(table), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[2:-2].replace("null", "").split("],[")
