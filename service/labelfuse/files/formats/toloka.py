"""Toloka's assignments."""

from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from labelfuse.files.formats import fields
from labelfuse.files.formats.entries import Entry, Found
from labelfuse.files.formats.layout import Layout
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values import cells
from labelfuse_models.cells import spelling

_KEPT = ("", "approved", "accepted", "submitted")
_OWN = {"task": ["task_id"], "annotator": ["worker_id", "user_id"]}
_OWN |= {"annotated_at": ["submitted", "started"]}


def recognises(sheet: Sheet) -> bool:
    prefixes = {name.partition(":")[0] for name in sheet.folded if ":" in name}
    return "output" in prefixes and not prefixes.isdisjoint({"input", "assignment"})


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    def about(row: Sequence[Any], name: str) -> str:
        return spelling.text(row[assignment[name]]) if name in assignment else ""

    inputs, outputs = _with_prefix(sheet, "input:"), _with_prefix(sheet, "output:")
    assignment = {name.lower(): at for name, at in _with_prefix(sheet, "assignment:").items()}
    own = {role: [f"ASSIGNMENT:{name}" for name in names] for role, names in _OWN.items()}
    roles = fields.roles_in(
        sheet, options, own, asked="OUTPUT:", given="INPUT:", about="ASSIGNMENT:"
    )
    roles["label"] = roles["label"] or [outputs[name] for name in fields.label_candidates(outputs)]
    golden = "GOLDEN:" + sheet.header[roles["label"][0]].partition(":")[2]
    roles["gold"] = fields.locate(sheet, options, "gold", [golden], "GOLDEN:")
    if not roles["annotator"] or not (roles["task"] or inputs):
        lacking = "task_id" if roles["annotator"] else "worker_id"
        cause = f"there is no column ASSIGNMENT:{lacking}; download the results again with it"
        raise sheet.header_error(cause)
    page_sizes = Counter(about(row, "assignment_id") for _, row in sheet.rows())

    def amend(entry: Entry, row: Sequence[Any]) -> Entry:
        if not roles["task"]:
            entry = entry._replace(task=_named([spelling.text(row[at]) for at in inputs.values()]))
        if not entry.seconds and (page := about(row, "assignment_id")):
            # Only a page of tasks is timed, so each gets an equal share.
            with suppress(ValueError):
                spent = cells.moment(about(row, "submitted")) - cells.moment(about(row, "started"))
                entry = entry._replace(
                    seconds=spelling.text(max(spent, 0) / 1e6 / page_sizes[page])
                )
        status = spelling.class_key(about(row, "status"))
        return entry if status in _KEPT else entry._replace(dropped=status[:40])

    layout = Layout.of(sheet, roles, options)
    shown = {"task": "the inputs"} | layout.fields
    guessed = [role for role in fields.unasked(options) if role != "gold"]
    return layout.found("Toloka assignments", options, amend, fields=shown, guessed=guessed)


def _with_prefix(sheet: Sheet, prefix: str) -> dict[str, int]:
    found = (at for at, name in enumerate(sheet.folded) if name.startswith(prefix))
    return {sheet.header[at][len(prefix) :]: at for at in found}


def _named(inputs: list[str]) -> str:
    return cells.shortened(inputs[0] if len(inputs) == 1 else spelling.text(inputs))
