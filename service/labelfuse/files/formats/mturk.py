"""The batch results of Amazon Mechanical Turk."""

from collections.abc import Sequence
from functools import partial
from typing import Any

from labelfuse.files.formats import fields
from labelfuse.files.formats.entries import REJECTED, Entry, Found
from labelfuse.files.formats.layout import Layout
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse_models.cells import spelling

_CLASSIFIER_ENDS = (".label", ".labels")


def recognises(sheet: Sheet) -> bool:
    return sheet.has("WorkerId") and any(name.startswith("answer.") for name in sheet.folded)


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    def locate(role: str, prefix: str, *usual: str) -> list[int]:
        usual += tuple(prefix + name for name in fields.USUAL_NAMES[role] if prefix and not usual)
        return fields.locate(sheet, options, role, usual, prefix)

    roles = {
        "task": locate("task", "Input.", "HITId"),
        "annotator": locate("annotator", "", "WorkerId"),
        "label": fields.locate(sheet, options, "label", (), "Answer.") or _answers(sheet, options),
        "annotated_at": locate("annotated_at", "", "SubmitTime"),
        "seconds": locate("seconds", "", "WorkTimeInSeconds"),
        **{role: locate(role, "Answer.") for role in ("confidence", "second_choice")},
        **{role: locate(role, "Input.") for role in ("text", "gold")},
    } | fields.sides(sheet, options, "Input.")
    roles["question"] = fields.locate(sheet, options, "question", (), "Input.")
    if not roles["task"]:
        raise sheet.header_error("no column holds the task; give --task-field")
    status, reject = (
        fields.columns_named(sheet, one, [one]) for one in ("AssignmentStatus", "Reject")
    )

    def amend(entry: Entry, row: Sequence[Any]) -> Entry:
        state = "".join(spelling.class_key(spelling.text(row[at])) for at in status)
        # A requester who reviews offline writes the reason for a rejection into the file.
        is_marked = state != "approved" and any(spelling.text(row[at]) for at in reject)
        return entry._replace(dropped=REJECTED) if state == "rejected" or is_marked else entry

    layout = Layout.of(sheet, roles, options)
    entries = partial(layout.entries, amend)
    guessed = fields.unasked(options)
    is_single = all(sheet.folded[at].endswith(".label") for at in roles["label"])
    separator = None if is_single else "|"
    return Found("MTurk results", layout.fields, entries, guessed=guessed, separator=separator)


def _answers(sheet: Sheet, options: ReadOptions) -> list[int]:
    names = fields.label_candidates(fields.among(sheet.header, "Answer.*"))
    if not options.wants_questions:
        names = [name for name in names if name.lower().endswith(_CLASSIFIER_ENDS)] or names
    return list(map(sheet.header.index, names))
