"""Current annotations, and the history of every change to them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select, tuple_

from labelfuse.storage import bulk
from labelfuse.storage.bulk import AnyRow
from labelfuse.storage.tables import annotation_history, annotations

Slot = tuple[str, str]
"""A task and an annotator, who has at most one current answer to it."""


class Answer(NamedTuple):
    label: int | None
    """None for a retraction."""
    confidence: float | None = None
    second_choice: int | None = None
    annotated_at: int | None = None
    seconds: float | None = None


Current = tuple[Answer, int]
"""A slot's answer, and the `recorded_at` of its last history entry."""

Entry = tuple[Slot, int, str, Answer]
"""A history entry: slot, `recorded_at`, action and answer."""

_SLOT = ("task", "annotator")
_CURRENT = (*Answer._fields, "recorded_at")

_insert_new = bulk.insert(
    annotations, _SLOT + _CURRENT, then="ON CONFLICT DO NOTHING RETURNING task, annotator"
)
_lock = bulk.select(annotations, _SLOT + _CURRENT, by=_SLOT, lock=True)
_replace = bulk.upsert(annotations, _SLOT, _CURRENT)
_append = bulk.insert(annotation_history, (*_SLOT, "recorded_at", "action", *Answer._fields))
_past_answers = bulk.select(annotation_history, _SLOT + Answer._fields, by=_SLOT)


def _rows(current: Mapping[Slot, Current]) -> bulk.Rows:
    return [(*slot, *answer, at) for slot, (answer, at) in sorted(current.items())]


def insert_new(connection: Connection, project_id: int, new: Mapping[Slot, Current]) -> set[Slot]:
    """Fill the slots that are empty, and return them. Call it before `lock`, never after.

    In that order, with sorted keys, two writers cannot deadlock: `lock` then waits only for rows
    that were committed, and whoever holds those has finished inserting.
    """
    if not new:
        return set()
    inserted = _insert_new(connection, project_id, _rows(new)).all()
    return set(new) if len(inserted) == len(new) else {(row[0], row[1]) for row in inserted}


def lock(connection: Connection, project_id: int, slots: Collection[Slot]) -> dict[Slot, Current]:
    """Read the slots that exist, and hold them until the transaction ends."""
    if not slots:
        return {}
    rows = _lock(connection, project_id, sorted(slots)).all()
    return {(task, who): (Answer(*answer), at) for task, who, *answer, at in rows}


def replace(connection: Connection, project_id: int, changed: Mapping[Slot, Current]) -> None:
    if changed:
        _replace(connection, project_id, _rows(changed))


def append_history(connection: Connection, project_id: int, entries: Sequence[Entry]) -> None:
    if entries:
        rows = [(*slot, at, action, *answer) for slot, at, action, answer in entries]
        _append(connection, project_id, rows)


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
    columns = annotation_history.c
    order = (columns.recorded_at, columns.task, columns.annotator)
    statement = select(annotation_history).where(columns.project_id == project_id)
    if task is not None:
        statement = statement.where(columns.task == task)
    if annotator is not None:
        statement = statement.where(columns.annotator == annotator)
    if after is not None:
        statement = statement.where(columns.recorded_at >= after[0], tuple_(*order) > after)
    return connection.execute(statement.order_by(*order).limit(limit)).all()
