"""Gold with how it was picked, who gave it and why. It lives in the `tasks` table."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from labelfuse.runtime import bulk
from labelfuse.runtime.tables import gold_history, tasks
from labelfuse_models.core.data import Picked
from labelfuse_models.kinds.stored import StoredLabel

_columns = tasks.c
_SCAN_ROWS = 10_000


class Gold(NamedTuple):
    gold: StoredLabel | None
    picked: int = Picked.UNSTATED.value
    judged: int | None = None
    """What it counts as, where `picked` does not settle that: a drawn task's gold that came before
    its turn, chosen gold that a random draw has since hit, and unstated gold that release 0.6 or
    earlier judged to be chosen."""
    gold_by: str | None = None
    gold_note: str | None = None

    @property
    def counts_as(self) -> Picked:
        return Picked(self.judged or self.picked or Picked.UNSTATED)


NO_GOLD = Gold(None)

# It changes no row that exists, and still locks those, in the one order that all writers use.
_create = bulk.insert(
    tasks, ["task"], then="ON CONFLICT (project_id, task) DO UPDATE SET picked = 0 WHERE false"
)
_read = bulk.select(tasks, ["task", *Gold._fields], by=["task"])
_lock = bulk.select(tasks, ["task", *Gold._fields], by=["task"], lock=True)
_write = bulk.upsert(tasks, ["task"], Gold._fields)


def of_tasks(connection: Connection, project_id: int, names: Iterable[str]) -> dict[str, Gold]:
    """Only those that have gold."""
    rows = _read(connection, project_id, bulk.singly(names))
    return {row[0]: Gold(*row[1:]) for row in rows if row[1] is not None}


def lock(
    connection: Connection, project_id: int, names: Iterable[str], *, create: bool = False
) -> dict[str, Gold]:
    """Hold the tasks' rows until the transaction ends, in an order that cannot deadlock."""
    keys = bulk.singly(sorted(set(names)))
    if create:
        _create(connection, project_id, keys)
    return {row[0]: Gold(*row[1:]) for row in _lock(connection, project_id, keys).all()}


def write(connection: Connection, project_id: int, gold: Mapping[str, Gold]) -> None:
    """Lock the rows first."""
    if gold:
        _write(connection, project_id, [(task, *one) for task, one in sorted(gold.items())])


def page(connection: Connection, project_id: int, *, after: str) -> dict[str, Gold]:
    statement = select(_columns.task, *(_columns[name] for name in Gold._fields))
    mine = (_columns.project_id == project_id) & _columns.gold.is_not(None)
    statement = statement.where(mine, _columns.task > after).order_by(_columns.task)
    return {row[0]: Gold(*row[1:]) for row in connection.execute(statement.limit(_SCAN_ROWS))}


def of_project(connection: Connection, project_id: int) -> dict[str, Gold]:
    """Without the names and notes."""
    statement = select(_columns.task, _columns.gold, _columns.picked, _columns.judged).where(
        _columns.project_id == project_id, _columns.gold.is_not(None)
    )
    return {row[0]: Gold(*row[1:]) for row in connection.execute(statement)}


def forget_author(connection: Connection, project_id: int, author: str) -> int:
    """Return how many rows named them."""
    return sum(
        connection.execute(
            update(table)
            .where(table.c.project_id == project_id, table.c[f"{prefix}gold_by"] == author)
            .values({f"{prefix}gold_by": None, f"{prefix}gold_note": None})
        ).rowcount
        for table, prefix in ((tasks, ""), (gold_history, ""), (gold_history, "previous_"))
    )


def stated_picks(gold: Mapping[str, Gold]) -> dict[str, int]:
    return {task: one.counts_as.value for task, one in gold.items() if one.counts_as}


def labels_of(gold: Mapping[str, Gold]) -> dict[str, StoredLabel | None]:
    return {task: one.gold for task, one in gold.items()}
