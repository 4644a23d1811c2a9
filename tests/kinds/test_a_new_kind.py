"""A kind that is registered from one folder gets the service's features with no other edit."""

import csv
import io
import os
import random
from pathlib import Path

import pytest

from harness import servers
from harness.project import ProjectClient

pytestmark = pytest.mark.slow

WORDS = ["ant", "bee", "cow", "doe", "eel", "fox", "gnu", "hen"]
REGISTERING = """
from labelfuse_models.kinds.registry import KINDS
from tests.kinds.words.kind import Words
KINDS[Words.name] = Words
"""


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    """Jobs run in processes of their own, so every process registers the kind as it starts."""
    folder = tmp_path_factory.mktemp("words")
    (folder / "sitecustomize.py").write_text(REGISTERING)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYTHONPATH", os.pathsep.join([str(folder), str(Path(__file__).parents[2])]))
        with servers.embedded(folder) as deployment:
            yield deployment


def test_a_toy_kind_with_ragged_estimates_goes_through_the_features(service):
    project = ProjectClient.create(service.client(), [], kind="word", target_confidence=0.7)
    chance = random.Random(0)
    truth = {f"t{n:03}": chance.choice(WORDS) for n in range(300)}
    said = [
        {
            "task": task,
            "annotator": who,
            "label": word if chance.random() < skill else chance.choice(WORDS),
        }
        for task, word in truth.items()
        for who, skill in {"able": 0.9, "fair": 0.7, "good": 0.8, "guesser": 0, "lazy": 0}.items()
    ]

    def gold(tasks, **more):
        project.post("gold", gold=[{"task": one, "label": truth[one], **more} for one in tasks])

    def accuracy(labels):
        return sum(one["label"] == truth[one["task"]] for one in labels) / len(labels)

    refused = project.send("annotations", annotations=[said[0] | {"label": "two words"}])
    assert refused.json()["detail"] == "annotations[0].label: must be one word"
    project.post_all("annotations", said)
    gold(list(truth)[:100], picked="random")
    assert project.annotators()["able"]["gold_accuracy"] > 0.8

    project.train("auto")
    assert project.get("models")["models"][0]["held_out"]["accuracy"] > 0.8
    labels = project.all_pages("labels")
    assert {len(one["probabilities"]) for one in labels} >= {1, 2, 3}
    assert accuracy(labels[100:]) > accuracy(project.all_pages("labels", method="majority")[100:])
    evaluation = project.train("evaluate")["result"]["evaluation"]
    assert [one["method"] for one in evaluation["methods"]] == ["auto", "majority"]

    reports = project.get("report/annotators")["reports"]
    assert {one["annotator"] for one in reports if one["flags"]} == {"guesser", "lazy"}
    assert 0 < project.get("report")["alpha"] < 1
    assert len(project.get("explanation", task="t200")["annotations"]) == 5

    done = project.settled()["statuses"]["done"]
    assert done == sum(one["status"] == "done" for one in labels)
    project.change(gold_rate=0, keep_done=True)
    (offered,) = project.post("next-tasks", annotator="new", count=1)["tasks"]
    assert project.label(offered["task"])["status"] == "needs_annotations"
    kept = [one for one in project.all_pages("labels") if one["kept"]]
    assert len(kept) == done - 100

    project.post("releases", name="v1")
    for route in ("export/labels", "releases/v1/labels"):
        table = project.http.get(f"{project.path}/{route}?format=csv").text
        assert [one["label"] for one in csv.DictReader(io.StringIO(table))] == [
            one["label"] for one in labels
        ]
    check = project.post("spot-checks", size=200, release="v1")
    gold(one["task"] for one in check["tasks"])
    found = project.get(f"spot-checks/{check['id']}")["accuracy"]["estimate"]
    assert found == pytest.approx(accuracy(labels))
    assert f"{found:.1%}" in project.http.get(f"{project.path}/releases/v1/report").text

    project.change(pool="staff")
    sister = ProjectClient.create(project.http, [], kind="word", pool="staff")
    sister.post_all("annotations", said[:100])
    project.caught_up()
    sister.train("auto")
    project.change(pool=None)
    assert [job["kind"] for job in sister.get("jobs")["jobs"]] == ["auto", "auto"], (
        "it had borrowed"
    )

    project.post("annotators/erase", annotator="lazy")
    assert project.label("t200")["annotations"] == 4
