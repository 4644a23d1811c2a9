"""Each task's label and status as last worked out."""

from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, func, select

from labelfuse.runtime import bulk
from labelfuse.runtime.tables import task_statuses, tasks
from labelfuse_models.kinds.stored import StoredLabel

_columns = task_statuses.c
_SCAN_ROWS = 10_000

IS_OPEN = _columns.priority > 0


class TaskStatus(NamedTuple):
    label: StoredLabel
    confidence: float
    status: int
    """A position in `stopping.STATUSES`."""
    annotations: int
    """By people, since those of models are not bought."""
    has_gold: int
    priority: int | None
    """Positive for an open task, and the higher the sooner. Negative for gold and rechecks."""
    dispute: float | None
    """Set where annotations have not settled a task, and the higher the worse."""
    doubt: float | None = None
    """Set where the live model would not call a kept label done, and the higher the worse."""
    excluded: int = 0
    """Annotations by excluded people, which are not among `annotations`."""
    label_since: int | None = None
    """The first round of draws to meet this label. None for gold, and where nothing backs it."""
    done_since: int | None = None
    done_under: float | None = None
    """The bar that it has passed, if a trained model made it done."""

    @property
    def bought(self) -> int:
        return self.annotations + self.excluded


_read = bulk.select(task_statuses, ["task", *TaskStatus._fields], by=["task"])
write = bulk.upsert_or_delete(task_statuses, "task", TaskStatus._fields)


def of_tasks(
    connection: Connection, names: Mapping[int, Iterable[str]]
) -> dict[int, dict[str, TaskStatus]]:
    return {
        project_id: {row[0]: TaskStatus._make(row[1:]) for row in rows}
        for project_id, rows in _read.across(connection, bulk.of_each(names)).items()
    }


def random_tasks(
    connection: Connection, project_id: int, count: int, *conditions: ColumnElement[bool]
) -> list[str]:
    statement = select(_columns.task).where(_columns.project_id == project_id, *conditions)
    return list(connection.execute(statement.order_by(func.random()).limit(count)).scalars())


def names_with(
    connection: Connection, project_id: int, status: int, *, after: str, limit: int
) -> list[str]:
    mine = (_columns.project_id == project_id) & (_columns.status == status)
    statement = select(_columns.task).where(mine, _columns.task > after).order_by(_columns.task)
    return list(connection.execute(statement.limit(limit)).scalars())


def most_doubted(connection: Connection, project_id: int, limit: int) -> list[str]:
    return _highest(connection, project_id, _columns.doubt, limit)


def count_doubted(connection: Connection, project_id: int) -> int:
    mine = (_columns.project_id == project_id) & _columns.doubt.is_not(None)
    return connection.execute(select(func.count()).where(mine)).scalar_one()


def scan_with_metadata(snapshot: Connection, project_id: int) -> Iterator[tuple[int, str | None]]:
    """Give each task's status and metadata."""
    mine, after = _columns.project_id == project_id, ""
    same = (tasks.c.project_id == project_id) & (tasks.c.task == _columns.task)
    page = select(
        _columns.task, _columns.status, select(tasks.c.metadata).where(same).scalar_subquery()
    )
    page = page.order_by(_columns.task).limit(_SCAN_ROWS)
    while rows := snapshot.execute(page.where(mine, _columns.task > after)).all():
        yield from ((status, metadata) for _, status, metadata in rows)
        after = rows[-1].task


def most_disputed(connection: Connection, project_id: int, limit: int, start: int = 0) -> list[str]:
    return _highest(connection, project_id, _columns.dispute, limit, start)


def count_disputed(connection: Connection, project_id: int) -> int:
    mine = (_columns.project_id == project_id) & _columns.dispute.is_not(None)
    return connection.execute(select(func.count()).where(mine)).scalar_one()


def _highest(
    connection: Connection, project_id: int, score: ColumnElement[float], limit: int, start: int = 0
) -> list[str]:
    """Tasks with the same votes tie, and without the task the query plan would set their order."""
    mine = (_columns.project_id == project_id) & score.is_not(None)
    statement = select(_columns.task).where(mine).order_by(score.desc(), _columns.task.desc())
    return list(connection.execute(statement.limit(limit).offset(start)).scalars())
