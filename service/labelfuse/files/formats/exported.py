"""The columns of labelfuse's own exports, and how to tell a file that is one."""

import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any, Self

from labelfuse.errors import BadFile
from labelfuse.files.options import Content
from labelfuse.files.sheets.grid import GridSheet
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.writing.output import as_text, csv_line, from_text
from labelfuse.files.writing.tables_out import Columns, Json
from labelfuse_models.cells import spelling
from labelfuse_models.kinds.protocol import CLASS_PREFIX as CLASS_PREFIX

_RELEASED: Columns = {"task": str, "label": str, "confidence": float, "status": str}
_RELEASED |= {"annotations": int, "method": str}
_ANNOTATION: Columns = {"task": str, "annotator": str, "label": str, "confidence": float}
_ANNOTATION |= {"second_choice": str, "annotated_at": datetime, "seconds": float}
_ANNOTATOR: Columns = {"annotator": str, "annotations": int, "gold_annotations": int}

COLUMNS: dict[Content, Columns] = {
    Content.HISTORY: {**_ANNOTATION, "action": str, "recorded_at": datetime},
    Content.ANNOTATIONS: _ANNOTATION,
    Content.LABELS: {**_RELEASED, "model_version": int, "tie": bool, "calibration": str},
    Content.SOFT_LABELS: {"task": str, "text": str, "label": str, "annotations": int, "gold": bool},
    Content.GOLD: dict.fromkeys(("task", "label", "picked", "counts_as", "by", "note"), str),
    Content.TASKS: {"task": str, "text": str, "priority": int, "metadata": Json},
    Content.ANNOTATORS: {**_ANNOTATOR, "gold_accuracy": float, "agreement": float},
}
"""Those that each always has. A history has all of the annotations' columns, so it comes first."""

_TELLING = COLUMNS | {Content.LABELS: _RELEASED}  # a release's labels have fewer columns
_WHEN_NEEDED = {
    "confidence_scale",
    "classes",
    "metadata",
    "kind",
    "scale",
    "left",
    "right",
    "suggested",
}
_ESCAPE = re.compile(rb"'[=+\-@\t\r]")


@dataclass(frozen=True)
class Exported:
    content: Content
    is_untouched: bool
    """No person or spreadsheet has been at it, so a space or a `.0` in an id is part of the id."""
    has_nulls: bool
    """Its kind of file tells empty text from none, as CSV does not."""
    is_escaped: bool
    """Its formulas have a `'` before them."""
    class_columns: dict[str, int]

    @classmethod
    def of(cls, sheet: Sheet) -> Self | None:
        content = content_of(sheet)
        if content is None:
            return None
        header, is_untouched, is_escaped = sheet.header, True, False
        if isinstance(sheet, GridSheet):
            lines = [row for _, row in sheet.grid.top]
            is_untouched = sheet.header_place == 1 and sheet.grid.starts_with(
                "".join(map(csv_line, lines))
            )
            header = lines[0] if is_untouched else header
            is_escaped = not is_untouched or _is_escaped(sheet)
        by_class = {
            name.removeprefix(CLASS_PREFIX): at
            for at, name in enumerate(header)
            if name.startswith(CLASS_PREFIX) and name != CLASS_PREFIX
        }
        if content in (Content.ANNOTATIONS, Content.HISTORY):
            # People give their own tables these columns too.
            own = [one for one in header if not one.startswith(CLASS_PREFIX)]
            is_untouched &= [one for one in own if one not in _WHEN_NEEDED] == [*COLUMNS[content]]
        by_class = by_class if len(by_class) > 1 else {}
        return cls(content, is_untouched, not isinstance(sheet, GridSheet), is_escaped, by_class)

    @property
    def has_annotations(self) -> bool:
        return self.content in (Content.ANNOTATIONS, Content.HISTORY)

    def text(self, cell: Any) -> str:
        """Give an id, a label or a text as it was before it was written."""
        plain = spelling.verbatim(cell) if self.is_untouched else spelling.text(cell)
        return from_text(plain) if self.is_escaped else plain


def is_empty_export(path: Path) -> bool:
    """In JSON lines, an export of nothing has no header either."""
    return path.suffix.lower() == ".jsonl" and path.is_file() and not path.stat().st_size


def content_of(sheet: Sheet) -> Content | None:
    refuse_several_questions(sheet)
    found = next((one for one, columns in _TELLING.items() if sheet.has(*columns)), None)
    if found is None or "annotator" in COLUMNS[found]:
        return found
    # With anything more, a table of tasks may well hold answers.
    known = {*COLUMNS[found], "kind", "scale", "classes", "left", "right"}
    is_more = found is Content.TASKS and not known.issuperset(sheet.folded)
    return None if is_more or sheet.has("annotator") else found


def refuse_several_questions(sheet: Sheet) -> None:
    rest = sheet.header[2:]
    parts = {name.rpartition(".")[2] for name in rest}
    is_labels = rest == ["questions"] or parts == {"label", "confidence", "status"}
    if is_labels and sheet.header[:2] == ["task", "status"]:
        raise BadFile(
            f"{sheet.name} holds the labels of several questions, which cannot be read back; "
            "export each one by itself, as PROJECT/QUESTION"
        )


def _is_escaped(sheet: GridSheet) -> bool:
    """One bare formula shows that the file is raw, and then every `'` is part of its text."""
    if not sheet.grid.holds(_ESCAPE):
        return False
    texts = (cell for _, row in sheet.rows() for cell in row)
    return not any(cell[:1] in "=+-@" and as_text(cell) != cell for cell in texts)
