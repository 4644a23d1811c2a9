"""Job rows. Every change of state is a compare-and-set, so a stale process changes nothing."""

import uuid
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    and_,
    delete,
    func,
    insert,
    literal_column,
    select,
    text,
    update,
)
from sqlalchemy.exc import IntegrityError

from labelfuse.runtime.bulk import POSTGRES
from labelfuse.runtime.tables import deleted_jobs, jobs
from labelfuse_models.core import clock

MAX_ATTEMPTS = 3
ESTIMATED_FROM = 0.02

_UNFINISHED = jobs.c.status.in_(["queued", "running"])
_COUNT_DELETED = text("""
    INSERT INTO deleted_jobs (kind, status, n_jobs) VALUES (:kind, :status, :count)
    ON CONFLICT (kind, status) DO UPDATE SET n_jobs = deleted_jobs.n_jobs + excluded.n_jobs
""")


@dataclass(frozen=True)
class Job:
    id: str
    project_id: int
    kind: str
    options: Mapping[str, Any]
    automatic: bool
    """Queued by the service itself."""
    status: str
    progress: float
    error: str | None
    attempt: int
    """How many times it has been claimed."""
    result: Mapping[str, Any] | None
    created_at: int
    started_at: int | None
    heartbeat_at: int | None
    finished_at: int | None
    forgiven_attempts: int = 0
    """Those up to this one got somewhere or were stopped on purpose, and do not count."""

    @property
    def seconds_left(self) -> float | None:
        """At its pace so far. That is unknown at first, and in an attempt that resumes another."""
        if self.status != "running" or self.attempt > 1 or self.progress < ESTIMATED_FROM:
            return None
        spent = (clock.now() - (self.started_at or 0)) / 1e6
        return round(spent * (1 - self.progress) / self.progress, 1)

    def destination(self, attempt: int) -> str:
        """Where in the model store that attempt puts what it publishes."""
        return f"project-{self.project_id}/{self.id}-{attempt}"

    def folders(self) -> list[str]:
        """All that it may have written to, its checkpoints' first."""
        attempts = map(self.destination, range(1, self.attempt + 1))
        return [f"project-{self.project_id}/unfinished/{self.id}", *attempts]


def _database_now(connection: Connection) -> ColumnElement[int]:
    """Leases use one clock, whatever those of the machines say."""
    if connection.dialect.name == POSTGRES:
        return literal_column("CAST(extract(epoch FROM clock_timestamp()) * 1e6 AS bigint)")
    return literal_column("CAST((julianday('now') - 2440587.5) * 86400e6 AS integer)")


def _select(connection: Connection, *conditions: ColumnElement[bool]) -> list[Job]:
    statement = select(jobs).where(*conditions).order_by(jobs.c.created_at, jobs.c.id)
    return [Job(**row._mapping) for row in connection.execute(statement)]


def _update(connection: Connection, condition: ColumnElement[bool], **values: Any) -> Job | None:
    row = connection.execute(update(jobs).where(condition).values(values).returning(jobs)).first()
    return None if row is None else Job(**row._mapping)


def _at(job_id: str, status: str, attempt: int) -> ColumnElement[bool]:
    return and_(jobs.c.id == job_id, jobs.c.status == status, jobs.c.attempt == attempt)


def add(
    connection: Connection,
    project_id: int,
    kind: str,
    options: Mapping[str, Any],
    *,
    automatic: bool,
    job_id: str | None = None,
) -> Job:
    statement = insert(jobs).values(
        id=job_id or uuid.uuid4().hex,
        project_id=project_id,
        kind=kind,
        options=options,
        automatic=automatic,
        status="queued",
        progress=0,
        attempt=0,
        created_at=clock.now(),
    )
    return Job(**connection.execute(statement.returning(jobs)).one()._mapping)


def find(connection: Connection, project_id: int, job_id: str) -> Job | None:
    found = _select(connection, jobs.c.project_id == project_id, jobs.c.id == job_id)
    return found[0] if found else None


def newest(connection: Connection, project_id: int, limit: int) -> list[Job]:
    statement = select(jobs).where(jobs.c.project_id == project_id)
    return [
        Job(**row._mapping)
        for row in connection.execute(statement.order_by(jobs.c.created_at.desc()).limit(limit))
    ]


def last_of_kind(connection: Connection, project_id: int, kind: str) -> Job | None:
    statement = select(jobs).where(jobs.c.project_id == project_id, jobs.c.kind == kind)
    row = connection.execute(statement.order_by(jobs.c.created_at.desc()).limit(1)).first()
    return None if row is None else Job(**row._mapping)


UNFINISHED = select(jobs.c.id).where(_UNFINISHED)


def unfinished(connection: Connection, project_id: int | None = None) -> list[Job]:
    """Oldest first."""
    of_project = [] if project_id is None else [jobs.c.project_id == project_id]
    return _select(connection, _UNFINISHED, *of_project)


def queued_among(connection: Connection, project_ids: Iterable[int], kind: str) -> Job | None:
    wanted = set(project_ids)
    queued = _select(connection, jobs.c.status == "queued", jobs.c.kind == kind)
    return next((job for job in queued if job.project_id in wanted), None)


def hold_unfinished(connection: Connection, project_id: int) -> None:
    """None of them can start or end before this transaction does."""
    mine = select(jobs.c.id).where(jobs.c.project_id == project_id, _UNFINISHED)
    connection.execute(mine.order_by(jobs.c.id).with_for_update()).all()


def counts(connection: Connection) -> dict[tuple[str, str], int]:
    """How many there are of each kind and status, with those that ended in deleted projects."""
    groups = (jobs.c.kind, jobs.c.status)
    present = select(*groups, func.count()).group_by(*groups)
    totals: Counter[tuple[str, str]] = Counter()
    # One statement, so that a deletion is seen whole or not at all.
    for kind, status, count in connection.execute(present.union_all(select(deleted_jobs))):
        totals[kind, status] += count
    return totals


def remove_all(connection: Connection, project_id: int) -> None:
    """Delete a project's jobs. Those that had ended stay in `counts`."""
    mine = delete(jobs).where(jobs.c.project_id == project_id)
    gone = connection.execute(mine.returning(jobs.c.kind, jobs.c.status, jobs.c.finished_at))
    ended = Counter((kind, status) for kind, status, finished_at in gone if finished_at)
    for (kind, status), count in sorted(ended.items()):  # in order, so no two deadlock
        connection.execute(_COUNT_DELETED, {"kind": kind, "status": status, "count": count})


def silent_for(connection: Connection, seconds: float) -> list[Job]:
    deadline = _database_now(connection) - int(seconds * 1e6)
    return _select(connection, jobs.c.status == "running", jobs.c.heartbeat_at < deadline)


def claim(connection: Connection, job_id: str, attempt: int) -> Job | None:
    """Start this attempt, unless it was taken or cancelled, or another of its kind is running."""
    try:
        return _update(
            connection,
            _at(job_id, "queued", attempt - 1),
            status="running",
            attempt=attempt,
            started_at=clock.now(),
            heartbeat_at=_database_now(connection),
        )
    except IntegrityError:
        return None


def heartbeat(connection: Connection, job: Job, progress: float) -> bool:
    """Renew the lease. False means that this attempt no longer owns the job."""
    mine = _at(job.id, "running", job.attempt)
    now = _database_now(connection)
    return _update(connection, mine, progress=progress, heartbeat_at=now) is not None


def succeed(connection: Connection, job: Job, result: Mapping[str, Any]) -> bool:
    values = {"status": "succeeded", "progress": 1, "result": result, "finished_at": clock.now()}
    return _update(connection, _at(job.id, "running", job.attempt), **values) is not None


def fail(connection: Connection, job_id: str, attempt: int, error: str) -> None:
    mine = _at(job_id, "running", attempt)
    _update(connection, mine, status="failed", error=error, finished_at=clock.now())


def release(connection: Connection, job_id: str, attempt: int) -> None:
    """Queue a job again after its process died, while it has attempts left."""
    has_more = and_(
        _at(job_id, "running", attempt), jobs.c.forgiven_attempts > attempt - MAX_ATTEMPTS
    )
    if _update(connection, has_more, status="queued", progress=0) is None:
        error = f"its process died {MAX_ATTEMPTS} times; check whether it runs out of memory"
        fail(connection, job_id, attempt, error)


def forgive(connection: Connection, job_id: str, attempt: int) -> bool:
    """Do not hold this attempt against the job. False means that it no longer owns the job."""
    mine = _at(job_id, "running", attempt)
    return _update(connection, mine, forgiven_attempts=attempt) is not None


def cancel(connection: Connection, project_id: int, job_id: str) -> None:
    condition = and_(jobs.c.project_id == project_id, jobs.c.id == job_id, _UNFINISHED)
    _update(connection, condition, status="cancelled", finished_at=clock.now())
