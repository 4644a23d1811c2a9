"""Reads what a table says of its tasks: their texts, priorities and metadata."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from labelfuse.errors import listing
from labelfuse.files.formats.entries import SIDES
from labelfuse.files.formats.exported import Exported
from labelfuse.files.formats.fields import USUAL_NAMES, columns_named, locate, matching, shown
from labelfuse.files.interpreting import ids
from labelfuse.files.interpreting.extras import is_usable_text
from labelfuse.files.options import Content, Note, ReadOptions, about
from labelfuse.files.sheets.opening import open_sheet
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.sheets.source import Source
from labelfuse.files.values import cells, metadata
from labelfuse.files.writing.output import from_text
from labelfuse.limits import MAX_PRIORITY, MAX_TEXT_CHARACTERS
from labelfuse_models.cells import spelling

Item = dict[str, Any]
"""As `POST P/tasks` takes it."""

_TASK_NAMES = (*USUAL_NAMES["task"], "id")
_PRIORITY = re.compile(r"([0-9]{1,9})(?:[.,]00?)?")


def open_tasks(path: Path, options: ReadOptions, note: Note, gathered: Sequence[str] = ()) -> Sheet:
    tasks = [options.task_field] if options.task_field else _TASK_NAMES
    others = [options.text_field or "text", *USUAL_NAMES["text"], "priority", "metadata", *gathered]
    # A column's number says nothing of which row is the header.
    headings = [[one for one in names if not one.isdecimal()] for names in (tasks, others)]

    def fit(sheet: Sheet) -> float:
        return sum(not names or any(map(sheet.has, names)) for names in headings) / len(headings)

    return open_sheet(Source(path, options.encoding, note), options, fit)


def read_tasks(
    sheet: Sheet, options: ReadOptions, note: Note, gathered: Sequence[str] = ()
) -> list[Item]:
    """`gathered` names plain columns that go into the metadata. An empty cell changes nothing."""
    exported = Exported.of(sheet)
    spell = exported.text if exported else lambda cell: from_text(spelling.text(cell))
    found = {
        "task": locate(sheet, options, "task", _TASK_NAMES),
        "text": locate(sheet, options, "text", USUAL_NAMES["text"]),
        **{role: columns_named(sheet, role, [role]) for role in ("priority", "metadata")},
    }
    if exported and sheet.has(*SIDES):
        found |= {role: columns_named(sheet, role, [role]) for role in SIDES}
    at = {role: columns[0] for role, columns in found.items() if columns}
    keys = {sheet.header[one]: one for name in gathered for one in _gathered(sheet, name)}
    if "task" not in at:
        cause = f"no column named 'task' (--task-field names another); {shown(sheet)}"
        raise sheet.header_error(cause)
    if not exported:
        _check_columns(sheet, [*at.values(), *keys.values()], note)

    rows = [(place, row) for place, row in sheet.rows() if any(map(spelling.text, row))]
    is_exact = options.exact_labels or bool(exported and exported.is_untouched)
    names = [spell(row[at["task"]]) for _, row in rows]
    names = names if is_exact else ids.tidied("task", names, about(sheet.name, note))
    keeps_empty = exported is not None and exported.has_nulls
    items: dict[str, Item] = {}
    changed = 0
    for task, (place, row) in zip(names, rows, strict=True):
        given = {role: row[column] for role, column in at.items()}
        with sheet.at(place):
            cells.check_name("task", task if task.strip() else "")
            text = spell(given.get("text"))
            if text and options.asks.reads_texts and not exported:  # spans count every character
                text = spelling.verbatim(given["text"])
            stated = {
                "text": _checked(text)
                if text or (keeps_empty and given.get("text") == "")
                else None,
                "priority": _priority(spelling.text(given.get("priority"))),
                **_metadata(given.get("metadata"), {k: row[c] for k, c in keys.items()}),
                **{role: spell(given.get(role)) or None for role in SIDES},
            }
        stated = {field: value for field, value in stated.items() if value is not None}
        item = items.setdefault(task, {"task": task})
        changed += any(item.get(field, value) != value for field, value in stated.items())
        item |= stated
    if changed:
        note(f"{sheet.name}: {changed} rows change what an earlier one said; the last one counts")
    if exported and exported.content is Content.TASKS:
        return list(items.values())
    return [item for item in items.values() if len(item) > 1]


def _gathered(sheet: Sheet, name: str) -> list[int]:
    if not (found := matching(sheet, "metadata", name)):
        cause = f"no column named {name!r} (--metadata); {shown(sheet)}"
        raise sheet.header_error(cause)
    return found


def _check_columns(sheet: Sheet, used: Sequence[int], note: Note) -> None:
    if len(used) == 1:
        cause = "no column is named text, priority or metadata (--metadata gathers others)"
        raise sheet.header_error(f"{cause}; {shown(sheet)}")
    if unused := [name[:40] for at, name in enumerate(sheet.header) if name and at not in used]:
        note(f"{sheet.name}: left out {listing(unused)} (--metadata COLUMN keeps one)")


def _checked(text: str) -> str:
    if not is_usable_text(text):
        raise ValueError(f"the text is over {MAX_TEXT_CHARACTERS:,} characters or holds NUL")
    return text


def _priority(cell: str) -> int | None:
    if spelling.is_unstated(cell):
        return None
    if not (whole := _PRIORITY.fullmatch(cell)) or int(whole[1]) > MAX_PRIORITY:
        raise ValueError(f"the priority {cell[:40]!r} is not a whole number, 0 to {MAX_PRIORITY}")
    return int(whole[1])


def _metadata(cell: Any, plain: dict[str, Any]) -> dict[str, metadata.Metadata | None]:
    """Only a whole object replaces what a task has. A plain value is text, so `007` stays so."""
    whole = metadata.read(spelling.text(cell))
    more = {key: text for key, value in plain.items() if (text := spelling.text(value))}
    both = metadata.checked((whole or {}) | more) if more else whole
    return {"more_metadata" if whole is None else "metadata": both}
