"""Spot checks of a project whose truth is known."""

from collections import Counter

import pytest

from harness.project import ProjectClient
from tests.support.crowds import load_mixed_crowd, post


@pytest.fixture
def truth(project):
    truth = load_mixed_crowd(project, n_tasks=600, n_gold=0)
    project.change(target_confidence=0.6)
    project.caught_up()
    return truth


def labels(project):
    return {one["task"]: one for one in project.all_pages("labels", limit=10_000)}


def draw(project, **body):
    check = project.post("spot-checks", seed=1, **body)
    return f"spot-checks/{check['id']}", [one["task"] for one in check["tasks"]]


def answer(project, tasks, truth):
    project.post("gold", gold=[{"task": task, "label": truth[task]} for task in tasks])


def holds(interval, value):
    return interval["low"] <= value <= interval["high"]


def width(interval):
    return interval["high"] - interval["low"]


@pytest.mark.thorough
def test_it_scores_the_labels_as_they_stood_at_the_draw(project, other_replica, truth):
    given = {task: one["label"] for task, one in labels(project).items()}
    route, tasks = draw(project, size=200)
    assert len(set(tasks)) == 200
    answer(project, tasks[:80], truth)
    half = other_replica.get(route)
    assert (half["answered"], half["size"], half["population"]) == (80, 200, 600)
    assert "not finished: 80 of its 200" in half["warnings"][0]
    left = project.get(f"{route}/tasks", limit=500)["tasks"]
    blind = dict.fromkeys(("text", "metadata", "left", "right"))
    assert left == [{"task": task} | blind for task in tasks[80:]]

    post(project, " ".join(f"{task}:l=x,m=x,n=x,o=x" for task in tasks[80:]))
    answer(project, tasks[80:], truth)
    whole = other_replica.get(route)
    right = Counter(label for task, label in given.items() if truth[task] == label)
    assert all(holds(one["accuracy"], right.total() / 600) for one in (half, whole))
    assert width(whole["accuracy"]) < 0.8 * width(half["accuracy"])
    assert whole["warnings"] == []
    said, true = Counter(given.values()), Counter(truth.values())
    held = []
    for name, found in whole["classes"].items():
        values = (true[name] / 600, right[name] / said[name], right[name] / true[name])
        held += map(holds, found.values(), values)
        assert max(map(width, found.values())) < 0.2
    assert sum(held) >= 8  # of nine 95% intervals
    assert project.get("tasks", task=tasks[0])["tasks"][0]["picked"] == "chosen"


def test_a_census_is_exact_and_gold_counts_as_right(project):
    post(project, "a:p=x b:p=x c:p=y d:p=y e:p=z")
    project.post("gold", gold=[{"task": "e", "label": "x"}])
    route, tasks = draw(project)
    assert sorted(tasks) == ["a", "b", "c", "d"]
    assert project.get(route)["accuracy"]["high"] == 1
    answer(project, tasks, {"a": "x", "b": "y", "c": "y", "d": "y"})
    found = project.get(route)
    assert found["accuracy"] == {"estimate": 0.8, "low": 0.8, "high": 0.8}
    assert found["classes"]["y"]["recall"]["estimate"] == pytest.approx(2 / 3)
    assert found["classes"]["z"]["precision"]["estimate"] is None

    project.post("classes/merge", classes=["x", "y"], into="w")
    assert project.get(route) == found


def test_only_the_done_tasks(project, truth):
    done = {task for task, one in labels(project).items() if one["status"] == "done"}
    assert 50 < len(done) < 550
    route, tasks = draw(project, size=50, status="done")
    assert set(tasks) <= done
    assert project.get(route)["population"] == len(done)


@pytest.mark.thorough
def test_corrections_made_since_a_release_do_not_bias_its_check(project, truth):
    wrong = [task for task, one in labels(project).items() if one["label"] != truth[task]]
    project.post("releases", name="v1")
    answer(project, wrong, truth)
    route, tasks = draw(project, size=200, release="v1")
    assert project.get(route)["answered"] > 10
    assert project.get(route)["accuracy"]["high"] > 0.99  # nothing counts yet
    for count in (100, 200):
        answer(project, tasks[:count], truth)
        assert holds(project.get(route)["accuracy"], 1 - len(wrong) / 600)
    assert project.get(route)["warnings"] == []


def test_a_width_gets_the_size_that_it_needs(project, truth):
    sizes = [project.get("spot-checks/size", width=one)["size"] for one in (0.2, 0.1)]
    assert 20 < sizes[0] < sizes[1] < 400
    route, tasks = draw(project, width=0.1)
    assert len(tasks) == sizes[1]
    answer(project, tasks, truth)
    found = project.get(route, width=0.04)
    assert width(found["accuracy"]) < 0.11
    assert sizes[1] < found["size_for_width"] < 600


def test_by_a_key_of_the_metadata(project):
    post(project, " ".join(f"t{n}:a=x,b=x" for n in range(300)))
    batches = {f"t{n}": "bad" if n % 3 == 0 else "good" for n in range(290)}
    project.post("tasks", tasks=[{"task": t, "metadata": {"batch": b}} for t, b in batches.items()])
    route, tasks = draw(project, size=150)
    answer(project, tasks, {one: "y" if batches.get(one) == "bad" else "x" for one in tasks})
    groups = project.get(route, by="batch")["groups"]
    assert [(one["value"], one["accuracy"]["estimate"]) for one in groups] == [
        ("good", 1),
        ("bad", 0),
        (None, 1),
    ]
    assert sum(one["answered"] for one in groups) == 150


def test_skipped_and_deleted_tasks_are_pointed_out(project):
    post(project, " ".join(f"t{n}:a=x" for n in range(30)))
    route, tasks = draw(project, size=10)
    answer(project, tasks[3:], dict.fromkeys(tasks, "x"))
    project.post("tasks/delete", tasks=[{"task": tasks[0]}])
    warnings = " ".join(project.get(route)["warnings"])
    assert "2 tasks were passed over" in warnings
    assert "1 sampled tasks have been deleted" in warnings
    (listed,) = project.get("spot-checks")["spot_checks"]
    assert (listed["size"], listed["answered"]) == (9, 7)
    assert project.http.delete(f"{project.path}/{route}").is_success
    assert project.http.get(f"{project.path}/{route}").status_code == 404
    assert project.label(tasks[5])["method"] == "gold"


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ({"size": 0}, 422, "size"),
        ({"size": 5001}, 422, "size"),
        ({"size": 5, "width": 0.1}, 422, "not both"),
        ({"release": "v9"}, 404, "no release 'v9'"),
        ({"status": "needs_expert"}, 409, "no task that is needs_expert"),
    ],
)
def test_refusals(project, body, status, cause):
    post(project, "t:a=x")
    reply = project.send("spot-checks", **body)
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True)
    assert project.get("spot-checks") == {"spot_checks": []}


@pytest.mark.parametrize("release", [None, "v1"])
def test_classes_may_be_in_any_order_and_renamed(http, release):
    project = ProjectClient.create(http, ["z", "x", "y"])
    votes = {"t": "z", "u": "z", "v": "x", "w": "y"}
    items = [{"task": task, "annotator": "a", "label": label} for task, label in votes.items()]
    project.post("annotations", annotations=items)
    project.post("classes/merge", classes=["y"], into="b")
    project.post("releases", name="v1")
    route, tasks = draw(project, release=release)
    answer(project, tasks, {"t": "z", "u": "x", "v": "x", "w": "b"})
    found = project.get(route)
    precision = {name: one["precision"]["estimate"] for name, one in found["classes"].items()}
    assert (found["accuracy"]["estimate"], precision) == (0.75, {"b": 1, "x": 1, "z": 0.5})
