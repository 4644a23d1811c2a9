"""When the service queues its own jobs, and what it keeps of their models."""

import pytest

from labelfuse.engine.annotations.commit import Post, commit
from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.training import schedule
from labelfuse.projects import activity
from labelfuse.projects.activity import Activity
from labelfuse_models.kinds.stored import Answer
from tests.support.storage import new_project, update_statistics

NOW = 10**12


@pytest.mark.parametrize(
    ("annotations", "gold", "quiet", "waited", "due"),
    [
        (100, 0, 5, 5, True),
        (100, 0, 4, 59, False),
        (100, 0, 0, 60, True),
        (99, 9, 599, 9999, False),
        (0, 10, 5, 5, True),
        (1, 0, 600, 600, True),
    ],
)
def test_when_a_project_of_1000_annotations_and_100_gold_is_due(
    annotations, gold, quiet, waited, due
):
    project = Activity(1, 1000, 100, annotations, gold, NOW - quiet * 10**6, NOW - waited * 10**6)
    assert schedule.is_due(project, NOW) is due


def test_one_automatic_job_at_a_time_and_none_for_a_resend(database, monkeypatch):
    monkeypatch.setattr(schedule, "QUIET_SECONDS", 0)
    project = new_project(database, auto_retrain=True)

    def post_and_sweep(label):
        with database.write() as connection:
            commit(
                connection, [Post(project.id, [((str(n), "a"), Answer(label)) for n in range(30)])]
            )
        update_statistics(database)
        schedule.queue_due_jobs(database)
        with database.read() as connection:
            return jobs.unfinished(connection, project.id)

    (first,) = post_and_sweep(0)
    assert post_and_sweep(1) == [first]
    with database.write() as connection:
        (waiting,) = activity.awaiting_training(connection, project.id)
        assert (waiting.annotations, waiting.changed_annotations) == (30, 30)
        jobs.cancel(connection, project.id, first.id)
    (second,) = post_and_sweep(1)
    with database.write() as connection:
        jobs.cancel(connection, project.id, second.id)
    assert post_and_sweep(1) == []
