"""Starting, reading and cancelling jobs, and handing the queued ones to a runner."""

import uuid
from collections.abc import Mapping
from typing import Any

from sqlalchemy import Connection

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.jobs.groups import JobGroup, member_id
from labelfuse.engine.jobs.lease import LEASE_SECONDS
from labelfuse.engine.jobs.runner import JobRunner
from labelfuse.engine.jobs.store import Job
from labelfuse.engine.tasks.store import has_any
from labelfuse.errors import Conflict, NotFound
from labelfuse.limits import MAX_UNFINISHED_JOBS
from labelfuse.methods import JobKind, Queue
from labelfuse.projects import store as projects
from labelfuse.projects.questions import Questions
from labelfuse.runtime.database import Database
from labelfuse.runtime.discarded_files import discard_files
from labelfuse.runtime.polling import WhenDue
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
        self.sweeper = WhenDue("job sweep", self.sweep, jobs.UNFINISHED, every=SWEEP_SECONDS)

    def start(self, questions: Questions, kind: str, options: Mapping[str, Any]) -> JobGroup:
        """Start it for each question that has such jobs, apart from those with no answers yet."""
        suited = [one for one in questions.asked if kind in one.question_kind.job_kinds]
        for one in suited or questions.asked:
            one.require_among("kind", kind, one.question_kind.job_kinds)
        group_id, started = uuid.uuid4().hex, []
        with self._database.write() as connection:
            answered = [one for one in suited if has_any(connection, one.id, "label", ever=False)]
            for one in answered or suited:
                projects.by_id(connection, one.id, lock=True)
                if len(jobs.unfinished(connection, one.id)) >= MAX_UNFINISHED_JOBS:
                    raise Conflict(
                        f"a project has at most {MAX_UNFINISHED_JOBS} unfinished jobs; "
                        "wait for one or cancel it"
                    )
                job_id = member_id(group_id, questions, one) if questions.are_several else group_id
                started.append(
                    (
                        one,
                        jobs.add(connection, one.id, kind, options, automatic=False, job_id=job_id),
                    )
                )
        self.sweeper.wake()
        return JobGroup(group_id, started)

    def find(self, questions: Questions, job_id: str) -> JobGroup:
        found = []
        with self._database.read() as connection:
            for one in questions.asked:
                ids = [job_id, *[member_id(job_id, questions, one)] * one.is_one_of_several]
                found += [(one, job) for it in ids if (job := jobs.find(connection, one.id, it))]
        if not found:
            raise NotFound(f"project {questions.whole.name!r} has no job {job_id!r}")
        return JobGroup(job_id, found)

    def newest(self, questions: Questions, limit: int) -> list[JobGroup]:
        with self._database.read() as connection:
            found = [
                (one, job)
                for one in questions.asked
                for job in jobs.newest(connection, one.id, limit)
            ]
        found.sort(key=lambda pair: pair[1].created_at, reverse=True)
        return [JobGroup(pair[1].id, [pair]) for pair in found[:limit]]

    def cancel(self, questions: Questions, job_id: str) -> JobGroup:
        """The job can publish nothing from now on. Its process stops at its next heartbeat."""
        members = self.find(questions, job_id).members
        with self._database.write() as connection:
            for one, job in members:
                jobs.cancel(connection, one.id, job.id)
        group = self.find(questions, job_id)
        if all(job.status != "cancelled" for _, job in group.members):
            raise Conflict(f"job {job_id!r} has already {group.view()['status']}")
        return group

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
