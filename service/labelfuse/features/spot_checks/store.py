"""Spot checks. Their sampled tasks are in the ledger of draws."""

from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, delete, exists, func, insert, select

from labelfuse.runtime.tables import draws, release_labels, spot_checks, task_statuses, tasks
from labelfuse_models.core.stopping import Status


class Design(msgspec.Struct, frozen=True):
    """All that the findings need to know of the labels as they stood at the draw."""

    classes: list[str]
    known: list[int]
    """By group of the `Coverage`, the labels that were gold, and so were not sampled."""
    label: list[int]
    """By stratum, as are the next three."""
    size: list[int]
    pool: list[int]
    confidence: list[float]
    drawn: int
    had_gold: list[int]
    """The positions of sampled tasks that got gold after their release and before the draw."""
    given: list[Any] = []
    """Each sampled task's label, by its position. Older checks of classes lack these two."""
    known_tags: list[int] = []
    """By class, how often the gold labels name it."""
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


def add(connection: Connection, project_id: int, check: SpotCheck) -> None:
    row = check._asdict() | {"design": msgspec.json.encode(check.design).decode()}
    connection.execute(insert(spot_checks).values(project_id=project_id, **row))


def counts(connection: Connection, project_id: int) -> dict[str, tuple[int, int]]:
    """For each check, how many sampled tasks it has, and how many of them have gold."""
    same = (tasks.c.project_id == project_id) & (tasks.c.task == draws.c.task)
    statement = select(draws.c.spot_check, func.count(draws.c.task), func.count(tasks.c.gold))
    statement = statement.select_from(draws.outerjoin(tasks, same)).where(
        draws.c.project_id == project_id
    )
    rows = connection.execute(statement.group_by(draws.c.spot_check))
    return {check_id: (size, answered) for check_id, size, answered in rows}


def lacks_a_task(connection: Connection, project_id: int, release_id: str) -> bool:
    """Whether the project has a task without gold that a check of this release cannot draw."""
    released, now = release_labels.c, task_statuses.c
    same = (released.project_id == project_id) & (released.task == now.task)
    # This probes the index, where NOT EXISTS may be planned to scan the release for each task.
    method = select(released.method).where(same, released.release == release_id).scalar_subquery()
    is_left_out = func.coalesce(method, "gold") == "gold"
    missed = exists().where(now.project_id == project_id, now.has_gold == 0, is_left_out)
    return bool(connection.execute(select(missed)).scalar())


def remove(connection: Connection, project_id: int, check_id: str) -> None:
    mine = (spot_checks.c.project_id == project_id) & (spot_checks.c.id == check_id)
    connection.execute(delete(spot_checks).where(mine))
