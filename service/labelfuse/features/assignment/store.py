"""Which tasks are out with whom. A lease ends when it expires or its task is answered."""

from collections.abc import Iterable, Sequence
from itertools import compress
from typing import NamedTuple

from sqlalchemy import Connection, func, select, text

from labelfuse.engine.progress.revising import GOLD_PRIORITIES
from labelfuse.projects.store import Project
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import annotations, leases, queue_places, task_statuses

SKIPPED = 0
"""As `expires_at`, it marks a task that the annotator is never offered again."""


class Lease(NamedTuple):
    task: str
    expires_at: int
    is_gold: int
    """Or a recheck. Either is wanted although its task is done."""


class Candidate(NamedTuple):
    task: str
    priority: int
    annotations: int
    is_theirs: int
    """Whether the annotator has answered it, skipped it or holds it."""
    out: int
    """How many others hold it. Gold can go to any number, and so says 0."""


def _answered(task: str, annotator: str) -> str:
    # A plain EXISTS may be planned as a hash of all the annotator's work.
    return f"""(
        SELECT count(*) FROM annotations AS given
        WHERE given.project_id = :project_id
        AND given.task = {task} AND given.annotator = {annotator}
    )"""


_ANSWERED = _answered("leases.task", "leases.annotator")
_end = text(f"""
    DELETE FROM leases WHERE project_id = :project_id AND annotator = :annotator
    AND expires_at <> {SKIPPED} AND (expires_at <= :now OR {_ANSWERED} > 0)
""")
_OPEN = f"""
    SELECT count(*) FROM leases
    WHERE project_id = :project_id AND expires_at > :now AND {_ANSWERED} = 0
"""
_count_open = text(_OPEN)
_count_open_optional = text(f"""
    {_OPEN} AND (
        SELECT count(*) FROM annotations AS given
        WHERE given.project_id = :first_id AND given.recorded_at > leases.expires_at - :length
        AND given.task = leases.task AND given.annotator = leases.annotator
    ) = 0
""")
_answers = bulk.select(annotations, ["task"], by=["task", "annotator"])
_CANDIDATE = f"""
    found.task, found.priority, found.annotations,
    {_answered("found.task", ":annotator")} + (
        SELECT count(*) FROM leases
        WHERE project_id = :project_id AND annotator = :annotator AND task = found.task
    ),
    CASE WHEN found.priority BETWEEN {GOLD_PRIORITIES.start} AND -1 THEN 0 ELSE (
        SELECT count(*) FROM leases
        WHERE project_id = :project_id AND task = found.task AND expires_at > :now
        AND {_ANSWERED} = 0
    ) END
"""
_candidates = text(f"""
    SELECT {_CANDIDATE} FROM (
        SELECT task, priority, annotations FROM task_statuses
        WHERE project_id = :project_id AND priority < :below AND priority > :above
        ORDER BY priority DESC LIMIT :size
    ) AS found ORDER BY found.priority DESC
""")
_open_among = bulk.BulkStatement(
    {
        dialect: f"""
            SELECT {_CANDIDATE} FROM {bulk.matching(dialect, task_statuses, ["task"])}
            WHERE found.priority + 0 > 0 ORDER BY found.priority + 0 DESC
        """  # the sums keep the planner off the priority's index
        for dialect in (bulk.POSTGRES, bulk.SQLITE)
    }
)
_write = bulk.upsert(leases, ["annotator", "task"], ["expires_at", "is_gold"])
_set_place = bulk.upsert(queue_places, ["annotator"], ["priority"])


def held(connection: Connection, project_id: int, annotator: str, now: int) -> list[Lease]:
    """It clears away those that have ended."""
    connection.execute(_end, {"project_id": project_id, "annotator": annotator, "now": now})
    columns = leases.c
    statement = select(*(columns[name] for name in Lease._fields)).where(
        columns.project_id == project_id, columns.annotator == annotator, columns.expires_at > now
    )
    return list(map(Lease._make, connection.execute(statement.order_by(columns.expires_at))))


def count_open(connection: Connection, project: Project, first_id: int, now: int) -> int:
    """Count the leases that may still bring an annotation.

    An optional answer comes no later than that to the first question, so the latter ends its lease.
    """
    values = {"project_id": project.id, "now": now, "length": project.lease_seconds * 10**6}
    statement = _count_open_optional if project.optional else _count_open
    count: int = connection.execute(statement, values | {"first_id": first_id}).scalar_one()
    return count


def answered(
    connection: Connection, project_id: int, annotator: str, tasks: Iterable[str]
) -> set[str]:
    rows = [(task, annotator) for task in tasks]
    return set(_answers(connection, project_id, rows).scalars())


def count_spent(connection: Connection, project: Project) -> int:
    """Count people's annotations themselves, since the project's totals lag."""
    mine = (annotations.c.project_id == project.id) & annotations.c.label.is_not(None)
    by_annotator = select(annotations.c.annotator, func.count()).where(mine).group_by("annotator")
    work = dict(connection.execute(by_annotator).all())
    return sum(compress(work.values(), ~project.assumptions.are_machines(list(work))))


def candidates(
    connection: Connection, project_id: int, annotator: str, now: int, span: range, size: int
) -> list[Candidate]:
    """The first so many tasks whose priority is in the span, from its high end."""
    values = {"project_id": project_id, "annotator": annotator, "now": now, "size": size}
    rows = connection.execute(_candidates, values | {"below": span.stop, "above": span.start - 1})
    return list(map(Candidate._make, rows))


def open_among(
    connection: Connection, project_id: int, annotator: str, now: int, tasks: Iterable[str]
) -> list[Candidate]:
    rows = _open_among(connection, project_id, bulk.singly(tasks), annotator=annotator, now=now)
    return list(map(Candidate._make, rows))


def grant(connection: Connection, project_id: int, annotator: str, new: Sequence[Lease]) -> None:
    if new:
        _write(connection, project_id, [(annotator, *one) for one in new])


def skip(connection: Connection, project_id: int, annotator: str, tasks: Iterable[str]) -> None:
    grant(connection, project_id, annotator, [Lease(task, SKIPPED, 0) for task in set(tasks)])


def place(connection: Connection, project_id: int, annotator: str) -> int | None:
    """The priority at which the last deep search for this annotator left off."""
    mine = (queue_places.c.project_id == project_id) & (queue_places.c.annotator == annotator)
    return connection.execute(select(queue_places.c.priority).where(mine)).scalar()


def set_place(
    connection: Connection, project_id: int, annotator: str, priority: int | None
) -> None:
    _set_place(connection, project_id, [(annotator, priority)])
