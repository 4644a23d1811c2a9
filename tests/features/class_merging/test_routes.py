import pytest

from harness.project import ProjectClient
from tests.support.crowds import as_rows, load_mixed_crowd, mixed_crowd, post


def merge(project, classes, into):
    return project.post("classes/merge", classes=list(classes), into=into)


def by_task(project):
    return {one["task"]: one["probabilities"] for one in project.all_pages("labels", limit=1000)}


@pytest.mark.thorough
def test_answers_follow_a_merge_and_the_history_does_not(project, other_replica):
    post(project, "t:a=x/0.9/y,b=y,c=z u:a=z")
    project.post("gold", gold=[{"task": "u", "label": "y", "picked": "random"}])
    assert project.annotators()["a"]["agreement"] == 0
    merged = merge(project, "xy", "w")
    assert (merged["classes"], merged["merged_classes"]) == (["z", "w"], {"x": "w", "y": "w"})
    assert merge(project, "xy", "w") == merged
    assert other_replica.label("t", "majority")["probabilities"] == pytest.approx(
        {"w": 2 / 3, "z": 1 / 3}
    )
    t, u = other_replica.get("tasks", task=["t", "u"])["tasks"]
    assert [(one["label"], one["second_choice"]) for one in t["annotations"][:2]] == [
        ("w", None)
    ] * 2
    assert u["gold"] == "w"
    assert [one["label"] for one in project.get("history", task="t")["history"]] == list("xyz")
    assert project.annotators()["a"]["agreement"] == 0.5
    project.settled()
    assert {one["task"]: one["label"] for one in project.get("changes")["changes"]}["t"] == "w"
    # A platform may still send the old names for a while.
    assert post(project, "t:b=y v:a=x") == (1, 0, 1)
    assert project.label("v")["label"] == "w"


@pytest.mark.slow
def test_a_model_answers_alike_after_a_renaming_and_is_refitted_after_a_merge(http, project):
    load_mixed_crowd(project, 200, 0)
    project.caught_up()
    project.train("auto")
    before = by_task(project)
    assert merge(project, "x", "zz")["jobs"] == []
    for task, now in by_task(project).items():
        assert now["zz"] == pytest.approx(before[task]["x"])

    (job,) = merge(project, ["zz"], "y")["jobs"]
    assert all(sum(one.values()) == pytest.approx(1) for one in by_task(project).values())
    assert project.finished(job)["status"] == "succeeded"
    afresh = ProjectClient.create(http, "yz")
    annotations = as_rows(mixed_crowd(200))[0]
    afresh.post_all("annotations", [one | {"label": max(one["label"], "y")} for one in annotations])
    afresh.train("auto")
    project.caught_up()
    expected = by_task(afresh)
    for task, now in by_task(project).items():
        assert now == pytest.approx(expected[task], abs=1e-6)


def test_a_name_can_come_back_only_to_its_own_class(project):
    post(project, "t:a=x")
    merge(project, "x", "w")
    assert project.send("classes", classes=["x"]).status_code == 409
    assert project.send("classes/merge", classes=["y"], into="x").status_code == 422
    assert sorted(merge(project, "w", "x")["classes"]) == ["x", "y", "z"]
    assert project.label("t")["label"] == "x"


@pytest.mark.parametrize(
    ("classes", "status", "cause"),
    [
        ("xq", 422, "classes[1]: 'q' is not a class"),
        ("xyz", 409, "at least 2"),
        ("", 422, "classes"),
    ],
)
def test_refusals(project, classes, status, cause):
    reply = project.send("classes/merge", classes=list(classes), into="w")
    assert (reply.status_code, cause in reply.json()["detail"]) == (status, True)
    assert project.http.get(project.path).json()["classes"] == ["x", "y", "z"]
