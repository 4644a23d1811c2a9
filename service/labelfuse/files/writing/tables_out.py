"""Writes pages of records as JSON lines, CSV or Parquet, a page at a time."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

import orjson

from labelfuse.files.options import TableFormat
from labelfuse.files.writing.output import as_json, as_text, csv_line

Page = Sequence[Mapping[str, Any]]
Columns = dict[str, type]
"""The type of each column's values: str, int, float, bool or datetime, or Json. Any may be None."""


class Json:
    """The type of a column of lists or objects, which CSV and Parquet hold as JSON text."""


def json_lines(pages: Iterable[Page]) -> Iterator[bytes]:
    options = orjson.OPT_APPEND_NEWLINE | orjson.OPT_UTC_Z
    return (b"".join([orjson.dumps(one, option=options) for one in page]) for page in pages)


def table(
    kind: TableFormat, columns: Columns, pages: Iterable[Page], *, raw: bool
) -> Iterator[bytes]:
    if kind is TableFormat.JSONL:
        return json_lines(pages)
    if nested := [name for name, one in columns.items() if one in (Json, list)]:
        columns = columns | dict.fromkeys(nested, str)
        pages = ([_flattened(one, nested) for one in page] for page in pages)
    return (
        _parquet(columns, pages) if kind is TableFormat.PARQUET else _csv(columns, pages, raw=raw)
    )


def _flattened(record: Mapping[str, Any], nested: Sequence[str]) -> Mapping[str, Any]:
    given = (name for name in nested if record[name] is not None)
    return {**record, **{name: as_json(record[name]) for name in given}}


def _csv(columns: Columns, pages: Iterable[Page], *, raw: bool) -> Iterator[bytes]:
    def cell(value: Any) -> str:
        if isinstance(value, str):
            return value if raw else as_text(value)
        return as_json(value).strip('"')  # a time is the only JSON text here

    yield csv_line(list(map(cell, columns))).encode()
    for page in pages:
        yield "".join([csv_line([cell(one[name]) for name in columns]) for one in page]).encode()


def _parquet(columns: Columns, pages: Iterable[Page]) -> Iterator[bytes]:
    import pyarrow
    import pyarrow.parquet

    kinds = {str: "string", int: "int64", float: "float64", bool: "bool"}
    moment = pyarrow.timestamp("us", "UTC")
    schema = pyarrow.schema(
        {name: moment if kind is datetime else kinds[kind] for name, kind in columns.items()}
    )
    sink = io.BytesIO()
    with pyarrow.parquet.ParquetWriter(sink, schema) as writer:  # it counts the bytes itself
        for page in filter(None, pages):
            writer.write_table(pyarrow.Table.from_pylist(page, schema))
            yield sink.getvalue()
            sink.seek(0)
            sink.truncate()
    yield sink.getvalue()


def with_label_type(label_type: type, columns: Columns) -> Columns:
    return columns | {"label": Json if label_type is list else label_type}
