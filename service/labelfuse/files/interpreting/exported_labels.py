"""The labels and classes in an export of gold, labels or soft labels."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from labelfuse.files.formats.exported import Exported
from labelfuse.files.options import Content
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values import cells, choices

_FROM_TEXT = "bert"


class Labelled(NamedTuple):
    place: int
    task: str
    label: str
    picked: str = ""
    by: str | None = None
    note: str | None = None
    sides: tuple[str, ...] = ()


def tags_of(sheet: Sheet, exported: Exported) -> list[str]:
    """Those that the export names, and those in its labels."""
    labels = (choices.structure(cells.text(row.get("label"))) for _, row in sheet.records())
    used = (one for listed in labels if isinstance(listed, list) for one in listed)
    return list(dict.fromkeys([*classes_of(sheet, exported), *map(cells.verbatim, used)]))


def classes_of(sheet: Sheet, exported: Exported) -> list[str]:
    """All of the project's, where the export names them."""
    first = next(sheet.records(), (0, {}))[1]
    listed = first.get("probabilities", first.get("classes"))
    listed = choices.structure(listed) if isinstance(listed, str) else listed
    if isinstance(listed, dict | list):
        return list(map(cells.verbatim, listed))
    return list(exported.class_columns)


def labelled(sheet: Sheet, exported: Exported, *, with_estimates: bool) -> Iterator[Labelled]:
    """A label that is only a guess from no evidence comes as an empty one."""

    def optional(cell: Any) -> str | None:
        is_none = cell is None or not (exported.has_nulls or exported.text(cell))
        return None if is_none else exported.text(cell)

    for place, row in () if exported.content is Content.TASKS else sheet.records():
        task, label = exported.text(row.get("task")), exported.text(row.get("label"))
        method, gold = (cells.text(row.get(name)).lower() for name in ("method", "gold"))
        if not (task or label):
            continue
        sides = (exported.text(row.get("left")), exported.text(row.get("right")))
        if exported.content is Content.GOLD:
            remarks = optional(row.get("by")), optional(row.get("note"))
            yield Labelled(place, task, label, cells.text(row.get("picked")), *remarks, sides)
        elif method == "gold" or gold in ("true", "1"):
            yield Labelled(place, task, label, sides=sides)
        elif with_estimates:
            count = cells.class_key(cells.text(row.get("annotations")))
            label = label if count != "0" or method == _FROM_TEXT else ""
            yield Labelled(place, task, label, sides=sides)
