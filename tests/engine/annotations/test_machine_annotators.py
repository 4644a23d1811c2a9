"""Models as annotators and the default confidence, over HTTP and from files."""

import csv
import io

import pytest

from harness import designs
from harness.project import ProjectClient
from tests.support import crowds


def by_model(name="llm:a", **probabilities):
    return {"task": "t", "annotator": name, "label": "x", "probabilities": probabilities}


def test_probabilities_are_stored_and_a_resend_changes_nothing(project):
    assert project.post("annotations", annotations=[by_model(x=0.7, y=0.3, z=0)])["created"] == 1
    project.post("classes", classes=["w"])
    assert project.post("annotations", annotations=[by_model(y=0.3, x=0.7)])["unchanged"] == 1
    assert project.post("annotations", annotations=[by_model(x=0.6, w=0.4)])["updated"] == 1
    assert [one["probabilities"] for one in project.get("history", task="t")["history"]] == [
        {"x": 0.7, "y": 0.3, "z": 0, "w": 0},
        {"x": 0.6, "y": 0, "z": 0, "w": 0.4},
    ]


@pytest.mark.parametrize(
    ("probabilities", "cause"),
    [
        ({"x": 0.7, "y": 0.7}, "add up to 1.4"),
        ({}, "add up to 0"),
        ({"x": 1.2, "y": -0.2}, "outside 0 to 1"),
        ({"x": 0.5, "q": 0.5}, "'q' is not a class"),
        ({"x": "1"}, "valid number"),
    ],
)
def test_what_is_no_distribution_is_refused(embedded, probabilities, cause):
    project = ProjectClient.create(embedded.client())
    reply = project.send(
        "annotations", annotations=[*crowds.rows("u:a=x"), by_model(**probabilities)]
    )
    assert reply.status_code == 422
    assert reply.json()["detail"].startswith("annotations[1].probabilities")
    assert cause in reply.json()["detail"]
    assert project.get("tasks")["tasks"] == []


def test_models_count_as_one_answer_and_cost_nothing(http):
    project = ProjectClient.create(http, max_annotations=2)
    project.post("annotations", annotations=[by_model(f"llm:{n}", x=0.9, y=0.1) for n in range(8)])
    assert project.label("t")["status"] == "done"
    project.change(machines=["llm:*"])
    assert (project.label("t")["status"], project.label("t")["annotations"]) == (
        "needs_annotations",
        8,
    )
    assert project.settled()["annotations"] == 0
    assert [one["task"] for one in project.post("next-tasks", annotator="a")["tasks"]] == ["t"]
    project.post("annotations", annotations=crowds.rows("t:a=y,b=z"))
    assert project.label("t")["status"] == "needs_expert"


def test_bare_labels_start_from_the_default_confidence(project):
    project.post("annotations", annotations=crowds.rows("t:a=x"))
    for method in ("soft", "bayes"):
        assert project.label("t", method)["probabilities"] == pytest.approx(
            {"x": 0.7, "y": 0.15, "z": 0.15}
        )
    project.change(default_confidence=1)
    assert project.label("t", "soft")["confidence"] == 1
    assert project.http.patch(project.path, json={"default_confidence": 0}).status_code == 422


@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_a_file_gives_the_same_through_the_service_and_its_exports(remote_command, http, tmp_path):
    crowd = designs.with_model(crowds.mixed_crowd(150), accuracy=0.85, copies=2, noise=0.1, seed=1)
    annotations, gold = crowds.as_rows(crowd)
    for n, one in enumerate(annotations):
        stated = {
            f"p_{k}": (0.4 + n % 5 / 10) * (k == one["label"]) + (0.6 - n % 5 / 10) / 3
            for k in "xyz"
        }
        one |= stated if one["annotator"].startswith("llm:") else dict.fromkeys(stated, "")
    crowds.write_csv(tmp_path / "in.csv", annotations)
    crowds.write_csv(
        tmp_path / "gold.csv",
        [
            one | {"picked": ["Random", "chosen", ""][n % 3], "by": "lead"}
            for n, one in enumerate(gold[:45])
        ],
    )

    def labelled(*files):
        rows = csv.DictReader(
            io.StringIO(remote_command("aggregate", *files, "--machines", "llm:*").out)
        )
        return [float(row["p_x"]) for row in rows]

    remote_command("import", "from-file", "in.csv", "--gold", "gold.csv", "--machines", "llm:*")
    project = ProjectClient(http, "from-file")
    project.change(auto_retrain=False)
    project.train("auto")
    served = [one["probabilities"]["x"] for one in project.all_pages("labels")]
    assert labelled("in.csv", "--gold", "gold.csv") == pytest.approx(served, abs=1e-4)

    for ending in ("csv", "jsonl", "parquet"):
        files = (f"out.{ending}", "--gold", f"gold-out.{ending}")
        remote_command("export", "from-file", "annotations", "-o", files[0])
        remote_command("export", "from-file", "gold", "-o", files[2])
        assert labelled(*files) == pytest.approx(served, abs=1e-4)
        again = remote_command("import", "from-file", *files).err
        assert ("0 created, 0 updated" in again, "0 changed, 45 unchanged" in again) == (True, True)
    shown = remote_command("report", "--project", "from-file").out
    assert "than a person" in shown
