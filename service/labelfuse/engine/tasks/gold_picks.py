"""The tasks that the product has put before an expert, and whether it drew them at random."""

import hashlib
from collections.abc import Collection, Iterable
from contextlib import suppress
from typing import NamedTuple

from sqlalchemy import Connection, select

from labelfuse.engine.tasks.store import existing
from labelfuse.errors import Unavailable
from labelfuse.runtime import bulk, locks
from labelfuse.runtime.database import Database
from labelfuse.runtime.tables import gold_picks, tasks
from labelfuse_models.core import clock


class Pick(NamedTuple):
    is_random: int
    """In a random batch. A spot check's tasks are not, since doubtful ones are drawn more often."""
    drawn_at: int
    """The same for all the tasks of one random batch."""
    is_listed: int
    """Shown to someone as a dispute or a doubt."""


_picked = gold_picks.c
_picks = bulk.select(gold_picks, ["task", *Pick._fields], by=["task"])
_draw = bulk.upsert(
    gold_picks, ["task"], ["is_random", "drawn_at"], then="WHERE gold_picks.is_random = 0"
)
_sample = bulk.insert(gold_picks, ["task", "is_random"], then="ON CONFLICT DO NOTHING")
_list = bulk.insert(
    gold_picks,
    ["task", "is_random", "is_listed"],
    then="ON CONFLICT (project_id, task) DO UPDATE SET is_listed = 1",
)


def in_order_to_label(names: Iterable[str]) -> list[str]:
    """Not by name, so that the part that has been labelled is a random sample too."""
    return sorted(names, key=lambda task: hashlib.sha256(task.encode()).digest())


def drawn_without_gold(connection: Connection, project_id: int) -> list[str]:
    same = (tasks.c.project_id == _picked.project_id) & (tasks.c.task == _picked.task)
    statement = (
        select(_picked.task)
        .select_from(gold_picks.outerjoin(tasks, same))
        .where(_picked.project_id == project_id, _picked.is_random == 1, tasks.c.gold.is_(None))
    )
    return in_order_to_label(connection.execute(statement).scalars())


def picks(connection: Connection, project_id: int, names: Iterable[str]) -> dict[str, Pick]:
    return {row[0]: Pick(*row[1:]) for row in _picks(connection, project_id, bulk.singly(names))}


def of_batches(
    connection: Connection, project_id: int, drawn_at: Collection[int]
) -> dict[str, Pick]:
    statement = select(_picked.task, *(_picked[name] for name in Pick._fields)).where(
        _picked.project_id == project_id, _picked.is_random == 1, _picked.drawn_at.in_(drawn_at)
    )
    return {row[0]: Pick(*row[1:]) for row in connection.execute(statement)} if drawn_at else {}


def note_batch(connection: Connection, project_id: int, names: Iterable[str]) -> None:
    now = clock.now()
    _draw(connection, project_id, [(one, 1, now) for one in _kept(connection, project_id, names)])


def note_spot_check(connection: Connection, project_id: int, names: Iterable[str]) -> None:
    _sample(connection, project_id, [(one, 0) for one in _kept(connection, project_id, names)])


def note_list(connection: Connection, project_id: int, names: Iterable[str]) -> None:
    _list(connection, project_id, [(one, 0, 1) for one in _kept(connection, project_id, names)])


def note_as_listed(database: Database, project_id: int, disputed: Iterable[str]) -> None:
    """Gold that follows for these tasks is chosen."""
    disputed = list(disputed)
    with database.read() as connection:
        known = picks(connection, project_id, disputed)
    if new := {task for task in disputed if task not in known or not known[task].is_listed}:
        with suppress(Unavailable), database.write() as connection:
            note_list(connection, project_id, new)


def _kept(connection: Connection, project_id: int, names: Iterable[str]) -> list[str]:
    """Those that have not been deleted, and cannot be until the transaction ends."""
    locks.share(connection, locks.Lock.REMOVAL, project_id)
    return sorted(existing(connection, project_id, list(set(names))))
