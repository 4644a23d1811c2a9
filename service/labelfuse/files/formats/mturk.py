"""The batch results of Amazon Mechanical Turk."""

from collections.abc import Sequence
from typing import Any

from labelfuse.files.formats import fields
from labelfuse.files.formats.entries import REJECTED, Entry, Found
from labelfuse.files.formats.layout import Layout
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse_models.cells import spelling

_CLASSIFIER_ENDS = (".label", ".labels")
_OWN = {"task": ["HITId"], "annotator": ["WorkerId"], "annotated_at": ["SubmitTime"]}
_OWN |= {"seconds": ["WorkTimeInSeconds"]}


def recognises(sheet: Sheet) -> bool:
    return sheet.has("WorkerId") and any(name.startswith("answer.") for name in sheet.folded)


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    roles = fields.roles_in(sheet, options, _OWN, asked="Answer.", given="Input.")
    roles["label"] = roles["label"] or _answers(sheet, options)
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

    separator = None if all(sheet.folded[at].endswith(".label") for at in roles["label"]) else "|"
    layout = Layout.of(sheet, roles, options)
    return layout.found("MTurk results", options, amend, separator=separator)


def _answers(sheet: Sheet, options: ReadOptions) -> list[int]:
    names = fields.label_candidates(fields.among(sheet.header, "Answer.*"))
    if not options.wants_questions:
        names = [name for name in names if name.lower().endswith(_CLASSIFIER_ENDS)] or names
    return list(map(sheet.header.index, names))
