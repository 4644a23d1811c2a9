"""The feed of changes to tasks' labels and statuses.

It holds the newest changes in full. Of the older ones it holds each task's last, so its size
follows the number of tasks, and reading on from any cursor still ends in the present labels.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select

from labelfuse.engine.progress.totals import ProjectTotals
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import status_changes
from labelfuse_models.kinds.stored import StoredLabel

KEPT_IN_FULL = 100_000
COMPACTED_AT_ONCE = 10_000


class Change(NamedTuple):
    number: int
    """From 1, in the order of their commits."""
    task: str
    label: StoredLabel | None
    confidence: float | None
    status: int | None
    """None once the task is gone."""
    previous_label: StoredLabel | None
    previous_status: int | None
    """None for a new task."""
    changed_at: int


_columns = status_changes.c
_append = bulk.insert(status_changes, Change._fields)
_of_tasks = bulk.select(status_changes, ["task", "number", "status"], by=["task"])
_remove = bulk.delete(status_changes, "number")
_blank = bulk.upsert(
    status_changes,
    ["number"],
    ["task", "changed_at", "label", "confidence", "status", "previous_label"],
)
_entries = bulk.select(status_changes, ["number", "task", "changed_at"], by=["task"])


def append(connection: Connection, project_id: int, changes: Sequence[Change]) -> None:
    _append.write(connection, project_id, list(map(tuple, changes)))


def after(connection: Connection, project_id: int, number: int, limit: int) -> list[Change]:
    statement = select(*(_columns[name] for name in Change._fields)).order_by(_columns.number)
    statement = statement.where(_columns.project_id == project_id, _columns.number > number)
    return list(map(Change._make, connection.execute(statement.limit(limit))))


def next_to_compact(totals: ProjectTotals) -> range:
    """The changes that have grown old since the last compaction."""
    end = min(totals.last_change - KEPT_IN_FULL, totals.compacted_to + COMPACTED_AT_ONCE)
    return range(totals.compacted_to + 1, max(end, totals.compacted_to) + 1)


def compact(connection: Connection, project_id: int, numbers: range) -> None:
    """Delete the entries that these changes have replaced."""
    if numbers:
        old = after(connection, project_id, numbers.start - 1, len(numbers))
        last = {one.task: one.number for one in old}
        entries = _of_tasks(connection, project_id, bulk.singly(last))
        replaced = [number for task, number, _ in entries if number < last[task]]
        _remove(connection, project_id, bulk.singly(replaced))


def forget_labels(connection: Connection, project_id: int, tasks: Iterable[str]) -> None:
    """Leave each entry of these tasks saying only that the task is gone."""
    rows = _entries(connection, project_id, bulk.singly(tasks)).all()
    _blank(connection, project_id, [(*row, None, None, None, None) for row in rows])


def deleted_among(connection: Connection, project_id: int, tasks: Iterable[str]) -> set[str]:
    """Those that were deleted at some time. They may have been posted again since."""
    rows = _of_tasks(connection, project_id, bulk.singly(tasks))
    return {task for task, _, status in rows if status is None}
