"""Annotator counts, and the state in which each task was last counted."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
import orjson
from sqlalchemy import BigInteger, Connection, cast, func, select

from labelfuse.storage import bulk
from labelfuse.storage.bulk import AnyRow
from labelfuse.storage.projects import Project
from labelfuse.storage.tables import annotator_counts, counted_tasks
from labelfuse_models.counts import FIELDS, AnnotatorCounts
from labelfuse_models.data import positions, sort_names


class CountedTask(NamedTuple):
    gold: int | None
    labels: dict[str, int]


_counted = bulk.select(counted_tasks, ["task", "gold", "labels"], by=["task"])
_set_counted = bulk.upsert(counted_tasks, ["task"], ["gold", "labels"])
_counts = bulk.select(annotator_counts, ["annotator", "label", *FIELDS], by=["annotator"])
_add_counts = bulk.upsert(annotator_counts, ["annotator", "label"], FIELDS, add=True)


def counted(
    connection: Connection, project_id: int, tasks: Sequence[str]
) -> dict[str, CountedTask]:
    rows = _counted(connection, project_id, [(task,) for task in tasks]).all()
    return {task: CountedTask(gold, orjson.loads(labels)) for task, gold, labels in rows}


def set_counted(connection: Connection, project_id: int, tasks: Mapping[str, CountedTask]) -> None:
    rows = [(task, gold, orjson.dumps(labels).decode()) for task, (gold, labels) in tasks.items()]
    _set_counted(connection, project_id, rows)


def counts(connection: Connection, project: Project, annotators: Sequence[str]) -> AnnotatorCounts:
    n_classes = len(project.classes)
    _, class_rank = sort_names(project.classes)
    row_of = positions(annotators)
    table = np.zeros((len(annotators), n_classes, len(FIELDS)), dtype=np.int64)
    for annotator, label, *values in _counts(connection, project.id, [(a,) for a in annotators]):
        if label < n_classes:  # else a class added since `project` was read
            table[row_of[annotator], class_rank[label]] = values
    return AnnotatorCounts(table)


def add_counts(
    connection: Connection, project: Project, annotators: Sequence[str], change: AnnotatorCounts
) -> None:
    stored_label = [project.class_index[name] for name in sorted(project.classes)]
    who, label = np.nonzero(change.table.any(axis=2))
    cells = zip(who.tolist(), label.tolist(), change.table[who, label].tolist(), strict=True)
    rows = [(annotators[a], stored_label[k], *values) for a, k, values in cells]
    _add_counts(connection, project.id, rows)


def totals_page(
    connection: Connection, project_id: int, *, only: str | None, after: str, limit: int
) -> Sequence[AnyRow]:
    """Each count summed over the classes, for annotators who have a current annotation."""
    columns = annotator_counts.c
    sums = (cast(func.sum(columns[field]), BigInteger).label(field) for field in FIELDS)
    statement = (
        select(columns.annotator, *sums)
        .where(columns.project_id == project_id, columns.annotator > after)
        .group_by(columns.annotator)
        .having(func.sum(columns.given) > 0)
        .order_by(columns.annotator)
        .limit(limit)
    )
    if only is not None:
        statement = statement.where(columns.annotator == only)
    return connection.execute(statement).all()
