"""Copies projects, row for row, from one database to another of either kind."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Table, func, insert, select, tuple_

from labelfuse.projects.keys import store as keys
from labelfuse.runtime import bulk, tables
from labelfuse.runtime.bulk import AnyRow

_ROWS_AT_ONCE = 20_000
_LARGE_ROWS_AT_ONCE = {tables.model_versions: 1, tables.outbox: 50, tables.tasks: 1_000}
_LARGE_ROWS_AT_ONCE |= {tables.status_queue: 50, tables.annotator_reports: 1_000}


def reserve_gold_ids(source: Connection, target: Connection) -> int:
    """Give what to add to the ids of gold's changes, by which users undo them.

    They stay as they are if the target has none. Otherwise they all move past the source's last,
    so that an id from before cannot name another change of its project.
    """
    last = select(func.coalesce(func.max(tables.gold_history.c.id), 0))
    needed, taken = (one.execute(last).scalar_one() for one in (source, target))
    shift: int = taken and taken + needed
    if target.dialect.name == bulk.POSTGRES:  # SQLite goes on from the highest id by itself
        sequence = func.pg_get_serial_sequence(tables.gold_history.name, "id")
        end = func.greatest(func.nextval(sequence), shift + needed)
        target.execute(select(func.setval(sequence, end)))
    return shift


def copy_project(
    source: Connection,
    target: Connection,
    project_id: int,
    gold_shift: int,
    copied: Callable[[int], None],
) -> None:
    """Give it a snapshot and a transaction. `copied` is told of every so many rows."""
    statement = select(tables.projects).where(tables.projects.c.id == project_id)
    settings = source.execute(statement).one()._asdict()
    del settings["id"]
    new_id = target.execute(
        insert(tables.projects).values(settings).returning(tables.projects.c.id)
    ).scalar_one()
    for table in tables.OF_PROJECTS:
        if table is tables.cached_labels:
            continue  # its fingerprints hold only among the pools of the source
        is_numbered_anew = table in (tables.outbox, tables.audit_log)
        left_out = {"project_id", "id"} if is_numbered_anew else {"project_id"}
        names = [name for name in table.c.keys() if name not in left_out]  # noqa: SIM118
        write = _writer(table, names)
        for rows in _scan(source, table, project_id, names):
            cells = [row[: len(names)] for row in rows]
            if table is tables.gold_history:
                cells = [(number + gold_shift, *rest) for number, *rest in cells]
            write(target, new_id, cells)
            copied(len(rows))
    # Their processes belong to the source.
    running = (tables.jobs.c.project_id == new_id) & (tables.jobs.c.status == "running")
    target.execute(tables.jobs.update().where(running).values(status="queued", progress=0))


def copy_admin_key(source: Connection, target: Connection) -> None:
    """Only into a database that has none."""
    if not keys.has_admin_key(target):
        columns = tables.api_keys.c
        active = columns.project_id.is_(None) & columns.revoked_at.is_(None)
        for row in source.execute(select(tables.api_keys).where(active)):
            target.execute(insert(tables.api_keys).values(row._asdict()))


def _scan(
    source: Connection, table: Table, project_id: int, names: Sequence[str]
) -> Iterator[Sequence[AnyRow]]:
    """Each row has the named columns, and then its key."""
    key = [column for column in table.primary_key if column.name != "project_id"]
    statement = (
        select(*(table.c[name] for name in names), *(one.label(None) for one in key))
        .where(table.c.project_id == project_id)
        .order_by(*key)
        .limit(_LARGE_ROWS_AT_ONCE.get(table, _ROWS_AT_ONCE))
    )
    page = statement
    while rows := source.execute(page).all():
        yield rows
        if not key:
            return
        page = statement.where(tuple_(*key) > tuple(rows[-1][len(names) :]))


def _writer(table: Table, names: Sequence[str]) -> Callable[[Connection, int, bulk.Rows], Any]:
    if table not in (tables.api_keys, tables.jobs, tables.model_versions):
        return bulk.insert(table, names)

    def with_their_own_types(target: Connection, project_id: int, rows: bulk.Rows) -> None:
        values = [dict(zip(names, row, strict=True), project_id=project_id) for row in rows]
        target.execute(insert(table), values)

    return with_their_own_types
