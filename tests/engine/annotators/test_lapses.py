"""A trusted annotator who starts to guess loses their weight with no retraining."""

import numpy as np
import pytest

from harness import kinds
from harness.project import ProjectClient
from harness.servers import wait_until
from labelfuse.engine.progress import status_updater
from labelfuse_models.core.simulation import simulate_crowd
from tests.support import crowds

STAR = "annotator-0000"


def work(seed, n_tasks, star_accuracy):
    accuracies = [star_accuracy, 0.8, 0.8, 0.8]
    crowd = simulate_crowd(
        classes="xyz", accuracies=accuracies, n_tasks=n_tasks, per_task=4, seed=seed
    )
    return [one | {"task": f"{seed}-{one['task']}"} for one in crowds.as_rows(crowd)[0]]


@pytest.mark.slow
def test_a_turncoat_is_noticed_their_tasks_reopen_and_they_can_recover(http):
    project = ProjectClient.create(http, target_confidence=0.8)
    project.post("annotations", annotations=work(0, 200, 0.99))
    project.train("auto")
    guesses = work(1, 40, 1 / 3)
    alone = crowds.rows(f"spoiled:{STAR}=x")
    project.post("annotations", annotations=guesses[:40] + alone)
    project.post("annotations", annotations=guesses[40:])

    wait_until(lambda: project.label("spoiled")["status"] == "needs_annotations")
    project.settled()
    reopened = project.get("labels", status="needs_annotations", limit=1000)["labels"]
    assert "spoiled" in {one["task"] for one in reopened}
    assert project.label("0-task-000000")["status"] == "done"
    (flag,) = project.get("report/annotators", annotator=STAR)["reports"][0]["flags"]
    assert (flag["kind"], "became worse" in flag["reason"]) == ("changed", True)

    project.post("annotations", annotations=work(2, 30, 1) + crowds.rows(f"later:{STAR}=x"))
    wait_until(lambda: project.label("later")["status"] == "done")
    assert project.label("later")["model_version"] == 1
    assert project.label("spoiled")["status"] == "needs_annotations"
    project.train("auto")
    assert project.label("spoiled")["status"] == "needs_annotations"


@pytest.mark.slow
def test_a_lapse_revises_only_that_annotators_tasks(in_process, monkeypatch):
    project = ProjectClient.create(in_process.client(), target_confidence=0.8)
    others = crowds.rows("elsewhere:annotator-0001=x")
    project.post("annotations", annotations=work(0, 200, 0.99) + others)
    project.train("auto")
    project.settled()
    revised, revise = set(), status_updater.statuses_of

    def watched(*arguments):
        statuses = revise(*arguments)
        revised.update(statuses)
        return statuses

    monkeypatch.setattr(status_updater, "statuses_of", watched)
    guesses = work(1, 40, 1 / 3)
    project.post("annotations", annotations=guesses[:40] + crowds.rows(f"spoiled:{STAR}=x"))
    project.post("annotations", annotations=guesses[40:])
    wait_until(lambda: "0-task-000000" in revised, seconds=60)
    project.settled()
    reopened = project.get("labels", status="needs_annotations", limit=1000)["labels"]
    assert "spoiled" in {one["task"] for one in reopened}
    assert "elsewhere" not in revised


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["rating", "tags", "comparison"])
def test_every_kind_notices_a_turncoat(embedded, kind):
    project = ProjectClient.create(embedded.client(), **kinds.SETTINGS[kind])
    answers, random = kinds.crowd(kind, 700, 7).annotations, np.random.default_rng(0)
    project.post("annotations", annotations=answers[:2800])
    project.train("auto")
    late = answers[2800:]
    for one in late:
        if one["annotator"] == "a5":
            sides = [one[side] for side in ("left", "right") if side in one]
            one["label"] = str(random.choice(sides)) if sides else random.choice(answers)["label"]
    theirs = [one for one in late if one["annotator"] == "a5"][-1]
    project.post("annotations", annotations=[*late[:1000], theirs | {"task": "alone"}])
    project.post("annotations", annotations=late[1000:])
    project.post(
        "annotations",
        annotations=[theirs | {"task": "then", "annotated_at": "2020-01-01T00:00:00Z"}],
    )
    wait_until(
        lambda: project.label("alone")["confidence"] < project.label("then")["confidence"] - 0.02
    )
