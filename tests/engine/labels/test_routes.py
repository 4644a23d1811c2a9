import pytest

from harness.project import ProjectClient
from harness.vaxx import read_tweets
from labelfuse.methods import Method
from tests.support import reference
from tests.support.crowds import rows


def test_a_label_has_the_promised_shape(project):
    project.post("annotations", annotations=rows("t1:a=y,b=x t2:a=z"))
    tie, sure, again = project.get("labels", task=["t1", "t2", "t1"], method="majority")["labels"]
    assert tie == again
    assert (
        tie.items()
        >= {
            "task": "t1",
            "label": "x",
            "confidence": 0.5,
            "probabilities": {"x": 0.5, "y": 0.5, "z": 0},
            "annotations": 2,
            "method": "majority",
            "model_version": None,
            "tie": True,
            "status": "needs_annotations",
        }.items()
    )
    assert (sure["tie"], sure["status"]) == (False, "done")
    assert (sure["calibration"], sure["gold_needed"]) == ("unchecked", None)


def test_the_target_confidence_decides_the_status(project, other_replica):
    project.post("annotations", annotations=rows("t:a=x,b=x,c=y"))
    assert other_replica.label("t", "majority")["status"] == "needs_annotations"
    project.http.patch(project.path, json={"target_confidence": 0.6}).raise_for_status()
    assert other_replica.label("t", "majority")["status"] == "done"


def test_a_missing_task_is_named(project):
    project.post("annotations", annotations=rows("t1:a=x"))
    reply = project.http.get(f"{project.path}/labels", params={"task": ["t1", "t9"]})
    assert reply.status_code == 404
    assert "'t9'" in reply.json()["detail"]


@pytest.mark.parametrize("method", ["auto", "bayes"])
def test_an_empty_project_has_no_labels(project, method):
    assert project.get("labels", method=method) == {"labels": [], "next_cursor": None}


def test_gold_wins_only_under_auto(project):
    project.post("annotations", annotations=rows("t:a=x,b=x"))
    project.post("gold", gold=[{"task": "t", "label": "y"}])
    label = project.label("t")
    assert (label["label"], label["confidence"], label["method"]) == ("y", 1, "gold")
    assert label["probabilities"] == {"x": 0, "y": 1, "z": 0}
    assert project.label("t", "majority")["label"] == "x"


@pytest.mark.parametrize(("method", "job"), [("superla", "superla"), ("dawid_skene", "auto")])
def test_an_untrained_model_says_how_to_train_it(project, method, job):
    project.post("annotations", annotations=rows("t:a=x"))
    reply = project.http.get(f"{project.path}/labels", params={"task": "t", "method": method})
    assert reply.status_code == 409
    assert f'{{"kind": "{job}"}}' in reply.json()["detail"]


def test_ratings_map_onto_confidence(http):
    project = ProjectClient.create(http, ["y", "x"], confidence_scale=[1, 5])
    project.post("annotations", annotations=rows("t1:a=x/1 t2:a=y/4 t3:a=x/5,b=y/1"))
    soft = [one["probabilities"]["x"] for one in project.all_pages("labels", method="soft")]
    assert soft == pytest.approx([0.6, 0.1, 0.7])
    assert project.label("t3", Method.WEIGHTED)["confidence"] == pytest.approx(1 / 1.6)


def test_vaxx_soft_labels_equal_the_formulas(http, public_data):
    classes = ["pro", "anti", "hesitant", "irrelevant"]
    tweets = [one for part in ("train", "test") for one in read_tweets(public_data / "vaxx", part)]
    posted = [given for tweet in tweets for given in tweet.annotations]
    project = ProjectClient.create(http, classes, confidence_scale=[1, 5])
    project.post_all("annotations", posted)
    project.annotators()

    ratings = {1: 0.6, 2: 0.7, 3: 0.8, 4: 0.9, 5: 1.0}
    current = [
        one | ({"confidence": ratings[one["confidence"]]} if "confidence" in one else {})
        for one in {(one["task"], one["annotator"]): one for one in posted}.values()
    ]
    for method in ("soft", "bayes"):
        expected = reference.soft_labels(current, classes, calibrate=method == "bayes")
        labels = project.all_pages("labels", method=method)
        assert len(labels) == 2790 + 431
        for label in labels:
            assert label["probabilities"] == pytest.approx(expected[label["task"]], abs=1e-12)
