"""Prodigy's decisions: a choice among options, accepting or rejecting one label, or spans."""

from collections.abc import Iterator, Mapping
from typing import Any

from labelfuse.errors import BadFile
from labelfuse.files.formats import fields
from labelfuse.files.formats.entries import REJECTED, SKIPPED, Entry, Found, Placed
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse_models.cells import choices, spelling

_OTHER_KIND = "another kind of question"
_OPTIONAL = ("task", "annotator", "confidence", "second_choice", "seconds", "text", "gold")
_BY_HAND = "spans"
_SPANS = ("spans", "audio_spans", "relations", "arcs")


def recognises(sheet: Sheet) -> bool:
    return sheet.has("_input_hash", "answer")


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    is_by_hand = options.asks.cells.marks_regions
    kinds = sorted({_label_key(record) for _, record in _decisions(sheet)})
    if not (kinds := [one for one in kinds if (one == _BY_HAND) == is_by_hand]):
        if is_by_hand:
            raise BadFile(f"{sheet.name}: it holds no {options.asks.name} that were marked by hand")
        raise BadFile(f"{sheet.name}: it holds spans marked by hand, so give --kind spans or boxes")
    if options.label_field not in (None, *kinds):
        raise BadFile(f"{sheet.name}: --label-field must be {' or '.join(kinds)} for this file")
    label_key = options.label_field or fields.only_label(sheet.name, kinds)
    asked = [role for role in _OPTIONAL if role not in ("task", "annotator") or options.field(role)]
    keys = fields.assign(sheet.name, options, asked, sheet.folded)
    keys |= fields.side_keys(sheet.name, options, sheet.folded)

    renamed = {} if options.task_field or is_by_hand else _tasks_by_spans(sheet)
    if renamed:
        note(f"{sheet.name}: one text is asked about several spans, so a task is a _task_hash")
    if sheet.has("versions"):
        note(f"{sheet.name}: read the answers that were reviewed, and the reviewer's as one more")

    def entry(record: Mapping[str, Any]) -> Entry:
        def cell(key: str) -> str:
            return spelling.text(record.get(key))

        answer = spelling.class_key(cell("answer"))
        given = {
            "task": cell("_input_hash").removesuffix(".0"),
            "annotator": cell("_annotator_id") or cell("_session_id"),
            "annotated_at": cell("_timestamp"),
        } | fields.cells_of(record, keys, has_exact_text=options.asks.reads_texts)
        if _label_key(record) != label_key:
            return Entry(**given, dropped=_OTHER_KIND)
        if label_key == "answer" and given["task"] and cell("label"):
            given["task"] += f":{cell('label')}"
        if renamed:
            given["task"] = renamed.get(_asked(record), given["task"])
        if label_key != "answer":
            dropped = {"accept": "", "reject": REJECTED}.get(answer, SKIPPED)
            return Entry(**given, label=cell(label_key) or "[]" * is_by_hand, dropped=dropped)
        return Entry(**given, label=answer, dropped=SKIPPED * (answer not in ("accept", "reject")))

    def entries() -> Iterator[Placed]:
        return ((place, entry(record)) for place, record in _decisions(sheet))

    shown = {role: repr(key) for role, key in ({"label": label_key} | keys).items()}
    return Found("Prodigy decisions", shown, entries, guessed=fields.unasked(options))


def _decisions(sheet: Sheet) -> Iterator[tuple[int, dict[str, Any]]]:
    """A review holds each version of the answer that it settled, with the sessions that gave it."""
    for place, record in sheet.records():
        asked = {key: one for key, one in record.items() if key not in ("_timestamp", "accept")}
        if _label_key(record) == _BY_HAND:
            asked.pop(_BY_HAND, None)
        for version in _listed(record.get("versions")):
            if not isinstance(version, dict):
                raise sheet.error(place, "a review's versions must be JSON objects")
            own = version.get("_annotator_id") or version.get("_session_id")
            for session in _listed(version.get("sessions")) or [own]:
                given = {**version, "_annotator_id": session, "_session_id": None}
                yield place, asked | given | {"_input_hash": record.get("_input_hash")}
        yield place, record


def _listed(value: Any) -> list[Any]:
    value = choices.structure(value) if isinstance(value, str) else value
    return value if isinstance(value, list) else []


def _asked(record: Mapping[str, Any]) -> tuple[str, ...]:
    """Give the input, the label and the spans, without the keys in which copies differ."""
    spans = (one for key in _SPANS for one in _listed(record.get(key)) if isinstance(one, dict))
    places = [[one.get(key) for key in ("start", "end", "head", "child", "label")] for one in spans]
    return tuple(map(spelling.text, (record.get("_input_hash"), record.get("label"), places)))


def _tasks_by_spans(sheet: Sheet) -> dict[tuple[str, ...], str]:
    """Give each question an id, if some input has several that only their spans tell apart."""
    if not any(map(sheet.has, _SPANS)):
        return {}
    hashes: dict[tuple[str, ...], set[str]] = {}
    seen: dict[tuple[str, ...], set[tuple[str, ...]]] = {}
    for _, record in _decisions(sheet):
        if (kind := _label_key(record)) != _BY_HAND:
            asked = _asked(record)
            hashes.setdefault(asked, set()).add(spelling.text(record.get("_task_hash")))
            # Beside a choice the spans may be the annotator's own work.
            who = spelling.text(record.get("_session_id")) if kind == "accept" else ""
            seen.setdefault((*asked[:2], who), set()).add(asked)
    names = {asked: min(found) for asked, found in hashes.items()}
    is_split = any(len({names[one] for one in found}) > 1 for found in seen.values())
    return names if is_split else {}


def _label_key(record: Mapping[str, Any]) -> str:
    """Name the field that holds this record's vote."""
    if "accept" in record or "options" in record:
        return "accept"
    view = spelling.text(record.get("view_id") or record.get("_view_id"))  # a review has both
    return _BY_HAND if view.endswith("manual") else "answer"
