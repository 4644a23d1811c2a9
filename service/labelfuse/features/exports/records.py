"""The exports of what a project stores: annotations, gold, tasks and annotators' statistics."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from operator import attrgetter
from typing import Any

import orjson

from labelfuse.engine.annotations import pairs as stored_pairs
from labelfuse.engine.annotations import store as stored_annotations
from labelfuse.engine.annotations.service import Record, in_slices
from labelfuse.engine.annotators.service import AnnotatorService
from labelfuse.engine.tasks import gold_store as stored_gold
from labelfuse.engine.tasks import store as stored_tasks
from labelfuse.engine.tasks.service import gold_details
from labelfuse.features.exports import store
from labelfuse.features.exports.export import Export
from labelfuse.files.formats.exported import CLASS_PREFIX, COLUMNS
from labelfuse.files.interpreting.restoring import need_naming
from labelfuse.files.options import Content
from labelfuse.files.writing.tables_out import Columns, Json, with_label_type
from labelfuse.projects import store as projects
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project
from labelfuse_models.core import clock

# A longer list of classes would outweigh the annotations, so only the first row has it.
MOST_REPEATED_BYTES = 200

_SIDES: Columns = {"left": str, "right": str}


def annotations(export: Export, *, history: bool) -> Iterator[bytes]:
    """Export the current annotations, or every change to them."""
    project = export.project
    with export.database.read() as connection:
        is_stated = stored_tasks.has_any(connection, project.id, "probabilities", ever=history)
        was_suggested = stored_tasks.has_any(connection, project.id, "suggested", ever=history)
    classes = sorted(project.classes) if is_stated else []
    columns = COLUMNS[Content.HISTORY if history else Content.ANNOTATIONS]
    columns = with_label_type(project.question_kind.label_type, columns) | _sides_of(project)
    columns |= {"suggested": columns["label"]} if was_suggested else {}
    columns |= {CLASS_PREFIX + name: float for name in classes}
    settings = _needed_to_import(export, names_classes=is_stated)
    is_long = len(orjson.dumps(settings.get("classes"))) > MOST_REPEATED_BYTES

    def flat(record: Record) -> Record:
        stated = record["probabilities"] or {}
        shares = {CLASS_PREFIX + name: stated.get(name) for name in classes}
        row = _typed(record | shares, columns) | settings
        if is_long:
            settings["classes"] = None
        return row

    def pages() -> Iterator[list[Record]]:
        scan = stored_annotations.history_after if history else stored_annotations.current_after
        position = attrgetter("task", "annotator", "recorded_at")
        wanted = _filter(export)
        for rows, latest in export.pages(scan, stored_annotations.FIRST_ENTRY, position):
            names, decode = wanted(row.task for row in rows), latest.question_kind.decode
            for part in in_slices(rows, len(classes)):
                yield [flat(decode(row._asdict())) for row in part if row.task in names]

    header = columns | _setting_columns(settings)
    return export.with_metadata(header, pages())


def gold(export: Export) -> Iterator[bytes]:
    project = export.project

    def pages() -> Iterator[list[Record]]:
        for page, latest in export.pages(stored_gold.page, "", str):
            decode = latest.question_kind.decode_label
            records = [
                {"task": task, "label": decode(page[task].gold)} | _as_exported(page[task])
                for task in export.having(list(page))
            ]
            yield [one | settings for one in _with_sides(export, records)]

    columns = with_label_type(project.question_kind.label_type, COLUMNS[Content.GOLD])
    settings = _question_settings(project)
    columns |= _sides_of(project) | _setting_columns(settings)
    return export.with_metadata(columns, pages())


def tasks(export: Export) -> Iterator[bytes]:
    pages = (export.described(export.having(names), orjson.Fragment) for names in export.names())
    columns = COLUMNS[Content.TASKS] | _sides_of(export.project)
    return export.table(columns, (_with_sides(export, [*page.values()]) for page in pages))


def annotators(export: Export) -> Iterator[bytes]:
    def pages() -> Iterator[list[Record]]:
        service, after = AnnotatorService(export.database), ""
        while page := service.statistics(
            Questions([export.project]), only=None, after=after, limit=10_000
        )[0]:
            yield page
            after = page[-1]["annotator"]

    return export.table(COLUMNS[Content.ANNOTATORS], pages())


def _with_sides(export: Export, records: list[Record]) -> list[Record]:
    if not (project := export.project).compares:
        return records
    with export.database.read() as connection:
        pairs = stored_pairs.of_tasks(connection, project.id, [one["task"] for one in records])
    return [
        one | dict(zip(_SIDES, pairs.get(one["task"], (None, None)), strict=True))
        for one in records
    ]


def _needed_to_import(export: Export, *, names_classes: bool) -> Record:
    """Give the settings that a reader could not tell from the annotations themselves."""
    project, needed = export.project, dict[str, Any]()
    if project.confidence_scale:
        needed["confidence_scale"] = list(project.confidence_scale)
    if not project.question_kind.labels_are_classes:
        needed |= _question_settings(project)
        needed |= {"classes": sorted(project.classes)} if project.classes else {}
    elif not names_classes:
        with export.database.read() as connection:
            labels = () if export.status else store.chosen_labels(connection, project.id)
            latest = projects.by_id(connection, project.id)
        classes = sorted(latest.classes)
        chosen = set(map(latest.question_kind.decode_label, labels))
        if len(chosen) < len(classes) or need_naming(classes):
            needed["classes"] = classes
    return needed


def _filter(export: Export) -> Callable[[Iterable[str]], set[str]]:
    """Make a filter for pages of annotations, which judges a task that spans two only once."""
    last, was_wanted = "", False

    def wanted(of_rows: Iterable[str]) -> set[str]:
        nonlocal last, was_wanted
        names = list(dict.fromkeys(of_rows))
        found = set(export.having([one for one in names if one != last]))
        if was_wanted:
            found.add(last)
        last, was_wanted = names[-1], names[-1] in found
        return found

    return wanted


def _question_settings(project: Project) -> Record:
    if project.question_kind.labels_are_classes:
        return {}
    return {"kind": project.kind} | ({"scale": list(project.scale)} if project.scale else {})


def _setting_columns(settings: Record) -> Columns:
    return {name: str if name == "kind" else Json for name in settings}


def _sides_of(project: Project) -> Columns:
    return _SIDES if project.compares else {}


def _typed(record: Record, columns: Columns) -> Record:
    return {
        name: clock.to_datetime(record[name])
        if kind is datetime and record[name] is not None
        else record[name]
        for name, kind in columns.items()
    }


def _as_exported(one: stored_gold.Gold) -> Record:
    """Gold that came before its turn in a random batch must not pass for random in a file."""
    return gold_details(one._replace(picked=one.counts_as.value) if one.picked else one)
