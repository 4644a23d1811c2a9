"""Current annotations, and the history of every change to them.

Most annotations never change, so one gets its entry in the history only when a second follows.
Until then the history is read from the annotation itself, which nearly halves a post's writes.
"""

from collections.abc import Collection, Container, Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, Table, Text, desc, literal_column, select, tuple_, union_all

from labelfuse.runtime import bulk
from labelfuse.runtime.bulk import AnyRow, AnySelect
from labelfuse.runtime.tables import annotation_history, annotations
from labelfuse_models.kinds.stored import Answer

Slot = tuple[str, str]
"""A task and an annotator, who has at most one current answer to it."""


Current = tuple[Answer, int]
"""A slot's answer, and the `recorded_at` of its last history entry."""

Entry = tuple[Slot, int, str, Answer]
"""A history entry: slot, `recorded_at`, action and answer."""

Position = tuple[str, str, int]
"""Where a scan has got to: a slot, and a `recorded_at`."""

FIRST_ENTRY: Position = ("", "", 0)

_SCAN_ROWS = 5_000
_SLOT = ("task", "annotator")
_CURRENT = (*Answer._fields, "recorded_at", "has_history")

_insert_new = bulk.insert(
    annotations, _SLOT + _CURRENT, then="ON CONFLICT DO NOTHING RETURNING task, annotator"
)
_lock = bulk.select(annotations, _SLOT + _CURRENT, by=_SLOT, lock=True)
_replace = bulk.upsert(annotations, _SLOT, _CURRENT)
_append = bulk.insert(annotation_history, (*_SLOT, "recorded_at", "action", *Answer._fields))
_past_answers = bulk.select(annotation_history, _SLOT + Answer._fields, by=_SLOT)


def as_rows(current: Mapping[Slot, Current], with_history: Container[Slot]) -> bulk.Rows:
    """`with_history` names the slots whose entries the caller will append."""
    rows = [(*slot, *one, at, int(slot in with_history)) for slot, (one, at) in current.items()]
    rows.sort()  # no two have the same slot, so it compares no further
    return rows


def insert_new(connection: Connection, new: Mapping[int, bulk.Rows]) -> dict[int, set[Slot]]:
    """Fill each project's slots that are empty, and return them. Call it before any locking.

    In that order, with sorted keys, two writers cannot deadlock: a lock then waits only for rows
    that were committed, and whoever holds those has finished inserting.
    """
    inserted = _insert_new.across(connection, new)
    return {n: {(row[0], row[1]) for row in rows} for n, rows in inserted.items()}


def lock_and_check(
    connection: Connection, project_id: int, slots: Collection[Slot]
) -> tuple[dict[Slot, Current], set[Slot]]:
    """Lock and read the slots that exist. Also return those that have no history yet."""
    rows = _lock(connection, project_id, sorted(slots)).all() if slots else []
    current = {(task, who): (Answer(*answer), at) for task, who, *answer, at, _ in rows}
    return current, {(row[0], row[1]) for row in rows if not row[-1]}


def replace(connection: Connection, project_id: int, rows: bulk.Rows) -> None:
    _replace.write(connection, project_id, rows)


def append_history(connection: Connection, project_id: int, entries: Sequence[Entry]) -> None:
    rows = [(*slot, at, action, *answer) for slot, at, action, answer in entries]
    _append.write(connection, project_id, rows)


def past_answers(
    connection: Connection, project_id: int, slots: Iterable[Slot]
) -> set[tuple[Slot, Answer]]:
    wanted = list(slots)
    rows = _past_answers(connection, project_id, wanted).all() if wanted else []
    return {((task, who), Answer(*answer)) for task, who, *answer in rows}


def history_page(
    connection: Connection,
    project_id: int,
    *,
    task: str | None,
    annotator: str | None,
    after: tuple[int, str, str] | None,
    limit: int,
) -> Sequence[AnyRow]:
    """Entries by (recorded_at, task, annotator). Give a task, an annotator or both."""
    pages = []
    for table, statement in _entries():
        columns = table.c
        order = (columns.recorded_at, columns.task, columns.annotator)
        statement = statement.where(columns.project_id == project_id)
        if task is not None:
            statement = statement.where(columns.task == task)
        if annotator is not None:
            statement = statement.where(columns.annotator == annotator)
        if after is not None:
            statement = statement.where(columns.recorded_at >= after[0], tuple_(*order) > after)
        pages.append(statement.order_by(*order).limit(limit).subquery().select())
    both = union_all(*pages).order_by("recorded_at", *_SLOT).limit(limit)
    return connection.execute(both).all()


def latest_tasks(connection: Connection, project_id: int, annotator: str, limit: int) -> set[str]:
    """The tasks of an annotator's latest entries in the history."""
    pages = (
        statement.with_only_columns(table.c.task, table.c.recorded_at)
        .where(table.c.project_id == project_id, table.c.annotator == annotator)
        .order_by(table.c.recorded_at.desc())
        .limit(limit)
        .subquery()
        .select()
        for table, statement in _entries()
    )
    both = union_all(*pages).order_by(desc("recorded_at")).limit(limit)
    return set(connection.execute(both).scalars())


def tasks_of(connection: Connection, project_id: int, annotators: Collection[str]) -> list[str]:
    """The tasks that any of them has ever answered."""
    theirs = (
        statement.with_only_columns(table.c.task).where(
            table.c.project_id == project_id, table.c.annotator.in_(annotators)
        )
        for table, statement in _entries()
    )
    return sorted({task for one in theirs for task in connection.execute(one).scalars()})


def history_after(connection: Connection, project_id: int, after: Position) -> Sequence[AnyRow]:
    """The next entries of the whole project, by (task, annotator, recorded_at)."""
    pages = (_next_of(*part, project_id, after).subquery().select() for part in _entries())
    both = union_all(*pages).order_by(*_SLOT, "recorded_at").limit(_SCAN_ROWS)
    return connection.execute(both).all()


def current_after(connection: Connection, project_id: int, after: Position) -> Sequence[AnyRow]:
    standing = select(annotations).where(annotations.c.label.is_not(None))
    # An edit moves `recorded_at` on, and must not bring the slot round again.
    return connection.execute(_next_of(annotations, standing, project_id, after[:2])).all()


def _next_of(table: Table, rows: AnySelect, project_id: int, after: tuple[Any, ...]) -> AnySelect:
    key = [table.c[name] for name in (*_SLOT, "recorded_at")][: len(after)]
    rows = rows.where(table.c.project_id == project_id, table.c.task >= after[0])
    return rows.where(tuple_(*key) > after).order_by(*key).limit(_SCAN_ROWS)


def _entries() -> list[tuple[Table, AnySelect]]:
    """The two places where the history is."""
    names = ("project_id", *_SLOT, "recorded_at", *Answer._fields)
    recorded = select(*(annotation_history.c[name] for name in (*names, "action")))
    created = literal_column("'created'", Text).label("action")
    unchanged = select(*(annotations.c[name] for name in names), created)
    # Written out, or neither database would see that the partial index applies.
    unchanged = unchanged.where(annotations.c.has_history == literal_column("0"))
    unchanged = unchanged.where(annotations.c.label.is_not(None))  # not an early retraction
    return [(annotation_history, recorded), (annotations, unchanged)]
