import pytest

from labelfuse.engine.queues import outbox
from labelfuse.engine.queues.draining import drain, in_groups
from labelfuse.engine.queues.task_queue import Backlog
from labelfuse.projects.store import ProjectGone
from tests.support.storage import new_project


def test_a_deleted_project_does_not_keep_the_others_from_their_round():
    seen = []

    def run_round(project_ids):
        if 1 in project_ids:
            raise ProjectGone
        seen.extend(project_ids)
        return 2 in project_ids

    assert drain([[1], [2], [3]], run_round) is True
    assert drain([[1, 3]], run_round) is False
    assert seen == [2, 3, 3]


def test_a_round_takes_whole_entries_of_one_project_oldest_first(database):
    ours, theirs = new_project(database).id, new_project(database).id
    with database.write() as connection:
        for project_id, tasks in ((ours, "ab"), (theirs, "z"), (ours, "bcd"), (ours, "e")):
            outbox.add(connection, project_id, tasks)
        assert [one[:2] for one in outbox.waiting(connection, ours)] == [(ours, 6)]
        rounds = [outbox.take(connection, [ours], about=3) for _ in range(3)]
        assert rounds == [{ours: list("abcd")}, {ours: ["e"]}, {}]
        assert [outbox.backlog(connection, one) for one in (ours, theirs)] == [0, 1]


def test_a_project_whose_round_fails_holds_up_none_that_shared_it():
    done = []

    def run_round(project_ids):
        if 2 in project_ids:
            raise ValueError("broken")
        done.extend(project_ids)
        return False

    with pytest.raises(ValueError, match="broken"):
        drain(in_groups(Backlog(number, 1, -number, 0) for number in (1, 2, 3)), run_round)
    assert done == [3, 1]
