"""Projects share transactions, queries and threads, and must not notice."""

from concurrent.futures import ThreadPoolExecutor

import psycopg
import pytest

from harness.kinds import SETTINGS, crowd
from harness.project import ProjectClient
from harness.servers import wait_until
from labelfuse.engine.tasks import store as tasks


@pytest.mark.thorough
def test_small_requests_to_many_projects_at_once_end_as_one_batch_each_would(deployment):
    """All projects have the same ids, and each has other answers."""
    http, settings = deployment.client(), [{}] * 3 + list(SETTINGS.values())
    crowds = [crowd(one.get("kind", "rating"), 6, 3, seed) for seed, one in enumerate(settings)]
    for people in crowds[:3]:
        for one in people.annotations:
            one["label"] = "xyz"[one["label"] % 3]
    singly, at_once = ([ProjectClient.create(http, **one) for one in settings] for _ in range(2))
    posts = [
        (project, people.annotations[number])
        for number in range(18)
        for project, people in zip(singly, crowds, strict=True)
        for _retry in range(2)
    ]
    with ThreadPoolExecutor(12) as pool:
        replies = list(pool.map(lambda it: it[0].post("annotations", annotations=[it[1]]), posts))
        assert [sum(one[name] for one in replies) for name in replies[0]] == [108, 0, 108]
        for project, people in zip(at_once, crowds, strict=True):
            project.post("annotations", annotations=people.annotations * 2)
        for ours, theirs in zip(singly, at_once, strict=True):
            assert ours.annotators() == theirs.annotators()
            assert ours.settled()["annotations"] == 18
        asked = [(project, task) for task in crowds[0].truth for project in singly]
        read = list(pool.map(lambda it: it[0].label(it[1]), asked))
    expected = [
        one for row in zip(*(it.all_pages("labels") for it in at_once), strict=True) for one in row
    ]
    assert [one["confidence"] for one in read] == pytest.approx(
        [it["confidence"] for it in expected]
    )
    assert [one["label"] for one in read] == [one["label"] for one in expected]


def test_a_row_that_is_locked_in_one_project_holds_up_no_other(production):
    stuck, free = (ProjectClient.create(production.client()) for _ in range(2))
    item = {"task": "locked", "annotator": "a", "label": "x"}
    stuck.post("annotations", annotations=[item])
    with ThreadPoolExecutor(1) as pool:
        with psycopg.connect(production.settings["database_url"]) as session:
            session.execute("SELECT 1 FROM annotations WHERE task = 'locked' FOR UPDATE")
            edit = pool.submit(stuck.post, "annotations", annotations=[item | {"label": "y"}])
            wait_until(
                lambda: session.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchall()
            )
            assert free.post("annotations", annotations=[item])["created"] == 1
            assert not edit.done()
        assert edit.result()["updated"] == 1


@pytest.mark.thorough
@pytest.mark.parametrize("limit", [100, 101, 250, 251, 300])
def test_a_page_that_is_written_in_parts_is_the_same_page(in_process, limit):
    project = ProjectClient.create(in_process.client(), [f"c{n}" for n in range(500)])
    names = [f"t{n:03}" for n in range(251)]
    project.post("tasks", tasks=[{"task": name, "text": "?"} for name in names])
    page = project.get("labels", limit=limit, method="majority")
    assert [one["task"] for one in page["labels"]] == names[:limit]
    assert bool(page["next_cursor"]) == (limit < 251)
    if page["next_cursor"]:
        following = project.get("labels", limit=1, cursor=page["next_cursor"])["labels"]
        assert following[0]["task"] == names[limit]


@pytest.mark.parametrize("route", ["tasks", "labels"])
def test_a_task_that_vanishes_during_a_listing_neither_fails_nor_ends_it(
    in_process, monkeypatch, route
):
    project, names_page = ProjectClient.create(in_process.client()), tasks.names_page
    project.post("tasks", tasks=[{"task": name, "text": "?"} for name in "acde"])

    def with_one_that_is_gone(*arguments, after, limit):
        found = names_page(*arguments, after=after, limit=limit)
        return sorted([*found, "b"] if after < "b" else found)[:limit]

    monkeypatch.setattr(tasks, "names_page", with_one_that_is_gone)
    assert [one["task"] for one in project.all_pages(route, limit=2)] == list("acde")
