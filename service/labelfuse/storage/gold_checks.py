"""How the live model did on gold that it had not seen, and why that gold was picked."""

from collections.abc import Iterable, Mapping, Sequence

from sqlalchemy import Connection, delete, select

from labelfuse.storage import bulk
from labelfuse.storage.tables import gold_checks, gold_picks
from labelfuse_models.drift import Check

KEPT = 2_000

_append = bulk.insert(gold_checks, ["number", *Check._fields])
_picks = bulk.select(gold_picks, ["task", "is_random"], by=["task"])
# A task that was drawn at random stays so, even if it is also disputed.
_pick = bulk.upsert(gold_picks, ["task"], ["is_random"], then="WHERE excluded.is_random = 1")


def append(connection: Connection, project_id: int, checks: Sequence[Check], last: int) -> None:
    """`last` is the last one's number."""
    if checks:
        rows = [(number, *one) for number, one in enumerate(checks, start=last - len(checks) + 1)]
        _append(connection, project_id, rows)
        old = (gold_checks.c.project_id == project_id) & (gold_checks.c.number <= last - KEPT)
        connection.execute(delete(gold_checks).where(old))


def read(connection: Connection, project_id: int) -> list[Check]:
    """Oldest first."""
    columns = gold_checks.c
    statement = select(*(columns[name] for name in Check._fields)).order_by(columns.number)
    return list(
        map(Check._make, connection.execute(statement.where(columns.project_id == project_id)))
    )


def picks(connection: Connection, project_id: int, tasks: Iterable[str]) -> dict[str, bool]:
    """For those that were suggested to an expert, whether at random."""
    return {task: bool(one) for task, one in _picks(connection, project_id, bulk.singly(tasks))}


def note_picks(connection: Connection, project_id: int, is_random: Mapping[str, bool]) -> None:
    _pick(connection, project_id, [(task, int(one)) for task, one in sorted(is_random.items())])
