"""The pair that each task of a comparison project holds. The first to name it settles it."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import orjson
from sqlalchemy import Connection, select

from labelfuse.errors import Fault, InvalidInput
from labelfuse.projects.store import Project
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import tasks
from labelfuse_models.kinds.faults import misplaced_fields
from labelfuse_models.kinds.sides import faults_in_sides, stored_pair, why_no_outcome

# It returns the tasks that had no pair, and those that have another.
_claim = bulk.insert(
    tasks,
    ["task", "pair"],
    then="""
        ON CONFLICT (project_id, task) DO UPDATE SET pair = coalesce(tasks.pair, excluded.pair)
        WHERE tasks.pair IS NULL OR tasks.pair <> excluded.pair RETURNING task, pair, gold
    """,
)
_read = bulk.select(tasks, ["task", "pair"], by=["task"])


class Claim(NamedTuple):
    batch: str
    position: int
    task: str
    pair: str


def claims_in(items: Sequence[Any], batch: str, places: Sequence[int] = ()) -> list[Claim]:
    """Give a claim for each item that names its sides, which have been checked.

    `places` are the items' positions, if they are only a part of their batch.
    """
    return [
        Claim(batch, index, one.task, stored_pair(one.left, one.right))
        for index, one in zip(places or range(len(items)), items, strict=True)
        if getattr(one, "left", None) is not None
    ]


def checked_claims(project: Project, items: Sequence[Any], batch: str) -> list[Claim]:
    """Check the sides of items that may leave them out, and give their claims."""
    faults = list(misplaced_fields(items, project.kind, batch))
    if faults := faults or list(faults_in_sides(items, batch, needed=False)):
        raise InvalidInput(faults)
    return claims_in(items, batch)


def claim(connection: Connection, project_id: int, claims: Sequence[Claim]) -> list[str]:
    """Return the tasks that had no pair. Call it before the transaction writes any annotation."""
    if not claims:
        return []
    pairs = {one.task: one.pair for one in reversed(claims)}
    rows = _claim(connection, project_id, sorted(pairs.items())).all()
    pairs |= {task: pair for task, pair, _ in rows}
    gold = {task: orjson.loads(one)[0] for task, _, one in rows if one is not None}
    faults = []
    for batch, index, task, pair in claims:
        if pair != pairs[task]:
            one, other = orjson.loads(pairs[task])
            cause = f"{task!r} compares {one!r} with {other!r}; another pair needs another task"
            faults.append(Fault((batch, index, "task"), cause))
        elif task in gold and (why := why_no_outcome(gold[task], *orjson.loads(pair))):
            faults.append(
                Fault((batch, index, "task"), f"the gold of {task!r} does not fit: {why}")
            )
    if faults:
        raise InvalidInput(faults)
    return [row.task for row in rows]


def copy(connection: Connection, source: Project, new: Project, names: Iterable[str]) -> list[str]:
    """Give a question that has just been added another's pairs, and return their tasks."""
    rows = [(task, pair) for task, pair in _read(connection, source.id, bulk.singly(names)) if pair]
    return list(_claim(connection, new.id, rows).scalars())


def of_tasks(connection: Connection, project_id: int, names: Iterable[str]) -> dict[str, list[str]]:
    rows = _read(connection, project_id, bulk.singly(names))
    return {task: orjson.loads(pair) for task, pair in rows if pair}


def of_project(connection: Connection, project: Project) -> dict[str, str]:
    """Give the pairs as they are stored."""
    if not project.compares:
        return {}
    paired = (tasks.c.project_id == project.id) & tasks.c.pair.is_not(None)
    rows = connection.execute(select(tasks.c.task, tasks.c.pair).where(paired))
    return {row.task: row.pair for row in rows}
