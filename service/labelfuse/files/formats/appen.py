"""The full report of Appen, which was once CrowdFlower and Figure Eight."""

from collections.abc import Sequence
from typing import Any

from labelfuse.files.formats import fields
from labelfuse.files.formats.entries import Entry, Found
from labelfuse.files.formats.layout import Layout
from labelfuse.files.options import DateOrder, Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse_models.cells import spelling

TAINTED = "tainted"

_OWN = {"task": ["_unit_id"], "annotator": ["_worker_id"], "annotated_at": ["_created_at"]}


def recognises(sheet: Sheet) -> bool:
    return sheet.has("_unit_id") and (sheet.has("_worker_id") or sheet.has("_trusted_judgments"))


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    if not (sheet.has("_worker_id") or options.annotator_field):
        cause = "this is Appen's aggregated report, which names no annotators; use its full report"
        raise sheet.header_error(cause)
    roles = fields.roles_in(sheet, options, _OWN)
    taken = [at for found in roles.values() for at in found]
    roles["label"] = roles["label"] or [_label_column(sheet, taken)]
    truth = f"{sheet.header[roles['label'][0]]}_gold"
    roles["gold"] = fields.locate(sheet, options, "gold", [truth])
    tainted = fields.columns_named(sheet, "mark of tainted work", ["_tainted"])

    def amend(entry: Entry, row: Sequence[Any]) -> Entry:
        is_tainted = any(spelling.text(row[at]).lower() in ("true", "1") for at in tainted)
        return entry._replace(dropped=TAINTED) if is_tainted else entry

    # What joins several answers depends on the job's settings, so it may be anything.
    how = {"is_export": False, "date_order": DateOrder.MONTH_FIRST}
    return Layout.of(sheet, roles, options).found("an Appen report", options, amend, **how)


def _label_column(sheet: Sheet, taken: Sequence[int]) -> int:
    """Find the question's column, which has one for its gold or varies within a unit."""
    free = [
        at
        for at, name in enumerate(sheet.folded)
        if at not in taken
        and not name.startswith(("_", "orig_"))
        and not name.endswith(("_gold", "_gold_reason"))
    ]
    asked = {at for at in free if sheet.has(f"{sheet.header[at]}_gold")}
    unit, first = sheet.folded.index("_unit_id"), dict[str, Sequence[Any]]()
    for _, row in sheet.rows():
        known = first.setdefault(spelling.text(row[unit]), row)
        asked.update(at for at in free if row[at] != known[at])
    headings = fields.label_candidates([sheet.header[at] for at in sorted(asked) or free])
    return sheet.header.index(fields.only_label(sheet.name, headings))
