"""The SQL that finds an annotator's work and erases it from every table."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, literal_column, select, update

from labelfuse.engine.campaign import ledger
from labelfuse.engine.tasks import gold_store as gold
from labelfuse.runtime import tables
from labelfuse.runtime.bulk import AnyRow

_ROWS_AT_ONCE = 5_000


def work_of(connection: Connection, project_id: int, annotator: str) -> dict[str, int]:
    """Every task that they ever answered, and when it was first recorded."""
    first: dict[str, int] = {}
    for _, task, moment in _answers(connection, [project_id], annotator):
        first[task] = min(moment, first.get(task, moment))
    return first


def work_in_pool(connection: Connection, pool: str, annotator: str) -> dict[int, set[str]]:
    """By project, every task that they ever answered."""
    members = select(tables.projects.c.id).where(tables.projects.c.pool == pool)
    work = defaultdict[int, set[str]](set)
    for project_id, task, _ in _answers(connection, members, annotator):
        work[project_id].add(task)
    return dict(work)


def _answers(connection: Connection, project_ids: Any, annotator: str) -> Iterator[AnyRow]:
    # Written out, or neither database would see that the partial index applies.
    unchanged: ColumnElement[bool] = tables.annotations.c.has_history == literal_column("0")
    for table, more in ((tables.annotations, [unchanged]), (tables.annotation_history, [])):
        theirs = (table.c.project_id.in_(project_ids), table.c.annotator == annotator, *more)
        yield from connection.execute(
            select(table.c.project_id, table.c.task, table.c.recorded_at).where(*theirs)
        )


def erase_annotator(
    connection: Connection, project_id: int, annotator: str, tasks: Sequence[str]
) -> bool:
    """Say whether any row named them. Their counts go once the statistics have seen these tasks."""
    given = tables.annotations.c
    for start in range(0, len(tasks), _ROWS_AT_ONCE):
        part = given.task.in_(tasks[start : start + _ROWS_AT_ONCE])
        theirs = (given.project_id == project_id) & (given.annotator == annotator)
        connection.execute(delete(tables.annotations).where(theirs, part))
    rows = len(tasks) + gold.forget_author(connection, project_id, annotator)
    ledger.forget_expert(connection, project_id, annotator)
    for table in (
        tables.annotation_history,
        tables.leases,
        tables.queue_places,
        tables.annotator_names,
    ):
        theirs = (table.c.project_id == project_id) & (table.c.annotator == annotator)
        rows += connection.execute(delete(table).where(theirs)).rowcount
    # Marked as deleted there, so that no later import brings them back.
    mirrored = tables.label_studio_annotations
    theirs = (mirrored.c.project_id == project_id) & (mirrored.c.annotator == annotator)
    blank = dict.fromkeys(one.name for one in mirrored.c if one.nullable)
    votes = update(mirrored).where(theirs, mirrored.c.is_gold == 0).values(blank)
    for statement in (votes, update(mirrored).where(theirs).values(annotator=None)):
        rows += connection.execute(statement).rowcount
    return rows > 0
