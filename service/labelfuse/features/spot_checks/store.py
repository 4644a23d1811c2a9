"""Spot checks and their sampled tasks. The expert's answers are those tasks' gold."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select

from labelfuse.runtime import bulk
from labelfuse.runtime.tables import gold_picks, spot_check_tasks, spot_checks, tasks
from labelfuse_models.core.stopping import Status


class Design(msgspec.Struct, frozen=True):
    """All that the findings need to know of the labels as they stood at the draw."""

    classes: list[str]
    known: list[int]
    """By class, the tasks whose label was gold. They are right, and were not sampled."""
    label: list[int]
    """By stratum, as are the next three."""
    size: list[int]
    pool: list[int]
    confidence: list[float]
    drawn: int
    had_gold: list[int]
    """The positions of sampled tasks that got gold after their release and before the draw."""
    given: list[Any] = []
    """Where labels are not classes, each sampled task's label, by its position."""
    known_tags: list[int] = []
    """By tag, the gold labels that have it."""
    tolerance: float | None = None
    merged_classes: dict[str, str] = {}
    """What older names meant when the labels were made."""

    @property
    def population(self) -> int:
        return sum(self.size) + sum(self.known)


class SpotCheck(NamedTuple):
    id: str
    created_at: int
    release: str | None
    release_id: str | None
    """A name may be used again once its release has been deleted, and an id never is."""
    status: Status | None
    design: Design


class Sampled(NamedTuple):
    position: int
    task: str
    stratum: int
    gold: int | str | None
    is_listed: int | None
    """Whether it has been shown to someone as a dispute or a doubt."""


_append = bulk.insert(spot_check_tasks, ["spot_check", "position", "task", "stratum"])
_sampled = spot_check_tasks.c
_with_gold = spot_check_tasks.outerjoin(
    tasks, (tasks.c.project_id == _sampled.project_id) & (tasks.c.task == _sampled.task)
)


def _tasks_of(project_id: int, check_id: str) -> ColumnElement[bool]:
    return (_sampled.project_id == project_id) & (_sampled.spot_check == check_id)


def add(
    connection: Connection, project_id: int, check: SpotCheck, sample: Sequence[tuple[str, int]]
) -> None:
    """`sample` has each task with its stratum, in the order to label them."""
    row = check._asdict() | {"design": msgspec.json.encode(check.design).decode()}
    connection.execute(insert(spot_checks).values(project_id=project_id, **row))
    _append(connection, project_id, [(check.id, place, *one) for place, one in enumerate(sample)])


def of_project(
    connection: Connection, project_id: int, check_id: str | None = None
) -> list[SpotCheck]:
    """Newest first."""
    statement = select(*(spot_checks.c[field] for field in SpotCheck._fields))
    statement = statement.where(spot_checks.c.project_id == project_id)
    if check_id is not None:
        statement = statement.where(spot_checks.c.id == check_id)
    return [
        SpotCheck._make([*row[:-1], msgspec.json.decode(row.design, type=Design)])
        for row in connection.execute(statement.order_by(spot_checks.c.created_at.desc()))
    ]


def sample(connection: Connection, project_id: int, check_id: str) -> list[Sampled]:
    """In the order to label them. A task that was deleted is left out."""
    same = (gold_picks.c.project_id == project_id) & (gold_picks.c.task == _sampled.task)
    is_listed = select(gold_picks.c.is_listed).where(same).scalar_subquery()
    statement = select(_sampled.position, _sampled.task, _sampled.stratum, tasks.c.gold, is_listed)
    statement = statement.select_from(_with_gold).where(_tasks_of(project_id, check_id))
    return list(map(Sampled._make, connection.execute(statement.order_by(_sampled.position))))


def counts(connection: Connection, project_id: int) -> dict[str, tuple[int, int]]:
    """For each check, how many sampled tasks it has, and how many of them have gold."""
    statement = select(_sampled.spot_check, func.count(), func.count(tasks.c.gold))
    statement = statement.select_from(_with_gold).where(_sampled.project_id == project_id)
    rows = connection.execute(statement.group_by(_sampled.spot_check))
    return {check_id: (size, answered) for check_id, size, answered in rows}


def remove(connection: Connection, project_id: int, check_id: str) -> None:
    connection.execute(delete(spot_check_tasks).where(_tasks_of(project_id, check_id)))
    mine = (spot_checks.c.project_id == project_id) & (spot_checks.c.id == check_id)
    connection.execute(delete(spot_checks).where(mine))
