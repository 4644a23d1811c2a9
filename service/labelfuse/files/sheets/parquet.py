"""Parquet files."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import pyarrow
import pyarrow.compute
import pyarrow.parquet

from labelfuse.files.sheets.columns import encoded
from labelfuse.files.sheets.sheet import Row, Sheet
from labelfuse.files.sheets.source import Source
from labelfuse.files.values.column import Column

_LEAST_BYTES_PER_CELL = 4


class Parquet(Sheet):
    unit = "row"

    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._source = source
        with self._opening():
            self._file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(source.content))
            about = self._file.metadata
            groups = [about.row_group(number) for number in range(about.num_row_groups)]
            source.check_unpacked_size(sum(group.total_byte_size for group in groups))
            source.check_unpacked_size(about.num_rows * about.num_columns * _LEAST_BYTES_PER_CELL)
            self.header = self._file.schema_arrow.names

    def rows(self) -> Iterator[Row]:
        first = 1
        with self._opening():
            for batch in self._file.iter_batches(batch_size=10_000):
                batch.validate(full=True)
                columns = [_as_text(column).to_pylist() for column in batch.columns]
                yield from enumerate(zip(*columns, strict=True), start=first)
                first += batch.num_rows

    def columns(self, wanted: Sequence[int], *, raw: bool = False) -> dict[int, Column] | None:
        with self._opening():
            table = self._file.read(columns=sorted({self.header[at] for at in wanted}))
            table.validate(full=True)
            found = {at: _as_text(table[self.header[at]]) for at in wanted}
            if not table.num_rows or any(one.type != pyarrow.string() for one in found.values()):
                return None
            return {at: encoded(column.fill_null(""), raw=raw) for at, column in found.items()}

    @contextmanager
    def _opening(self) -> Iterator[None]:
        try:
            yield
        except (pyarrow.ArrowException, OSError, ValueError, KeyError, OverflowError) as error:
            raise self._source.error("the Parquet file is damaged or cut short") from error


def _as_text(column: Any) -> Any:
    """Lists, structs and bytes stay as they are."""
    kinds = pyarrow.types
    if kinds.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if kinds.is_floating(column.type):
        column = pyarrow.compute.if_else(pyarrow.compute.is_nan(column), None, column)
        whole = pyarrow.compute.cast(column, pyarrow.int64(), safe=False)
        if pyarrow.compute.cast(whole, column.type, safe=False).equals(column):
            column = whole  # integers that pandas made floats of, because some were missing
    elif kinds.is_duration(column.type):
        per_second = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}[column.type.unit]
        column = pyarrow.compute.divide(column.cast(pyarrow.int64()), per_second)
    is_bytes = "binary" in str(column.type) or isinstance(column.type, pyarrow.BaseExtensionType)
    return column if is_bytes or kinds.is_nested(column.type) else column.cast(pyarrow.string())
