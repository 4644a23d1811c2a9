"""How large each project is, and how much of it has changed since `auto` last trained."""

from typing import NamedTuple

from sqlalchemy import Connection, select, update

from labelfuse.runtime import bulk
from labelfuse.runtime.tables import project_activity, projects
from labelfuse_models.core import clock


class Change(NamedTuple):
    annotations: int
    gold: int
    changed_annotations: int
    changed_gold: int


class Activity(NamedTuple):
    project_id: int
    annotations: int
    gold: int
    changed_annotations: int
    changed_gold: int
    changed_at: int
    first_changed_at: int


_SUMS = ", ".join(f"{name} = project_activity.{name} + excluded.{name}" for name in Change._fields)
_record = bulk.insert(
    project_activity,
    [*Change._fields, "changed_at", "first_changed_at"],
    then=f"""
        ON CONFLICT (project_id) DO UPDATE SET {_SUMS}, changed_at = excluded.changed_at,
        first_changed_at = coalesce(project_activity.first_changed_at, excluded.changed_at)
    """,
)


def record(connection: Connection, project_id: int, change: Change) -> None:
    if any(change):
        now = clock.now()
        _record.write(connection, project_id, [(*change, now, now)])


AWAITING_TRAINING = (
    select(project_activity)
    .join(projects, projects.c.id == project_activity.c.project_id)
    .where(projects.c.auto_retrain, project_activity.c.first_changed_at.is_not(None))
)


def awaiting_training(connection: Connection, project_id: int | None = None) -> list[Activity]:
    """The projects that retrain by themselves and have changed."""
    statement = AWAITING_TRAINING
    if project_id is not None:
        statement = statement.where(projects.c.id == project_id)
    return [Activity(**row._mapping) for row in connection.execute(statement)]


def size(connection: Connection, project_id: int) -> tuple[int, int]:
    """How many annotations have been counted, and when that last changed anything."""
    columns = project_activity.c
    statement = select(columns.annotations, columns.changed_at).where(
        columns.project_id == project_id
    )
    row = connection.execute(statement).first()
    return (row.annotations, row.changed_at) if row else (0, 0)


def has_changed(connection: Connection, project_id: int) -> bool:
    """Whether anything has been counted since the last training began."""
    columns = project_activity.c
    statement = select(columns.first_changed_at).where(columns.project_id == project_id)
    return connection.execute(statement).scalar() is not None


def reset(connection: Connection, project_id: int) -> None:
    connection.execute(
        update(project_activity)
        .where(project_activity.c.project_id == project_id)
        .values(changed_annotations=0, changed_gold=0, first_changed_at=None)
    )
