"""The history of gold. Each entry holds a task's gold after a change, and what that replaced."""

from collections.abc import Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select

from labelfuse.engine.tasks.gold_store import Gold
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import gold_history
from labelfuse_models.core import clock
from labelfuse_models.kinds.stored import StoredLabel

_FIELDS = ("gold", "picked", "gold_by", "gold_note")
_BOTH = (*_FIELDS, *(f"previous_{name}" for name in _FIELDS))
_append = bulk.insert(gold_history, ["task", "action", "key_name", "recorded_at", *_BOTH])


class GoldChange(NamedTuple):
    id: int
    task: str
    action: str
    key_name: str | None
    recorded_at: int
    new: Gold
    previous: Gold


def append(
    connection: Connection,
    project_id: int,
    changes: Mapping[str, tuple[Gold, Gold]],
    action: str,
    key_name: str | None,
) -> None:
    """`changes` has each task's new gold and its previous one. Hold the tasks' rows."""
    now = clock.now()
    rows = [
        (task, action, key_name, now, *(getattr(one, name) for one in pair for name in _FIELDS))
        for task, pair in changes.items()
    ]
    _append(connection, project_id, rows)


def newest(
    connection: Connection, project_id: int, *, task: str | None, before: int | None, limit: int
) -> list[GoldChange]:
    columns = gold_history.c
    statement = select(*(columns[name] for name in (*GoldChange._fields[:5], *_BOTH)))
    statement = statement.where(columns.project_id == project_id)
    if task is not None:
        statement = statement.where(columns.task == task)
    if before is not None:
        statement = statement.where(columns.id < before)
    rows = connection.execute(statement.order_by(columns.id.desc()).limit(limit))
    return [GoldChange._make([*row[:5], _gold(*row[5:9]), _gold(*row[9:])]) for row in rows]


def _gold(label: StoredLabel | None, picked: int, by: str | None, note: str | None) -> Gold:
    return Gold(label, picked, None, by, note)
