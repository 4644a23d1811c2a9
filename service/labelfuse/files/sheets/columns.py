"""Reads a large, regular table a column at a time with Arrow, many times faster than by rows.

It only ever gives what `Sheet.rows` would. Where Arrow might read a file differently, it gives
up, and the rows are read instead.
"""

import re
from collections.abc import Sequence
from itertools import islice
from typing import Any

import numpy as np
import pyarrow
import pyarrow.csv
from numpy.typing import NDArray

from labelfuse.files.values.column import Column
from labelfuse_models.cells.spelling import text as cell_text

_LINE_END = re.compile(rb"\r\n?|\n")
_QUOTE = ord('"')


def read_columns(
    content: bytes, *, delimiter: str, header_line: int, wanted: Sequence[int], raw: bool = False
) -> dict[int, Column] | None:
    """`content` is UTF-8 with no byte order mark."""
    above = list(islice(_LINE_END.finditer(content), header_line - 1))
    start = above[-1].end() if above else 0
    has_quotes = content.find(b'"', start) >= 0
    if has_quotes and not _quotes_are_regular(np.frombuffer(content, np.uint8)[start:], delimiter):
        return None
    names = {position: f"f{position}" for position in wanted}
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(pyarrow.py_buffer(content).slice(start)),
            pyarrow.csv.ReadOptions(autogenerate_column_names=True),
            pyarrow.csv.ParseOptions(delimiter=delimiter, newlines_in_values=has_quotes),
            pyarrow.csv.ConvertOptions(
                include_columns=list(names.values()),
                column_types=dict.fromkeys(names.values(), pyarrow.string()),
            ),
        ).slice(1)
    except pyarrow.ArrowException:
        return None
    if not table.num_rows:
        return None
    columns = {position: encoded(table[name], raw=raw) for position, name in names.items()}
    del table
    pyarrow.default_memory_pool().release_unused()
    return columns


def _quotes_are_regular(codes: NDArray[np.uint8], delimiter: str) -> bool:
    """Whether each quote opens a cell, closes one or is doubled. Arrow forgives any other."""
    quotes = np.flatnonzero(codes == _QUOTE)
    opening, closing = quotes[::2], quotes[1::2]
    neighbours = (codes[opening[opening > 0] - 1], codes[closing[closing < len(codes) - 1] + 1])
    allowed = list(f'{delimiter}\r\n"'.encode())
    return len(opening) == len(closing) and all(np.isin(one, allowed).all() for one in neighbours)


def encoded(cells: pyarrow.ChunkedArray, *, raw: bool = False) -> Column:
    chunks = cells.dictionary_encode().chunks  # they share one dictionary
    codes: NDArray[Any] = np.concatenate([np.from_dlpack(chunk.indices) for chunk in chunks])
    spelled: list[str] = chunks[-1].dictionary.to_pylist()
    values = spelled if raw else list(map(cell_text, spelled))
    if values == spelled:
        return Column(values, codes)
    return Column.merging(values, codes)
