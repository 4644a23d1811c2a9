"""The SQL that removes a project, or some of its tasks, from every table."""

from collections.abc import Sequence

from sqlalchemy import Connection, delete, func, insert, literal_column, select, tuple_

from labelfuse.runtime import bulk, tables
from labelfuse.runtime.bulk import AnyRow
from labelfuse_models.core import clock

_ROWS_AT_ONCE = 5_000
_OF_PROJECTS = [table for table in tables.OF_PROJECTS if table is not tables.audit_log]
_deleted = tables.deleted_projects.c
# A subquery with a limit probes its index, where an EXISTS may be turned into a scan of the table.
_ANY_ROW = (
    select(one.c.project_id).where(one.c.project_id == _deleted.id).limit(1).scalar_subquery()
    for one in _OF_PROJECTS
)
_DELETED = select(_deleted.id, _deleted.deleted_at, func.coalesce(*_ANY_ROW).is_not(None))


def delete_project(connection: Connection, project_id: int) -> None:
    """Its keys, jobs and models go at once, and `purge` takes the rest."""
    connection.execute(delete(tables.projects).where(tables.projects.c.id == project_id))
    connection.execute(
        insert(tables.deleted_projects).values(id=project_id, deleted_at=clock.now())
    )


def deleted_projects(connection: Connection) -> Sequence[AnyRow]:
    """(id, deleted_at, whether it still has any rows)"""
    return connection.execute(_DELETED).all()


def purge(connection: Connection, project_id: int) -> None:
    """Some rows of each table, so that no writer waits long."""
    for table in _OF_PROJECTS:
        key = list(table.primary_key)
        some = (
            select(*key).where(table.c.project_id == project_id).order_by(*key).limit(_ROWS_AT_ONCE)
        )
        last = some.subquery().select().order_by(*(literal_column(one.name).desc() for one in key))
        if bound := connection.execute(last.limit(1)).first():
            mine = table.c.project_id == project_id
            connection.execute(delete(table).where(mine, tuple_(*key) <= tuple(bound)))


def forget_project(connection: Connection, project_id: int) -> None:
    connection.execute(
        delete(tables.deleted_projects).where(tables.deleted_projects.c.id == project_id)
    )


_UPDATED_ELSEWHERE = (tables.counted_tasks, tables.task_statuses, tables.status_changes)
"""The statistics and the statuses have to see a task go, and the feed then reports it."""
_task_removals = [
    bulk.delete(table, "task")
    for table in tables.OF_PROJECTS
    if "task" in table.c
    and table not in (*_UPDATED_ELSEWHERE, tables.release_labels, tables.label_studio_deleted_tasks)
]


def delete_tasks(connection: Connection, project_id: int, names: Sequence[str]) -> None:
    """The tables come from the schema, so one that is added later cannot be forgotten."""
    for removal in _task_removals:
        removal(connection, project_id, bulk.singly(names))
