"""doccano's export of sequence labelling, which has a file for each annotator."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from labelfuse.errors import BadFile
from labelfuse.files.formats import fields
from labelfuse.files.formats.entries import NOT_ANNOTATED, Entry, Found, Placed
from labelfuse.files.options import Note, ReadOptions, kind_flag
from labelfuse.files.sheets.sheet import SAMPLE_ROWS, Sheet
from labelfuse_models.cells import spelling

_SPANS = ("label", "labels", "entities", "annotations")
"""The last is from before version 1.3, when each span named its user."""


def recognises(sheet: Sheet) -> bool:
    is_plain = any(map(sheet.has, ("task", *fields.USUAL_NAMES["annotator"])))
    return sheet.has("id") and not is_plain and _spans_key(sheet) is not None


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    if not options.asks.reads_texts:
        raise BadFile(f"{sheet.name}: it holds spans, so give {kind_flag('reads_texts')}")
    keys = fields.data_keys(sheet.name, options, sheet.folded)
    if "text" not in keys and options.text_field is None and sheet.has("data"):
        keys["text"] = "data"
    label = spelling.fold(options.label_field or _spans_key(sheet) or "")

    def entries() -> Iterator[Placed]:
        for place, record in sheet.records():
            about = fields.cells_of(record, keys, has_exact_text=True)
            entry = Entry(**{"task": spelling.text(record.get("id"))} | about)
            if not isinstance(spans := record.get(label, []), list):
                raise sheet.error(place, f"{label!r} must be a list of spans")
            by_user: dict[str, list[Any]] = {}
            for one in spans:
                user = one.get("user") if isinstance(one, dict) else None
                by_user.setdefault(spelling.text(user), []).append(one)
            if not spans and (options.skip_empty or label == _SPANS[-1]):
                yield place, entry._replace(dropped=NOT_ANNOTATED)
                continue
            for user, own in (by_user or {"": []}).items():
                yield place, entry._replace(annotator=user, label=spelling.text(own))

    shown = {role: repr(key) for role, key in ({"label": label} | keys).items()}
    guessed = fields.unasked(options)
    return Found("a doccano export", shown, entries, guessed=guessed, counts_utf16=True)


def _spans_key(sheet: Sheet) -> str | None:
    if not any(map(sheet.has, _SPANS)):
        return None
    for _, record in islice(sheet.records(), SAMPLE_ROWS):
        for key in _SPANS:
            if isinstance(spans := record.get(key), list) and spans and _is_span(spans[0]):
                return key
    return None


def _is_span(value: Any) -> bool:
    if isinstance(value, list):
        return list(map(type, value)) == [int, int, str]
    return isinstance(value, dict) and "start_offset" in value
