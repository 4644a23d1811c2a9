"""What the tables of a spot check have in common: how they are opened and their cells spelled."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from labelfuse.errors import listing
from labelfuse.files.formats.fields import USUAL_NAMES, columns_named, shown
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.grid import GridSheet
from labelfuse.files.sheets.opening import open_sheet
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.sheets.source import Source
from labelfuse.files.values import cells
from labelfuse.files.writing.output import from_text

DRAW_COLUMN = "draw"

_HEADINGS = {
    "task": (*USUAL_NAMES["task"], "id"),
    "label": ("label", "labels", "chosen", *USUAL_NAMES["gold"]),
    "text": USUAL_NAMES["text"],
}


def open_table(
    path: Path,
    required: Sequence[str],
    encoding: str | None,
    note: Note,
    *,
    check: Callable[[Sheet], None] | None = None,
) -> tuple[Sheet, dict[str, int]]:
    """The table and its required columns. `check` may refuse it before any is found missing."""
    headings = {role: _HEADINGS.get(role, (role,)) for role in required}

    def fit(sheet: Sheet) -> float:
        return sum(any(map(sheet.has, names)) for names in headings.values()) / len(required)

    sheet = open_sheet(Source(path, encoding, note), ReadOptions(), fit)
    if check:
        check(sheet)
    found = {role: columns_named(sheet, role, names) for role, names in headings.items()}
    if missing := [role for role in required if not found[role]]:
        raise sheet.error(sheet.header_place, f"no column named {listing(missing)}; {shown(sheet)}")
    return sheet, {role: columns[0] for role, columns in found.items()}


def speller(sheet: Sheet, *, tidy: bool = True) -> Callable[[Any], str]:
    """Gives a cell as it was before it was kept from running as a formula."""
    plain = cells.text if tidy else cells.verbatim
    return (lambda cell: from_text(plain(cell))) if isinstance(sheet, GridSheet) else plain


class ClassNames:
    """Finds a class as it is spelled, or else in any spelling that only it could have."""

    def __init__(self, classes: Sequence[str]) -> None:
        self.classes = list(classes)
        self._by_name = {name: at for at, name in enumerate(classes)}
        self._by_key: dict[str, int | None] = {}
        for at, key in enumerate(map(spelling_key, classes)):
            self._by_key[key] = None if key in self._by_key else at

    def find(self, label: str) -> int | None:
        found = self._by_name.get(label)
        return self._by_key.get(spelling_key(label)) if found is None else found


def spelling_key(label: str) -> str:
    """What spellings of one class have in common. A spreadsheet also saves `01` as `1`."""
    key = cells.class_key(label)
    return key.lstrip("0") or "0" if key.isdigit() else key
