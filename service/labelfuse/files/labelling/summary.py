"""Summarises a file, whose groups and prompts may be in plain columns or in its metadata."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from labelfuse.errors import BadFile
from labelfuse.files.formats.fields import USUAL_NAMES, columns_named, locate, shown
from labelfuse.files.interpreting import ids
from labelfuse.files.interpreting.task_tables import open_tasks
from labelfuse.files.labelling.datasets import dataset_of, kind_of
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.read import read_and_account
from labelfuse.files.values import cells, metadata
from labelfuse.files.writing.output import from_text
from labelfuse_models.cells import spelling
from labelfuse_models.summary.collecting import Collector
from labelfuse_models.summary.findings import summarise
from labelfuse_models.summary.grouping import Grouping

Facts = Mapping[str, Mapping[str, Any]]


def summary_of(
    file: Path,
    gold: Path | None,
    tasks: Path | None,
    how: ReadOptions,
    note: Note,
    by: str | None,
    paired_by: str | None,
    baseline: str | None,
) -> dict[str, Any]:
    read, grouping = read_and_account(file, gold, how, note), Grouping(by, paired_by)
    collected, dataset = Collector(kind_of(read)), dataset_of(read)
    facts: Facts = read.metadata
    if tasks is not None:
        plain = ReadOptions(encoding=how.encoding, exact_labels=how.exact_labels)
        facts = _columns(tasks, grouping, plain, note)
    elif any(key and not any(key in one for one in facts.values()) for key in (by, paired_by)):
        if str(file) == "-":
            raise BadFile("standard input can be read only once; give the columns in --tasks FILE")
        facts = {}
        for one in (file, *(how.more_files or ())):
            facts = {**facts, **_columns(one, grouping, how, lambda _: None)}
    collected.add(dataset, *grouping.of(facts.get(task, {}) for task in dataset.tasks))
    grouping.check()
    if not how.machines:
        note("every annotator counts as a person; --machines names those that are models")
    return summarise(collected, baseline=baseline)


def _columns(path: Path, grouping: Grouping, how: ReadOptions, note: Note) -> Facts:
    """Read each task's metadata, with the plain columns that the grouping names."""
    keys = [*filter(None, [grouping.by]), *grouping.prompt_keys]
    sheet = open_tasks(path, how, note, keys)
    if not (task := locate(sheet, how, "task", (*USUAL_NAMES["task"], "id"))):
        raise sheet.header_error(f"no column named 'task' (--task-field); {shown(sheet)}")
    at = {key: one[0] for key in (*keys, "metadata") if (one := columns_named(sheet, key, [key]))}
    for key in (grouping.by, grouping.paired_by):
        if key and at.keys().isdisjoint((key, "metadata")):
            raise sheet.header_error(f"no column named {key!r}; {shown(sheet)}")
    found: dict[str, dict[str, Any]] = {}
    for place, row in sheet.rows():
        name = cells.joined([from_text(spelling.text(row[one])) for one in task])
        stated = {key: cell for key, one in at.items() if (cell := spelling.text(row[one]))}
        with sheet.at(place):
            known = found.setdefault(name, {})
            known |= metadata.read(stated.pop("metadata", "")) or {}
            for key, cell in stated.items():
                if known.setdefault(key, cell) != cell:
                    raise ValueError(
                        f"task {name!r} has more than one {key}; if that column is part of a "
                        "task's id, name them all in --task-field"
                    )
    names = list(found) if how.exact_labels else ids.tidied("task", list(found), lambda _: None)
    return dict(zip(names, found.values(), strict=True))
