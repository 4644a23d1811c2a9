from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.project import ProjectClient
from tests.support.crowds import post


def set_gold(project, label, **details):
    return project.send("gold", gold=[{"task": "t", "label": label, **details}])


def changes(project, **query):
    return project.get("gold/history", **query)["changes"]


def test_who_when_why_and_what_it_replaced(deployment, project):
    key = project.post("keys", scopes=["write"], name="review tool")["key"]
    set_gold(ProjectClient(deployment.client(key=key), project.name), "x", by="e1", note="clear")
    set_gold(project, "x")
    set_gold(project, "y", by="e2")
    project.post("gold", gold=[{"task": "other", "label": "z"}])
    project.post("gold/retract", gold=[{"task": "t"}])
    withdrawn, second, first = changes(project, task="t")
    assert first["new"] == {"label": "x", "picked": None, "by": "e1", "note": "clear"}
    assert (first["previous"], first["key_name"]) == (None, "review tool")
    assert (second["previous"], second["new"]["by"]) == (first["new"], "e2")
    assert (withdrawn["action"], withdrawn["new"]) == ("withdrawn", None)
    assert first["recorded_at"] < withdrawn["recorded_at"]
    page = project.get("gold/history", limit=3)
    assert changes(project, cursor=page["next_cursor"]) == [first]


def test_undo(http, project):
    post(project, "t:a=z")
    set_gold(project, "x", by="e1", picked="random")
    set_gold(project, "y", by="e2")
    second, first = (f"gold/history/{one['id']}/undo" for one in changes(project))
    assert "has changed since" in project.send(first).json()["detail"]
    assert ProjectClient.create(http).send(second).status_code == 404
    undone = project.post(second)
    assert (undone["action"], undone["new"]["by"]) == ("undone", "e1")
    assert project.send(second).status_code == 409
    task = project.get("tasks", task="t")["tasks"][0]
    assert (task["gold"], task["by"], task["picked"]) == ("x", "e1", "random")
    project.post(f"gold/history/{undone['id']}/undo")
    assert project.label("t")["label"] == "y"


def test_a_write_that_expects_other_gold_stores_nothing(project):
    assert set_gold(project, "x", expected=None, by="e1").is_success
    assert set_gold(project, "x", expected=None, by="e1").json()["unchanged"] == 1
    batch = [{"task": "u", "label": "x"}, {"task": "t", "label": "y", "expected": None}]
    refused = project.send("gold", gold=batch)
    assert refused.status_code == 409
    assert "has the gold 'x', set by 'e1', where no gold was expected" in refused.json()["detail"]
    assert [one["task"] for one in project.get("tasks")["tasks"]] == ["t"]
    assert project.send("gold/retract", gold=[{"task": "t", "expected": "y"}]).status_code == 409
    assert set_gold(project, "y", expected="x").json()["changed"] == 1


def test_of_experts_who_write_at_once_only_one_succeeds(project, other_replica):
    with ThreadPoolExecutor(3) as pool:
        experts = (project, other_replica, project)
        replies = pool.map(lambda one, label: set_gold(one, label, expected=None), experts, "xyz")
        assert sorted(one.status_code for one in replies) == [200, 409, 409]
    assert len(changes(project)) == 1


def test_an_erased_annotator_leaves_the_history_too(project):
    post(project, "t:both=x")
    set_gold(project, "x", by="both", note="mine")
    set_gold(project, "y")
    project.post("annotators/erase", annotator="both")
    assert not any(word in str(changes(project)) for word in ("both", "mine"))


def test_gold_close_to_the_estimate_reaches_the_feed(http):
    project = ProjectClient.create(http, [], kind="rating", scale=[0, 100], tolerance=40)
    project.post(
        "annotations", annotations=[{"task": 1, "annotator": n, "label": 50} for n in range(5)]
    )
    assert project.settled()["statuses"]["done"] == 1
    project.post("gold", gold=[{"task": 1, "label": 50.5}])
    project.settled()
    assert project.get("changes")["changes"][-1]["label"] == 50.5


@pytest.mark.parametrize(
    ("settings", "gold", "details"),
    [
        ({"kind": "comparison", "classes": []}, "Q", {"left": "A", "right": "B"}),
        ({"kind": "spans"}, [{"start": 0, "end": 9, "class": "x"}], {"text": "Ada."}),
    ],
)
def test_gold_that_no_longer_fits_its_task_is_not_brought_back(http, settings, gold, details):
    project = ProjectClient.create(http, **settings)
    project.post("gold", gold=[{"task": "t", "label": gold}])
    project.post("gold/retract", gold=[{"task": "t"}])
    project.post("tasks", tasks=[{"task": "t", **details}])
    withdrawal = changes(project)[0]["id"]
    refused = project.send(f"gold/history/{withdrawal}/undo")
    assert (refused.status_code, "no longer fits" in refused.text) == (409, True)
    assert project.get("tasks", task="t")["tasks"][0]["gold"] is None
