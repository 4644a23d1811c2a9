"""Starting, reading and cancelling jobs, and handing the queued ones to a runner."""

from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.jobs.lease import LEASE_SECONDS
from labelfuse.engine.jobs.runner import JobRunner
from labelfuse.engine.jobs.store import Job
from labelfuse.errors import Conflict, NotFound
from labelfuse.limits import MAX_UNFINISHED_JOBS
from labelfuse.methods import JobKind, Queue
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse.runtime.discarded_files import discard_files
from labelfuse.runtime.periodic import Periodic
from labelfuse_models.core import clock

SWEEP_SECONDS = 0.5
# Each is looked for in its queue at every sweep, and a thousand would slow the API.
MOST_SUBMITTED = 64
JOB_STOP_SECONDS = 120


class JobService:
    """A request only writes the row. The sweep submits it, and resubmits what a runner lost."""

    def __init__(
        self, database: Database, runner: JobRunner, *, lease_seconds: float | None = None
    ) -> None:
        self._lease_seconds = lease_seconds
        self._database = database
        self.runner = runner
        self.sweeper = Periodic("job sweep", self.sweep, every=SWEEP_SECONDS)

    def start(self, project: Project, kind: str, options: Mapping[str, Any]) -> Job:
        project.require_among("kind", kind, project.question_kind.job_kinds)
        with self._database.write() as connection:
            projects.by_id(connection, project.id, lock=True)
            if len(jobs.unfinished(connection, project.id)) >= MAX_UNFINISHED_JOBS:
                raise Conflict(
                    f"a project has at most {MAX_UNFINISHED_JOBS} unfinished jobs; "
                    "wait for one or cancel it"
                )
            job = jobs.add(connection, project.id, kind, options, automatic=False)
        self.sweeper.wake()
        return job

    def find(self, project: Project, job_id: str) -> Job:
        with self._database.read() as connection:
            job = jobs.find(connection, project.id, job_id)
        if job is None:
            raise NotFound(f"project {project.name!r} has no job {job_id!r}")
        return job

    def newest(self, project: Project, limit: int) -> list[Job]:
        with self._database.read() as connection:
            return jobs.newest(connection, project.id, limit)

    def cancel(self, project: Project, job_id: str) -> Job:
        """The job can publish nothing from now on. Its process stops at its next heartbeat."""
        with self._database.write() as connection:
            jobs.cancel(connection, project.id, job_id)
        job = self.find(project, job_id)
        if job.status != "cancelled":
            raise Conflict(f"job {job_id!r} has already {job.status}")
        return job

    def sweep(self) -> None:
        with self._database.read() as connection:
            unfinished = jobs.unfinished(connection)
            lease = self._lease_seconds or LEASE_SECONDS
            dead = jobs.silent_for(connection, lease) if unfinished else []
        for job in dead:
            with self._database.write() as connection:
                jobs.release(connection, job.id, job.attempt)
        # A project runs one job of a kind at a time, oldest first.
        taken = {(job.project_id, job.kind) for job in unfinished if job.status == "running"}
        room = dict.fromkeys(Queue, MOST_SUBMITTED)
        for job in unfinished:
            queue = Queue.of_job(job.kind)
            if room[queue] and (job.project_id, job.kind) not in taken:
                taken.add((job.project_id, job.kind))
                room[queue] -= 1
                self.runner.submit(job.id, job.attempt + 1, queue)


def discard_working_files(connection: Connection, job: Job) -> None:
    if job.kind == JobKind.BERT:
        due_at = clock.now() + JOB_STOP_SECONDS * 10**6
        discard_files(connection, job.folders(), due_at=due_at)
