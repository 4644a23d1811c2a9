"""How gold was picked, and what it may then back."""

import numpy as np
import pytest

from benchmarks.collection.disputes import settle_disputes
from benchmarks.crowd_data import read_set
from harness.project import ProjectClient
from labelfuse_models.core.simulation import simulate_crowd
from tests.support import crowds

CROWD = simulate_crowd(classes="xyz", accuracies=[0.79] * 6, n_tasks=700, per_task=3)
ANNOTATIONS, RANDOM = crowds.as_rows(CROWD)
TRUTH = [{"task": one["task"], "label": one["label"]} for one in RANDOM]
IS_WRONG = CROWD.annotations.votes().argmax(axis=1) != CROWD.gold
CORRECTIONS = [TRUTH[task] for task in np.flatnonzero(IS_WRONG)[:60]]


def picks(project, *names):
    project.caught_up()
    return [(one["picked"], one["counts_as"]) for one in project.get("tasks", task=names)["tasks"]]


def loaded(http):
    project = ProjectClient.create(http)
    project.post_all("annotations", ANNOTATIONS)
    project.settled()
    return project


@pytest.mark.thorough
def test_what_the_product_lists_is_recorded(http):
    project, truth = loaded(http), {one["task"]: one for one in TRUTH}
    drawn = [
        one["task"] for one in project.post("gold/suggestions", count=3, random_share=1)["tasks"]
    ]
    listed = [one["task"] for one in project.get("disputes", limit=30)["labels"]]
    listed = [task for task in listed if task not in drawn]
    assert {one["task"] for one in project.get("gold/suggestions")["tasks"]} == set(drawn)
    project.post("gold", gold=[truth[drawn[0]], truth[listed[0]]])
    assert picks(project, drawn[0], listed[0]) == [("random", "random"), ("chosen", "chosen")]
    assert len(project.get("gold/suggestions")["tasks"]) == 2

    # A sample of the user's own that meets the list by chance stays whole.
    others = [task for task in truth if task not in drawn + listed]
    project.post("gold", gold=[truth[task] for task in [listed[1], *others[:20]]])
    assert picks(project, listed[1])[0][0] is None


@pytest.mark.slow
def test_corrections_settle_their_tasks_and_back_no_claim(http):
    project = loaded(http)
    project.train("auto")
    before = project.get("report/annotators")["reports"]
    project.post("gold", gold=CORRECTIONS)
    assert picks(project, CORRECTIONS[0]["task"]) == [(None, None)]
    progress = project.settled()
    assert (progress["reliability"], progress["done_accuracy"]) == ([], None)

    assert all(one["live"] for one in project.train("auto")["result"]["models"])
    newest = project.get("models")["models"][0]
    assert (newest["gold_tasks"], newest["random_gold_tasks"], newest["held_out"]) == (60, 0, None)
    assert project.label(CORRECTIONS[0]["task"])["method"] == "gold"
    label = project.label(TRUTH[-1]["task"])
    assert (label["calibration"], label["gold_needed"]) == ("unchecked", 50)
    assert "do not say that they were picked at random" in project.settled()["warnings"][0]
    assert not any(one["flags"] for one in project.get("report/annotators")["reports"])

    project.post("gold", gold=[one | {"picked": "chosen"} for one in CORRECTIONS])
    assert {one["gold_accuracy"] for one in project.annotators().values()} == {None}
    assert project.get("report")["chosen_gold_tasks"] == 60
    for old, new in zip(before, project.get("report/annotators")["reports"], strict=True):
        assert (new["gold_accuracy"], new["flags"]) == (None, [])
        estimates = (one["estimated_accuracy"]["value"] for one in (old, new))
        assert next(estimates) == pytest.approx(next(estimates), abs=0.02)

    project.post("gold", gold=[one | {"picked": "random"} for one in TRUTH[-80:-1]])
    accuracies = [one["gold_accuracy"] for one in project.annotators().values()]
    assert np.mean(accuracies) == pytest.approx(0.79, abs=0.06)
    # These tasks were in the training data: they score the labels, and say nothing of drift.
    progress = project.settled()
    assert (progress["random_gold_accuracy"]["answers"], progress["drift"]["recent_checks"]) == (
        79,
        0,
    )


@pytest.mark.parametrize("earlier", [None, 1])
def test_the_gate_holds_back_a_model_that_overturns_the_labels(embedded, earlier):
    project = loaded(embedded.client())
    if earlier:
        project.train("auto")
    project.post("gold", gold=[one | {"picked": "random"} for one in CORRECTIONS])
    published = project.train("auto")["result"]["models"][0]
    assert (published["live"], "overturns" in published["held_back"]) == (False, True)
    assert project.label(TRUTH[-1]["task"])["model_version"] == earlier


def test_gold_checks_the_model_once_it_says_that_it_is_random(embedded):
    project = loaded(embedded.client())
    for gold, calibration in ((TRUTH, "unchecked"), (RANDOM, "checked")):
        project.post("gold", gold=gold[:60])
        project.train("auto")
        assert project.label(TRUTH[-1]["task"])["calibration"] == calibration


def test_a_new_class_is_unchecked_until_it_has_been_seen(embedded):
    project = loaded(embedded.client())
    project.post("gold", gold=RANDOM[:60])
    project.train("auto")
    project.post("classes", classes=["new"])
    project.post("annotations", annotations=crowds.rows("t:stranger=new"))
    for _ in range(2):
        label = project.label("t")
        assert (label["label"], label["status"], label["calibration"]) == (
            "new",
            "needs_annotations",
            "unchecked",
        )
        assert project.label(TRUTH[-1]["task"])["calibration"] == "checked"
        project.train("auto")


def test_settling_real_disputes_leaves_the_other_labels_alone(embedded, public_data):
    crowd = read_set(public_data / "crowd" / "rte")
    project = ProjectClient.create(embedded.client(), crowd.dataset.annotations.classes)
    outcome = settle_disputes(project, crowd)
    assert outcome["after"] > outcome["before"] - 0.01
    assert (outcome["still done"] > 0.75, outcome["checked"], outcome["by the new model"]) == (
        True,
        0,
        1,
    )
