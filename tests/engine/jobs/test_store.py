"""The rules that keep a job from running twice, or from getting stuck."""

import pytest

from labelfuse.engine.jobs import service as job_service
from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.jobs.service import JobService
from labelfuse.errors import Conflict
from labelfuse.features.deletion.service import DeletionService
from labelfuse.projects.caller import ADMIN
from labelfuse.projects.questions import Questions
from tests.support.storage import new_project


class Recorder:
    def __init__(self):
        self.submitted = []

    def submit(self, job_id, attempt, queue):
        self.submitted.append((job_id, attempt))


@pytest.fixture
def stored_project(database):
    return Questions([new_project(database)])


@pytest.fixture
def queue(database):
    return JobService(database, Recorder())


def claim(database, job, attempt):
    with database.write() as connection:
        return jobs.claim(connection, job.id, attempt)


def test_an_attempt_is_claimed_once_and_a_kind_runs_alone(database, queue, stored_project):
    first, second, other = (queue.start(stored_project, k, {}) for k in ("auto", "auto", "superla"))
    assert claim(database, first, 1).status == "running"
    assert claim(database, first, 1) is None
    assert claim(database, second, 1) is None
    queue.sweep()
    assert (other.id, 1) in queue.runner.submitted
    assert (second.id, 1) not in queue.runner.submitted


def test_a_silent_job_is_retried_and_its_old_process_can_write_nothing(
    database, queue, stored_project, monkeypatch
):
    job = queue.start(stored_project, "auto", {})
    stale = claim(database, job, 1)
    queue.sweep()
    assert queue.find(stored_project, job.id).view()["status"] == "running"

    monkeypatch.setattr(job_service, "LEASE_SECONDS", -1)
    for attempt in (2, 3):
        queue.sweep()
        assert claim(database, job, attempt) is not None
        with database.write() as connection:
            assert not jobs.heartbeat(connection, stale, 0.5)
            assert not jobs.succeed(connection, stale, {})
    queue.sweep()
    failed = queue.find(stored_project, job.id).view()
    assert (failed["status"], "died 3 times" in failed["error"]) == ("failed", True)


def test_attempts_that_got_somewhere_do_not_count(database, queue, stored_project):
    job = queue.start(stored_project, "bert", {})
    for attempt in range(1, 9):
        assert claim(database, job, attempt) is not None
        with database.write() as connection:
            if attempt <= 5:
                jobs.forgive(connection, job.id, attempt)
            jobs.release(connection, job.id, attempt)
    assert queue.find(stored_project, job.id).view()["status"] == "failed"


def test_the_queue_of_a_project_is_bounded(queue, stored_project):
    for _ in range(20):
        queue.start(stored_project, "auto", {})
    with pytest.raises(Conflict, match="at most 20 unfinished jobs"):
        queue.start(stored_project, "auto", {})


def test_the_count_of_finished_jobs_outlives_their_projects(database, queue):
    def counts():
        with database.read() as connection:
            found = jobs.counts(connection)
        return [found.get(("report", status), 0) for status in ("cancelled", "queued")]

    projects = [Questions([new_project(database)]) for _ in range(3)]
    for project in projects:
        queue.cancel(project, queue.start(project, "report", {}).id)
        queue.start(project, "report", {})
    for project in projects[:2]:
        DeletionService(database).delete_project(ADMIN, project)
    assert counts() == [3, 1]
