"""JSON objects: one a line, in an array, or one after another."""

import json
import re
from collections.abc import Iterator
from typing import Any

from labelfuse.files.sheets.sheet import Row, Sheet
from labelfuse.files.sheets.source import Source
from labelfuse.limits import MAX_FILE_COLUMNS
from labelfuse_models.cells.spelling import SpelledNumber

_REMARK = r"(?:#|//|```)[^\r\n]*+"
_START = re.compile(rf"(?:\s|{_REMARK})*+" + r'(\[\s*(\]\s*$|\{)|\{\s*["}\'])')
_BETWEEN = re.compile(rf"(?:[\s,\ufeff\x1a\x1e]++|{_REMARK})*+")
# Numbers keep their spelling, since they may be ids. Python writes NaN for a missing value.
_DECODER = json.JSONDecoder(parse_float=SpelledNumber, parse_constant=lambda _: None, strict=False)


def is_json(source: Source) -> bool:
    return _START.match(source.text().read(4096)) is not None


class JsonRecords(Sheet):
    def __init__(self, source: Source) -> None:
        self.name = source.name
        self._text = source.text().read()
        self._unwrapped: list[dict[str, Any]] | None = None
        keys: dict[str, None] = {}
        lines: set[int] = set()
        count = 0
        for count, (line, record) in enumerate(self._objects(), start=1):  # noqa: B007
            keys |= dict.fromkeys(record)
            if len(lines) < 2:
                lines.add(line)
            if len(keys) > MAX_FILE_COLUMNS:
                raise self.error(line, f"there are more than {MAX_FILE_COLUMNS:,} different keys")
        if count == 1 and (inside := _unwrap(record)) is not None:
            self._unwrapped, lines = inside, set()
            keys = {key: None for one in inside for key in one}
        if not keys:
            raise source.error("the file has no records")
        self.header = list(keys)
        if len(lines) < 2:  # then a line would say nothing of where a record is
            self.unit = "record"

    def rows(self) -> Iterator[Row]:
        found = self._objects() if self._unwrapped is None else enumerate(self._unwrapped)
        for number, (line, record) in enumerate(found, start=1):
            yield line if self.unit == "line" else number, list(map(record.get, self.header))

    def _objects(self) -> Iterator[tuple[int, dict[str, Any]]]:
        text, at, line, counted, in_array = self._text, 0, 1, 0, False
        line_end = "\n" if "\n" in text else "\r"
        while (at := _BETWEEN.match(text, at).end()) < len(text):  # type: ignore[union-attr]
            line, counted = line + text.count(line_end, counted, at), at
            if text[at] == ("]" if in_array else "["):
                at, in_array = at + 1, not in_array
                continue
            try:
                record, at = _DECODER.raw_decode(text, at)
            except json.JSONDecodeError as error:
                # A line that is cut short is only found wanting on the next.
                line += text.count(line_end, at, len(text[: error.pos].rstrip()))
                cause = f"this is not JSON, or it is cut short ({error.msg.removesuffix(' at')})"
                raise self.error(line, cause) from None
            except (RecursionError, ValueError):
                raise self.error(line, "the JSON is too deep, or a number is too long") from None
            if not isinstance(record, dict):
                raise self.error(line, "a record must be a JSON object")
            yield line, record
        if in_array:
            raise self.error(line, "the JSON array never ends, so the file is cut short")


def _unwrap(lone: dict[str, Any]) -> list[dict[str, Any]] | None:
    """Find the records in `{"rows": [...]}`, or in a table that was saved by columns."""
    if lone.keys() >= {"images", "annotations", "categories"}:  # COCO, whose lists are no columns
        return None
    values = list(lone.values())
    if values and all(isinstance(one, dict) for one in values):
        index = dict.fromkeys(key for one in values for key in one)
        return [{name: column.get(key) for name, column in lone.items()} for key in index]
    lists = [one for one in values if isinstance(one, list)]
    if len(lists) == len(values) > 1 and len(set(map(len, lists))) == 1:
        return [dict(zip(lone, row, strict=True)) for row in zip(*lists, strict=True)]
    is_record = lone.keys() & {"id", "task", "action", "_input_hash"}
    if len(lists) == 1 and not is_record and all(isinstance(one, dict) for one in lists[0]):
        return lists[0]
    return None
