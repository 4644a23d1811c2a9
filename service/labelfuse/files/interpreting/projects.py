"""A `project` column, which makes one file a pool of projects that share their annotators."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from labelfuse.files.formats.fields import USUAL_NAMES, shown
from labelfuse.files.interpreting.parts import Part
from labelfuse.files.interpreting.reading import Reading
from labelfuse.files.interpreting.table import Table
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values.column import Column
from labelfuse_models.cells import spelling
from labelfuse_models.cells.spelling import fold

_OPT_OUT = "--project-field '' reads it as one project"

Read = Callable[[Part, Path | None, ReadOptions, Note], Reading]


def heading_in(sheets: Mapping[str, Sheet], options: ReadOptions) -> str | None:
    """Give the heading of the projects' column, if the file has one that is to be read."""
    wanted = options.project_field
    if wanted == "":
        return None
    for sheet in sheets.values():
        if not sheet.has(wanted or "project"):
            if wanted:
                raise sheet.header_error(f"no column named {wanted!r}; {shown(sheet)}")
            return None
    return wanted or "project"


def read_with_projects(
    read: Read, heading: str, part: Part, gold_path: Path | None, options: ReadOptions, note: Note
) -> Reading:
    """Read the file as a whole, and say which project each task is of."""
    table, found = part
    is_taken = any(f"'{fold(heading)}'" in fold(one) for one in found.fields.values())
    if not options.project_field and (found.is_export or is_taken):
        return read(part, gold_path, options, note)
    context = table.context(range(table.length))
    given = next((one for name, one in context.items() if fold(name) == fold(heading)), [])
    project = Column.merging(list(map(spelling.text, given)), np.arange(len(given)))
    if len({*project.values} - {""}) < 2:
        return read(part, gold_path, options, note)
    task = table["task"]
    key = Column.joined([project, task])
    is_joined = len(key.values) > len(task.values)  # the same id in two projects is two tasks
    # The other kinds gain little from a pool, so they need one only to keep such tasks apart.
    is_needed = options.asks.labels_are_classes or (is_joined and not task.is_blank)
    if not (is_needed or options.project_field):
        return read(part, gold_path, options, note)
    if (lost := project.is_empty() & ~table["label"].is_empty()).any():
        raise table.error(lost, f"the project is empty ({_OPT_OUT})")

    if is_joined:
        table.columns["task"] = key.with_cell(task.is_empty(), "").compact()
        if gold_path is not None:
            options = replace(options, task_field=_key_of_gold(gold_path, heading, options))
    reading = read(part, gold_path, options, note)
    names, rows = reading.rows.task, np.flatnonzero(reading.current)
    firsts = rows[np.unique(names.codes[rows], return_index=True)[1]]
    owner = np.zeros(len(names.values), dtype=np.intp)
    owner[names.codes[firsts]] = project.codes[firsts]
    if (mixed := reading.current & (owner[names.codes] != project.codes)).any():
        raise table.error(mixed, "this task's id cannot be told from one in another project")
    places = {
        names[row]: (project[row], (task if is_joined else names)[row]) for row in firsts.tolist()
    }
    n_projects = len({one for one, _ in places.values()})
    note(f"{table.name}: took its {n_projects} projects to share their annotators ({_OPT_OUT})")
    return replace(reading, projects=places, shares_classes=bool(options.classes))


def _key_of_gold(path: Path, heading: str, options: ReadOptions) -> str:
    own = [one.strip() for one in (options.task_field or "").split(",")]
    wanted = {"task": [*filter(None, own), *USUAL_NAMES["task"]], "project": [heading, "project"]}
    table = Table(path, wanted, required=["task"], encoding=options.encoding, note=lambda _: None)
    if not table.has("project"):
        cause = f"projects use the same task ids, so gold needs a column {heading!r} ({_OPT_OUT})"
        raise table.sheet.header_error(cause)
    task, project = (next(filter(table.sheet.has, names)) for names in wanted.values())
    return ",".join([project, *(own if all(own) and table.sheet.has(*own) else [task])])
