"""Statuses, the lists by status, and the feed."""

import random
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.project import ProjectClient
from harness.servers import wait_until
from labelfuse.engine.campaign import assessment
from labelfuse.engine.progress import status_updater
from labelfuse.engine.progress import totals as progress
from labelfuse.engine.queues import status_queue
from labelfuse.projects import store as projects
from labelfuse.projects.store import ProjectGone
from labelfuse_models.core import clock
from tests.support import crowds
from tests.support.crowds import rows
from tests.support.storage import new_project


def listed(project, status):
    by_route = [project.all_pages(route, status=status, limit=1) for route in ("labels", "tasks")]
    labels, tasks = ([one["task"] for one in page] for page in by_route)
    assert labels == tasks
    return tasks


@pytest.mark.thorough
def test_tied_disputes_are_in_one_order_whenever_they_were_stored(http):
    project = ProjectClient.create(http, "xy")
    for task in "badc":
        project.post("annotations", annotations=rows(f"{task}:{task}1=x,{task}2=y"))
        project.settled()
    assert [one["task"] for one in project.get("disputes")["labels"]] == list("dcba")
    project.post("annotations", annotations=rows("lone:e1=x"))
    project.settled()
    first = project.get("disputes", limit=3)
    last = project.get("disputes", limit=3, cursor=first["next_cursor"])
    assert [one["task"] for one in first["labels"] + last["labels"]] == list("dcba")
    assert (first["total"], first["undisputed"], last["next_cursor"]) == (4, 1, None)


@pytest.mark.thorough
def test_the_rule_and_the_lists_follow_the_settings(http):
    project = ProjectClient.create(
        http, "xy", target_confidence=0.6, min_annotations=2, max_annotations=4
    )
    project.post(
        "annotations", annotations=rows("one:a=x agreed:a=x,b=x,c=x split:e=x,f=y,g=x,h=y")
    )
    project.post("tasks", tasks=[{"task": "new", "text": "words"}])
    project.post("gold", gold=[{"task": "known", "label": "x"}])
    assert [project.label(one)["status"] for one in ("one", "agreed", "split")] == [
        "needs_annotations",
        "done",
        "needs_expert",
    ]
    totals = project.settled()
    assert totals["statuses"] == {"done": 2, "needs_annotations": 2, "needs_expert": 1}
    assert (totals["annotations"], totals["annotations_saved"], totals["gold_tasks"]) == (8, 1, 1)
    assert "nothing has checked the probabilities" in totals["warnings"][0]
    assert listed(project, "done") == ["agreed", "known"]
    assert listed(project, "needs_annotations") == ["new", "one"]
    assert (
        listed(project, "needs_expert")
        == [one["task"] for one in project.get("disputes")["labels"]]
        == ["split"]
    )

    assert project.change(min_annotations=4, max_annotations=None)["max_annotations"] is None
    project.settled()
    assert listed(project, "needs_annotations") == ["agreed", "new", "one", "split"]
    refused = http.patch(project.path, json={"max_annotations": 3})
    assert "max_annotations: is under min_annotations" in refused.json()["detail"]
    assert http.get(project.path).json()["max_annotations"] is None


@pytest.mark.thorough
def test_the_feed_has_each_change_once_and_can_be_resumed(project):
    cursor, seen = project.get("changes")["next_cursor"], []
    for route, body in [
        ("annotations", {"annotations": rows("t:a=x")}),
        ("tasks", {"tasks": [{"task": "t", "text": "no change of label"}]}),
        ("annotations", {"annotations": rows("t:a=y")}),
        ("gold", {"gold": [{"task": "t", "label": "y"}]}),
        ("label-studio/webhook", {"action": "TASKS_DELETED", "tasks": [{"id": "t"}]}),
    ]:
        project.post(route, **body)
        project.settled()
        page = project.get("changes", cursor=cursor)
        cursor = page["next_cursor"]
        seen += [(one["previous_label"], one["label"], one["status"]) for one in page["changes"]]
    is_open = "needs_annotations"
    assert seen == [
        (None, "x", is_open),
        ("x", "y", is_open),
        ("y", "y", "done"),
        (None, None, None),
    ]
    assert project.get("progress")["tasks"] == 0


@pytest.mark.slow
def test_a_follower_of_the_feed_ends_up_with_every_label(project, other_replica):
    """Through concurrent writes, a new model, and more tasks than one round holds."""
    annotations, gold = crowds.as_rows(crowds.mixed_crowd(status_updater.TASKS_PER_ROUND + 100))
    random.Random(0).shuffle(annotations)
    followed, numbers, cursor = {}, [], None

    def follow():
        nonlocal cursor
        page = other_replica.get("changes", limit=700, **({"cursor": cursor} if cursor else {}))
        for one in page["changes"]:
            before = (one["previous_label"], one["previous_status"])
            assert followed.get(one["task"], (None, None)) == before
            followed[one["task"]] = (one["label"], one["status"])
            numbers.append(one["number"])
        cursor = page["next_cursor"]
        return page["more"]

    def post(start):
        (project, other_replica)[start % 2].post("annotations", annotations=annotations[start::60])

    with ThreadPoolExecutor(4) as pool:
        for _ in pool.map(post, range(60)):
            follow()
    project.post_all("gold", gold[:60])
    project.train("auto")
    totals = project.settled()
    while follow():
        pass
    labels = project.all_pages("labels")
    assert followed == {one["task"]: (one["label"], one["status"]) for one in labels}
    assert numbers == list(range(1, len(numbers) + 1))
    assert totals["statuses"]["done"] == sum(one["status"] == "done" for one in labels) > 1000
    assert totals["annotations"] == len(annotations)
    assert "rest on only 60 gold tasks" in totals["warnings"][0]


def test_what_is_learned_of_an_annotator_reaches_their_other_tasks(embedded):
    project = ProjectClient.create(embedded.client(), "xy")
    project.post("annotations", annotations=rows("t:a=x,b=y,c=y"))
    project.settled()
    known = {f"g{n}": "xy"[n % 2] for n in range(20)}
    project.post("gold", gold=[{"task": task, "label": one} for task, one in known.items()])
    answers = (
        f"{task}:a={one},b={'xy'[n // 2 % 2]},c={'yx'[n // 2 % 2]}"
        for n, (task, one) in enumerate(known.items())
    )
    project.post("annotations", annotations=rows(" ".join(answers)))

    def labels_of_t():
        return [one["label"] for one in project.get("changes")["changes"] if one["task"] == "t"]

    wait_until(lambda: labels_of_t() == ["y", "x"])


def test_a_process_that_was_overtaken_stores_nothing(database, monkeypatch):
    project = new_project(database)
    with database.write() as connection:
        monkeypatch.setattr(progress, "HOLD_SECONDS", -1)
        stalled = progress.claim(connection, [project.id])
        monkeypatch.undo()
        second = progress.claim(connection, [project.id])
        assert not progress.claim(connection, [project.id])
        assert not progress.release(connection, stalled)
        assert progress.release(connection, second)


def test_a_long_round_keeps_its_claim_by_renewing_it(database, monkeypatch):
    project, rivals = new_project(database), []

    class SlowLabels:
        def labelled(self, *_asked, wait):
            later = clock.now() + 2 * progress.HOLD_SECONDS * 10**6
            monkeypatch.setattr(clock, "now", lambda: later)
            updater.renew_claims()
            with database.write() as connection:
                rivals.append(progress.claim(connection, [project.id]))
            raise ProjectGone

    with database.write() as connection:
        status_queue.add(connection, project.id, status_queue.Entry(["t"]))
    updater = status_updater.StatusUpdater(database, SlowLabels())
    updater.small_backlogs()
    assert rivals == [[]]
    with database.write() as connection:
        assert progress.claim(connection, [project.id])


def test_an_assessment_that_a_change_overtakes_is_made_again(database, monkeypatch):
    project = new_project(database)
    with database.write() as connection:
        (totals,) = progress.claim(connection, [project.id])
        totals.revision, totals.is_assessment_due = project.revision, 1
        progress.release(connection, [totals])

    def next_bar(*_evidence):
        monkeypatch.undo()
        with database.write() as connection:
            projects.change(connection, project.id, lease_seconds=60)
        return 0.8

    monkeypatch.setattr(assessment, "next_bar", next_bar)

    class NoTasks:
        def labelled(self, *_asked, wait):
            raise ProjectGone

    status_updater.StatusUpdater(database, NoTasks()).large_backlogs_and_sweeps()
    with database.read() as connection:
        assert projects.by_id(connection, project.id).moved_bar is None
        assert progress.read(connection, project.id).is_assessment_due
