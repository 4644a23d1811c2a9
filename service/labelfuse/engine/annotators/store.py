"""Annotator counts, and the state in which each task was last counted."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import orjson
from sqlalchemy import Connection, select

from labelfuse.projects.store import Project
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import annotator_tallies, counted_tasks
from labelfuse_models.core.counts import FIELDS, AnnotatorCounts, Counts
from labelfuse_models.core.data import Indices
from labelfuse_models.kinds.question import merge_columns
from labelfuse_models.kinds.stored import StoredLabel

Tallies = Mapping[str, str]
"""Some annotators' counts, as they are stored."""


class CountedTask(NamedTuple):
    gold: StoredLabel | None
    labels: dict[str, StoredLabel]
    is_chosen: int = 0
    """Chosen gold is not counted for or against anyone."""


class Totals(NamedTuple):
    annotator: str
    given: int
    on_gold: int
    right_on_gold: int
    backed: int
    alone: int
    given_by_others: int
    pairs: int
    agreeing_pairs: int


_counted = bulk.select(counted_tasks, ["task", *CountedTask._fields], by=["task"])
_set_counted = bulk.upsert(counted_tasks, ["task"], CountedTask._fields)
_remove_counted = bulk.delete(counted_tasks, "task")
_tallies = bulk.select(annotator_tallies, ["annotator", "counts"], by=["annotator"])
_set_tallies = bulk.upsert(annotator_tallies, ["annotator"], ["annotations", "counts"])
_remove_tallies = bulk.delete(annotator_tallies, "annotator")

_WIDTH = 1 + len(FIELDS)


def counted(
    connection: Connection, tasks: Mapping[int, Sequence[str]]
) -> dict[int, dict[str, CountedTask]]:
    return {
        project_id: {row[0]: CountedTask(row[1], orjson.loads(row[2]), row[3]) for row in rows}
        for project_id, rows in _counted.across(connection, bulk.of_each(tasks)).items()
    }


def set_counted(connection: Connection, project_id: int, tasks: Mapping[str, CountedTask]) -> None:
    rows = [
        (task, gold, orjson.dumps(labels).decode(), chosen)
        for task, (gold, labels, chosen) in tasks.items()
    ]
    _set_counted.write(connection, project_id, rows)
    # Or the name of a deleted task would stay.
    if empty := [task for task, one in tasks.items() if one.gold is None and not one.labels]:
        _remove_counted.write(connection, project_id, bulk.singly(empty))


def read_tallies(
    connection: Connection, annotators: Mapping[int, Iterable[str]]
) -> dict[int, Tallies]:
    found = _tallies.across(connection, bulk.of_each(annotators))
    return {project_id: {row[0]: row[1] for row in rows} for project_id, rows in found.items()}


def counts(connection: Connection, project: Project, annotators: Sequence[str]) -> AnnotatorCounts:
    tallies = read_tallies(connection, {project.id: annotators})[project.id]
    return counts_in(tallies, project, annotators)


def counts_in(tallies: Tallies, project: Project, annotators: Sequence[str]) -> AnnotatorCounts:
    stored = _stored_counts(tallies, project, annotators)
    if not project.merged_classes or not project.question_kind.labels_are_classes:
        return stored
    # Until its tasks have been counted again, an old name's counts stand in for the new one's.
    names = [project.all_class_names[label] for label in project.question_kind.counted_labels]
    table = merge_columns(
        stored.table.swapaxes(1, 2).astype(np.float64), names, project.merged_classes
    )[0]
    return AnnotatorCounts(table.swapaxes(1, 2).astype(np.int64))


def _stored_counts(
    tallies: Tallies, project: Project, annotators: Sequence[str]
) -> AnnotatorCounts:
    """With columns for merged labels too, which empty as their tasks are counted again."""
    column_of = np.argsort(project.question_kind.counted_labels)
    who, label, values = _parse(tallies, annotators)
    known = label < len(column_of)  # else a class added since `project` was read
    table = np.zeros((len(annotators), len(column_of), len(FIELDS)), dtype=np.int64)
    table[who[known], column_of[label[known]]] = values[known]
    return AnnotatorCounts(table)


def add_counts(
    connection: Connection,
    project: Project,
    annotators: Sequence[str],
    change: AnnotatorCounts,
    tallies: Tallies | None = None,
) -> None:
    """Hold the project's outbox lock, and have read `project` and any `tallies` since taking it."""
    changed = np.flatnonzero(change.table.any(axis=(1, 2)))
    names = [annotators[index] for index in changed.tolist()]
    if tallies is None:
        tallies = read_tallies(connection, {project.id: names})[project.id]
    total = _stored_counts(tallies, project, names).table + change.table[changed]
    who, rank = np.nonzero(total.any(axis=2))
    stored_label = project.question_kind.counted_labels
    numbers = np.column_stack([stored_label[rank], total[who, rank]]).ravel().tolist()
    edges = (np.searchsorted(who, np.arange(len(names) + 1)) * _WIDTH).tolist()
    given = AnnotatorCounts(total)["given"].sum(axis=1).tolist()
    rows = [
        (name, count, orjson.dumps(numbers[start:end]).decode())
        for name, count, (start, end) in zip(names, given, pairwise(edges), strict=True)
    ]
    _set_tallies.write(connection, project.id, [row for row in rows if row[1]])
    if gone := [row[0] for row in rows if not row[1]]:  # or an erased annotator's name would stay
        _remove_tallies.write(connection, project.id, bulk.singly(gone))


def totals_page(
    connection: Connection, project_id: int, *, only: str | None, after: str, limit: int
) -> Sequence[Totals]:
    """Each count summed over the classes, for annotators who have a current annotation."""
    columns = annotator_tallies.c
    statement = (
        select(columns.annotator, columns.counts)
        .where(columns.project_id == project_id, columns.annotator > after, columns.annotations > 0)
        .order_by(columns.annotator)
        .limit(limit)
    )
    if only is not None:
        statement = statement.where(columns.annotator == only)
    return [
        Totals(annotator=annotator, **sum_over_labels(orjson.loads(stored)))
        for annotator, stored in connection.execute(statement)
    ]


def sum_over_labels(numbers: Sequence[int]) -> dict[str, int]:
    return {field: sum(numbers[at::_WIDTH]) for at, field in enumerate(FIELDS, start=1)}


def _parse(tallies: Tallies, annotators: Sequence[str]) -> tuple[Indices, Indices, Counts]:
    """For each label that has counts: its annotator's position, the label, and the counts."""
    # One at a time, since a single call for thousands of them would hold up every other thread.
    lists = [np.array(orjson.loads(tallies.get(name, "[]")), np.int64) for name in annotators]
    cells = np.concatenate([np.empty(0, np.int64), *lists]).reshape(-1, _WIDTH)
    sizes = np.array([len(one) // _WIDTH for one in lists], dtype=np.intp)
    return np.repeat(np.arange(len(lists)), sizes), cells[:, 0], cells[:, 1:]
