"""`auto` in the service: retraining by itself, explanations and evaluation."""

import json
import math

import pytest

from tests.support import crowds
from tests.support.project import ProjectClient
from tests.support.servers import wait_until


def test_a_growing_project_retrains_by_itself_and_can_be_rolled_back(http, project):
    fresh = ProjectClient.create(http, auto_retrain=True)
    annotations, gold = crowds.as_rows(crowds.mixed_crowd(n_tasks=200))
    task = gold[-1]["task"]

    def state():
        label = fresh.label(task)
        return label["method"], label["model_version"], label["calibration"], label["gold_needed"]

    for start in range(0, len(annotations), 100):
        for one in (fresh, project):
            one.post("annotations", annotations=annotations[start : start + 100])
    assert state()[2:] == ("unchecked", 50)
    wait_until(lambda: state() == ("auto", 1, "unchecked", 50))
    fresh.post("gold", gold=gold[:120])
    wait_until(lambda: state() == ("auto", 3, "checked", 0))

    # One job for each burst of posts, whatever the number of replicas, and none where it is off.
    assert [(one["kind"], one["automatic"]) for one in fresh.get("jobs")["jobs"]] == [
        ("auto", True)
    ] * 2
    assert project.get("jobs")["jobs"] == []
    assert fresh.post("models/rollback", kind="auto")["version"] == 1
    assert state() == ("auto", 1, "unchecked", 50)

    # The next automatic job says why it leaves that model live, and a person's job replaces it.
    fresh.post("gold", gold=gold[120:160])
    wait_until(lambda: len(fresh.get("models")["models"]) == 6)
    held_back = {one["kind"]: one["held_back"] for one in fresh.get("models")["models"][:2]}
    assert ("rolled back to version 1" in held_back["auto"], state()[1]) == (True, 1)
    assert "was rolled back" in fresh.get("progress")["warnings"][-1]
    fresh.train("auto")
    assert (state()[1], http.get(fresh.path).json()["rolled_back"]) == (7, [])


def test_an_explanation_shows_how_far_each_annotation_moved_the_label(project):
    crowds.load_mixed_crowd(project, n_tasks=200, n_gold=100)
    project.train("auto")
    expert, poor, worst = (f"annotator-000{n}" for n in (0, 6, 7))
    project.post("annotations", annotations=crowds.rows(f"t:{expert}=x,{poor}=y,{worst}=x"))
    explanation = project.get("explanation", task="t")
    assert explanation["answer"] == project.label("t")
    assert (explanation["answer"]["label"], explanation["answer"]["model_version"]) == ("x", 1)
    effects = {one["annotator"]: one for one in explanation["annotations"]}
    assert effects[expert]["moved"] > abs(effects[worst]["moved"])
    assert effects[expert]["moved"] > 0 > effects[poor]["moved"]

    # It is what retracting the annotation really does.
    project.post("annotations/retract", annotations=[{"task": "t", "annotator": expert}])
    after = project.label("t")
    moved = explanation["answer"]["confidence"] - after["probabilities"]["x"]
    assert effects[expert]["moved"] == pytest.approx(moved)
    assert effects[expert]["label_without"] == after["label"]


def test_explanations_of_other_methods_gold_and_long_tasks(project):
    project.post("annotations", annotations=crowds.rows("t:a=x/0.9/z,b=x,c=y,d=z"))
    project.post("gold", gold=[{"task": "t", "label": "y"}, {"task": "bare", "label": "y"}])
    first = project.get("explanation", task="t", method="majority")["annotations"][0]
    assert (first["confidence"], first["second_choice"]) == (0.9, "z")
    assert (first["moved"], first["log_odds"]) == pytest.approx((1 / 2 - 1 / 3, math.log(2)))

    overruled = project.get("explanation", task="t")
    assert (overruled["answer"]["method"], overruled["estimate"]["method"]) == ("gold", "auto")
    assert project.get("explanation", task="bare")["annotations"] == []
    page = project.get("explanation", task="t", limit=3)
    rest = project.get("explanation", task="t", cursor=page["next_cursor"])
    assert [one["annotator"] for one in page["annotations"] + rest["annotations"]] == list("abcd")
    assert project.http.get(f"{project.path}/explanation?task=none").status_code == 404


def test_a_live_project_is_evaluated_like_its_files(project, remote_command, tmp_path):
    annotations, gold = crowds.as_rows(crowds.mixed_crowd(n_tasks=150))
    project.post_all("annotations", annotations)
    project.post_all("gold", gold[:22])
    crowds.write_csv(tmp_path / "annotations", annotations)
    crowds.write_csv(tmp_path / "gold", gold[:22])
    files = [str(tmp_path / "annotations"), "--gold", str(tmp_path / "gold")]

    live = json.loads(remote_command("evaluate", "--project", project.name, "--json").out)
    assert live == json.loads(remote_command("evaluate", *files, "--json").out)
    assert (len(live["methods"]), list(live["skipped"])) == (6, ["superla"])
    assert project.get("models")["models"] == []

    report = remote_command("evaluate", *files, "--plot", str(tmp_path / "plot.svg")).out
    assert f"{live['methods'][0]['accuracy']:.1%}" in report.splitlines()[3]
    assert "Reliability of auto" in report
    assert "dawid_skene" in (tmp_path / "plot.svg").read_text()
    assert "at least 10 annotated tasks with gold" in remote_command("evaluate", files[0])
