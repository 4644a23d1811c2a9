"""Excluding and erasing annotators."""

import secrets

import pytest

from harness.project import ProjectClient
from tests.support import crowds
from tests.support.crowds import rows
from tests.support.storage import tables_holding


def state(project):
    project.settled()
    labels = [project.get("labels", method=one)["labels"] for one in ("majority", "bayes", "auto")]
    return labels, project.annotators()


@pytest.mark.thorough
def test_an_exclusion_is_as_if_they_had_never_answered_and_can_be_undone(project, other_replica):
    annotations = rows("t:a=x,b=y,bad=y u:a=x,b=x,bad=y v:a=y,b=y w:a=x,b=x,bad=y")
    without = ProjectClient.create(project.http)
    without.post(
        "annotations", annotations=[one for one in annotations if one["annotator"] != "bad"]
    )
    project.post("annotations", annotations=annotations[:-1])
    other_replica.label("t")

    assert project.post("annotators/exclude", annotator="bad") == {"tasks": 2}
    assert other_replica.label("t", "majority")["tie"]
    project.post("annotations", annotations=annotations[-1:])
    assert state(project) == state(without)
    assert project.send("next-tasks", annotator="bad").status_code == 409
    (theirs,) = project.get("report/annotators", annotator="bad")["reports"]
    assert (theirs["excluded"], theirs["annotations"]) == (True, 3)

    assert project.post("annotators/include", annotator="bad") == {"tasks": 3}
    without.post("annotations", annotations=annotations)
    assert state(project) == state(without)
    assert project.send("annotators/exclude", annotator="nobody").status_code == 404


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["embedded", "production"], indirect=True)
def test_an_erased_annotator_is_in_no_table_and_no_model(deployment, project):
    who, project_id = secrets.token_hex(8), project.http.get(project.path).json()["id"]
    crowds.load_mixed_crowd(project, 40, 20)
    theirs = [{"task": f"task-{n:06}", "annotator": who, "label": "x"} for n in range(30)]
    project.post(
        "annotations",
        annotations=[*theirs, theirs[0] | {"label": "y"}, theirs[0] | {"task": "alone"}],
    )
    mirrored = [{"id": 1, "task": "mirrored", "annotator": who, "label": "x"}]
    project.post("label-studio/annotations", annotations=mirrored)
    project.train("auto")
    project.post("tasks", tasks=[{"task": "open", "text": "words"}])
    project.settled()
    project.post("next-tasks", annotator=who, skip=["open"])
    project.post("annotators/exclude", annotator=who, reason=f"{who} asked")
    project.post("annotators/include", annotator=who)
    project.settled()
    project.get("report")
    assert len(tables_holding(deployment, project_id, who)) == 9

    erased = project.post("annotators/erase", annotator=who)
    assert erased["tasks"] == 32
    assert project.get("history", annotator=who)["history"] == []
    assert project.finished(*erased["jobs"])["status"] == "succeeded"
    project.post("label-studio/annotations", annotations=mirrored)
    assert project.settled()["tasks"] == 41
    assert project.get("report")["annotators"] == 8
    assert tables_holding(deployment, project_id, who) == set()
    assert [(one["version"], one["live"]) for one in project.get("models")["models"]] == [
        (4, True),
        (3, True),
    ]
    assert project.send("models/rollback", kind="auto").status_code == 409


def test_a_model_goes_even_if_nothing_is_left_to_retrain_on(embedded):
    project = ProjectClient.create(embedded.client())
    project.post("annotations", annotations=rows("t:a=x u:a=y"))
    project.train("auto")
    (job,) = project.post("annotators/erase", annotator="a")["jobs"]
    project.post(f"jobs/{job}/cancel")
    assert "learned from an erased annotator" in project.settled()["warnings"][-1]
    assert project.finished(project.post("jobs", kind="auto")["id"])["status"] == "failed"
    assert project.get("models")["models"] == []
    project.post("annotations", annotations=rows("t:b=x"))
    assert project.train("auto")["result"]["models"][0]["version"] == 3
