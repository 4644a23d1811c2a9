"""Label Studio's flat exports: CSV, TSV and JSON-MIN."""

import re
from collections.abc import Sequence
from typing import Any

from labelfuse.files.formats import fields
from labelfuse.files.formats.entries import NOT_ANNOTATED, Entry, Found, FromLabelStudio
from labelfuse.files.formats.label_studio import image_of
from labelfuse.files.formats.layout import Layout
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse_models.cells import choices, spelling

TITLE = "a flat Label Studio export"

_OWN = {"task": ["id"], "annotator": ["annotator"], "seconds": ["lead_time"]}
_OWN |= {"annotated_at": ["updated_at", "created_at"]}
_FIXED = ("id", "annotation_id", "annotator", "created_at", "updated_at", "lead_time")
_NO_ANSWERS = ("agreement", "history", "state", "image", "audio", "video", "url", "")


def recognises(sheet: Sheet) -> bool:
    is_plain = sheet.has("task") and not sheet.has("lead_time")
    return sheet.has("id", "annotation_id", "annotator") and not is_plain


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    roles = fields.roles_in(sheet, options, _OWN)
    taken = [at for role in ("text", "gold", "left", "right") for at in roles.get(role, ())]
    roles["label"] = roles["label"] or [_label_column(sheet, taken, options)]
    shown = Layout.of(sheet, roles, options).fields
    if not options.task_field:
        roles["id"] = fields.columns_named(sheet, "annotation's id", ["annotation_id"])

    def amend(entry: Entry, row: Sequence[Any]) -> Entry:
        is_annotated = entry.id or entry.annotator or entry.label
        if not is_annotated:
            return entry._replace(dropped=NOT_ANNOTATED)
        if (cells := options.asks.cells).marks_images and entry.label:
            boxes = choices.structure(entry.label)
            drawn = [{"result": [one]} for one in boxes or () if isinstance(one, dict)]
            data = dict(zip(sheet.folded, row, strict=True))
            entry = entry._replace(metadata=spelling.text(image_of(drawn, data)))
        return entry._replace(label=entry.label or "[]" * cells.marks_regions)

    note(f"{sheet.name}: this export does not mark ground truth, so it counts as votes")
    named = {
        role: sheet.header[roles[role][0]] for role in ("label", "left", "right") if roles.get(role)
    }
    layout = Layout.of(sheet, roles, options)
    return layout.found(TITLE, options, amend, fields=shown, label_studio=FromLabelStudio(named))


def _label_column(sheet: Sheet, taken: Sequence[int], options: ReadOptions) -> int:
    """Nothing marks the controls, so rule out the columns that behave as the task's own data."""
    free = [
        at
        for at, name in enumerate(sheet.folded)
        if name not in _FIXED + _NO_ANSWERS and not name.startswith("_data_") and at not in taken
    ]
    task_at, annotation_at = sheet.folded.index("id"), sheet.folded.index("annotation_id")
    seen: dict[int, set[tuple[str, str]]] = {at: set() for at in free}
    for _, row in sheet.rows():
        for at in list(seen):
            if spelling.text(row[annotation_at]):
                seen[at].add((spelling.text(row[task_at]), spelling.text(row[at])))
            elif spelling.text(row[at]):
                del seen[at]  # a control has no value where nobody answered

    counts = {
        at: [len(set(side)) for side in zip(*pairs, strict=True)]
        for at, pairs in seen.items()
        if pairs
    }
    likely = fields.label_candidates([sheet.header[at] for at in counts])
    left = [at for at in counts if sheet.header[at] in likely]
    if not options.asks.labels_are_classes:  # whose cells are bare, where others name their control
        keys = ["selected" if one == "pairwise" else one for one in options.asks.cells.controls]
        mark = re.compile(f'"({"|".join(keys)})" ?:')
        left = [at for at in left if any(mark.search(cell) for _, cell in seen[at])] or left
    # Only a control can vary within a task. Beside one, a column with a new value for each is data.
    if any(tasks < len(seen[at]) for at, (tasks, _) in counts.items()):
        varied = [at for at in left if not counts[at][0] == counts[at][1] == len(seen[at]) > 3]
        left = varied or left
    return sheet.header.index(fields.only_label(sheet.name, [sheet.header[at] for at in left]))
