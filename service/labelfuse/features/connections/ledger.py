"""What each of the platform's tasks was like when it was last pulled, and what it still needs.

The work that is left is kept here and never in memory, so any process can go on with it.
"""

from collections.abc import Collection, Iterable, Sequence
from enum import IntEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, func, literal_column, select, update

from labelfuse.features.connections.platform import LAST_NUMBER, Mark, RemoteTask, Span, Tally
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import connection_tasks

_columns = connection_tasks.c
# Written out, or neither database would see that the partial index applies.
_IS_UNSETTLED: ColumnElement[bool] = _columns.state > literal_column("0")
_IS_UNWRITTEN = _columns.unwritten_since.is_not(None)


class State(IntEnum):
    PULLED = 0
    STALE = 1
    MISSING = 2
    """One answer of the platform lacked it. It is deleted if a second one does too."""


class Unwritten(NamedTuple):
    number: int
    is_open: int
    has_outcome: int


_marks = bulk.select(connection_tasks, [*Mark._fields, "state"], by=["number"])
_set_state = bulk.upsert(connection_tasks, ["number"], ["state"])
_record = bulk.upsert(
    connection_tasks, ["number"], [*Mark._fields[1:], "has_outcome", "state", "unwritten_since"]
)
_remove = bulk.delete(connection_tasks, "number")


def numbers_in(tasks: Iterable[str]) -> list[int]:
    """A project may also have tasks that did not come from the platform.

    >>> numbers_in(["12", "012", "img-1", "7"])
    [7, 12]
    """
    short = (one for one in tasks if one.isascii() and one.isdigit() and len(one) < 17)
    return sorted({int(one) for one in short if one == str(int(one)) and int(one) <= LAST_NUMBER})


def _within(project_id: int, span: Span) -> ColumnElement[bool]:
    return (_columns.project_id == project_id) & _columns.number.between(*span)


def _change(connection: Connection, *conditions: ColumnElement[bool], **values: Any) -> None:
    connection.execute(update(connection_tasks).where(*conditions).values(values))


def set_state(
    connection: Connection, project_id: int, numbers: Iterable[int], state: State
) -> None:
    _set_state.write(connection, project_id, [(one, state.value) for one in sorted(numbers)])


def differing(connection: Connection, project_id: int, marks: Sequence[Mark]) -> list[int]:
    rows = _marks(connection, project_id, bulk.singly(one.number for one in marks))
    pulled = {tuple(row[:-1]) for row in rows if row.state == State.PULLED}
    return [one.number for one in marks if one not in pulled]


def miss_others(connection: Connection, project_id: int, span: Span, seen: Collection[int]) -> None:
    others = _columns.number.not_in(seen) & (_columns.state == State.PULLED.value)
    _change(connection, _within(project_id, span), others, state=State.MISSING.value)


def pull_all_again(connection: Connection, project_id: int) -> None:
    _change(connection, _columns.project_id == project_id, state=State.STALE.value)


def with_state(connection: Connection, project_id: int, state: State, limit: int) -> list[int]:
    # Given as a range, and with this order, the state makes SQLite too choose the index.
    mine = (_columns.project_id == project_id) & _IS_UNSETTLED
    statement = select(_columns.number).where(
        mine, _columns.state.between(state.value, state.value)
    )
    statement = statement.order_by(_columns.state, _columns.number).limit(limit)
    return list(connection.execute(statement).scalars())


def record(connection: Connection, project_id: int, tasks: Iterable[RemoteTask], now: int) -> None:
    rows = [(*one.mark, int(one.has_outcome), State.PULLED.value, now) for one in tasks]
    _record.write(connection, project_id, sorted(rows))


def remove(connection: Connection, project_id: int, numbers: Iterable[int]) -> None:
    _remove.write(connection, project_id, bulk.singly(numbers))


def tally(connection: Connection, project_id: int, span: Span) -> Tally:
    counted = (_columns.annotations, _columns.predictions, _columns.is_open)
    statement = select(func.count(), *(func.coalesce(func.sum(one), 0) for one in counted))
    present = _within(project_id, span) & (_columns.state != State.MISSING.value)
    return Tally(*map(int, connection.execute(statement.where(present)).one()))


def first_numbers(
    connection: Connection, project_id: int, span: Span, *, skip: int = 0, limit: int = 1
) -> list[int]:
    statement = select(_columns.number).where(_within(project_id, span)).order_by(_columns.number)
    statement = statement.where(_columns.state != State.MISSING.value)
    return list(connection.execute(statement.offset(skip).limit(limit)).scalars())


def set_unwritten(
    connection: Connection, project_id: int, numbers: Collection[int] | None, since: int | None
) -> None:
    """None stands for all tasks, and for a task that is written."""
    chosen = [] if numbers is None else [_columns.number.in_(numbers)]
    _change(connection, _columns.project_id == project_id, *chosen, unwritten_since=since)


def unwritten(connection: Connection, project_id: int, limit: int) -> list[Unwritten]:
    """The newest first, so that today's work never waits behind a large project's past."""
    statement = select(*(_columns[name] for name in Unwritten._fields))
    statement = statement.where(_columns.project_id == project_id, _IS_UNWRITTEN)
    rows = connection.execute(statement.order_by(_columns.unwritten_since.desc()).limit(limit))
    return list(map(Unwritten._make, rows))


def sizes(connection: Connection, project_id: int) -> tuple[int, int, int]:
    """All tasks, those to pull and those to write."""
    counts = (func.count(), func.count().filter(_IS_UNSETTLED), func.count().filter(_IS_UNWRITTEN))
    row = connection.execute(select(*counts).where(_columns.project_id == project_id)).one()
    return row[0], row[1], row[2]
