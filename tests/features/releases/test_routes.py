import csv
import io
import json

import pytest

from harness.project import ProjectClient
from labelfuse.engine.labels import service as labels
from labelfuse.features.releases.summary import Tally
from tests.support.crowds import load_mixed_crowd, post

SURE = "a=x,b=x,c=x,d=x"


def download(project, name, kind="csv"):
    reply = project.http.get(f"{project.path}/releases/{name}/labels", params={"format": kind})
    assert reply.is_success, reply.text
    return reply.content


def records(project, name):
    return [json.loads(line) for line in download(project, name, "jsonl").splitlines()]


@pytest.mark.thorough
def test_it_holds_what_a_read_gave_and_nothing_later_changes_it(project, other_replica):
    truth = load_mixed_crowd(project, n_tasks=120, n_gold=20)
    project.post("tasks", tasks=[{"task": "=1+1", "metadata": {"batch": 7}}])
    project.settled()
    then = project.all_pages("labels")
    made = project.post("releases", name="v1", note="The first half.")
    assert (made["tasks"], made["gold_tasks"], made["annotations"]) == (121, 20, 600)
    assert sum(one["tasks"] for one in made["classes"].values()) == 121
    assert (made["settings"]["target_confidence"], made["calibration"]) == (0.9, "unchecked")
    for stored, read in zip(records(project, "v1"), then, strict=True):
        assert stored.pop("metadata") == ({"batch": 7} if read["task"] == "=1+1" else None)
        assert stored.pop("probabilities") == pytest.approx(read["probabilities"])
        assert stored == pytest.approx({name: read[name] for name in stored})
    files = {kind: download(project, "v1", kind) for kind in ("csv", "jsonl", "parquet")}
    assert next(csv.DictReader(io.StringIO(files["csv"].decode())))["task"] == "'=1+1"

    project.post("gold", gold=[{"task": task, "label": "z"} for task in truth])
    project.post("tasks", tasks=[{"task": "=1+1", "metadata": {"batch": 8}}])
    project.post("annotators/erase", annotator="annotator-0000")
    project.post("classes/merge", classes=["x", "y"], into="w")
    project.change(target_confidence=0.5)
    assert {kind: download(other_replica, "v1", kind) for kind in files} == files
    assert other_replica.get("releases") == {"releases": [made]}
    assert b"annotator-0000" not in b"".join([*files.values(), json.dumps(made).encode()])


def test_only_the_done_tasks(project):
    post(project, f"sure:{SURE} open:a=x,b=y")
    made = project.post("releases", name="v1", status="done")
    assert (made["tasks"], made["left_out"], made["annotations_saved"]) == (1, 1, 1)
    assert [one["task"] for one in records(project, "v1")] == ["sure"]


def test_a_name_is_used_once_and_a_failure_leaves_nothing(project):
    assert "has no task" in project.send("releases", name="v1").json()["detail"]
    post(project, "t:a=x")
    assert project.send("releases", name="v1").status_code == 201
    assert project.send("releases", name="v1").status_code == 409
    assert project.send("releases", name="../v1").status_code == 422
    assert project.http.delete(f"{project.path}/releases/v1").is_success
    assert project.http.get(f"{project.path}/releases/v1/labels").status_code == 404


@pytest.mark.thorough
def test_the_difference(project):
    project.change(target_confidence=0.8)
    post(project, f"same:{SURE} turns:a=x settles:a=y goes:{SURE}")
    project.caught_up()
    project.post("releases", name="v1")
    project.post("gold", gold=[{"task": "turns", "label": "z"}, {"task": "settles", "label": "y"}])
    post(project, f"goes:a=y,b=y comes:{SURE}")
    project.post("classes/merge", classes=["x"], into="renamed")
    project.caught_up()
    project.post("releases", name="v2", status="done")
    first = project.get("releases/v2/difference", since="v1", limit=3)
    assert set(first["counts"].values()) == {1}
    rest = project.get("releases/v2/difference", since="v1", cursor=first["next_cursor"])
    assert [
        (one["task"], one["previous_label"], one["label"])
        for one in first["differences"] + rest["differences"]
    ] == [
        ("comes", None, "renamed"),
        ("goes", "x", None),
        ("settles", "y", "y"),
        ("turns", "x", "z"),
    ]


def test_a_deleted_task_leaves_a_release_only_if_that_is_asked_for(project):
    post(project, "stays:a=x goes:a=y")
    project.post("releases", name="v1")
    refused = project.send("tasks/delete", tasks=[{"task": "goes"}])
    assert (refused.status_code, len(records(project, "v1"))) == (409, 2)
    assert project.label("goes")["label"] == "y"
    project.post("tasks/delete", tasks=[{"task": "goes"}], from_releases=True)
    assert [one["task"] for one in records(project, "v1")] == ["stays"]
    assert project.get("releases/v1")["deleted_tasks"] == 1


def test_posts_go_on_while_it_is_made_and_are_not_in_it(in_process, monkeypatch):
    project, add = ProjectClient.create(in_process.client()), Tally.add
    post(project, "a:p=x b:p=x c:p=x")

    def interrupted(*page):
        post(project, "c:q=y,r=y d:p=z")
        assert project.http.get(f"{project.path}/releases/v1").status_code == 409
        return add(*page)

    monkeypatch.setattr(labels, "TASKS_PER_PAGE", 1)
    monkeypatch.setattr(Tally, "add", interrupted)
    project.post("releases", name="v1")
    assert [(one["task"], one["label"]) for one in records(project, "v1")] == [
        (task, "x") for task in "abc"
    ]
    assert project.label("c")["label"] == "y"
