"""A running job's hold on its row."""

from collections.abc import Mapping
from types import TracebackType
from typing import Any, Self

from sqlalchemy import Connection

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.jobs.store import Job
from labelfuse.runtime.database import Database
from labelfuse.runtime.periodic import Periodic

HEARTBEAT_SECONDS = 0.5
LEASE_SECONDS = 30


class LeaseLost(Exception):
    """The job was cancelled, or given to another process."""


class Lease:
    """Writes progress from a thread, so a long step of the job does not look like its death."""

    def __init__(self, database: Database, job: Job) -> None:
        self._database = database
        self._job = job
        self._progress = 0.0
        self._held = True
        self._heartbeat = Periodic("heartbeat", self._renew, every=HEARTBEAT_SECONDS)

    def __enter__(self) -> Self:
        self._heartbeat.start()
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._heartbeat.stop()

    def report(self, progress: float) -> None:
        if not self._held:
            raise LeaseLost
        self._progress = progress

    def _renew(self) -> None:
        with self._database.write_one() as connection:
            self._held = jobs.heartbeat(connection, self._job, round(self._progress, 3))


def succeed(connection: Connection, job: Job, result: Mapping[str, Any]) -> None:
    """Call it in the transaction that stores the job's work, which a lost lease then undoes."""
    if not jobs.succeed(connection, job, result):
        raise LeaseLost
