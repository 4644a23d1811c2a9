"""A sample stays a sample, in whatever order and by whichever screen it is answered."""

import pytest

from tests.support.crowds import load_mixed_crowd

pytestmark = pytest.mark.thorough


@pytest.fixture
def truth(project):
    truth = load_mixed_crowd(project, n_tasks=300, n_gold=0)
    project.settled()
    return truth


def answer(project, tasks, truth, **fields):
    project.post("gold", gold=[{"task": task, "label": truth[task], **fields} for task in tasks])


def standing(project, tasks):
    return {(one["picked"], one["counts_as"]) for one in project.get("tasks", task=tasks)["tasks"]}


@pytest.mark.parametrize("fields", [{"picked": "chosen"}, {}])
def test_a_drawn_task_that_is_settled_as_a_dispute_counts_when_its_turn_comes(
    project, truth, fields
):
    batch = [
        one["task"] for one in project.post("gold/suggestions", count=50, random_share=1)["tasks"]
    ]
    disputes = [one["task"] for one in project.get("disputes", limit=60)["labels"]]
    answer(project, disputes, truth, **fields)
    early = [task for task in batch if task in disputes]
    assert len(early) > 2
    assert standing(project, early) == {("random", "chosen")}
    assert not any(one["gold_annotations"] for one in project.annotators().values())

    left = [one["task"] for one in project.get("gold/suggestions")["tasks"]]
    assert left == [task for task in batch if task not in early]
    reached = batch.index(left[-2])
    answer(project, left[:-1], truth, picked="random")
    assert standing(project, batch[:reached]) == {("random", "random")}
    answer(project, left[-1:], truth, picked="random")
    assert standing(project, batch) == {("random", "random")}
    assert sum(one["gold_annotations"] for one in project.annotators().values()) == 50 * 5


def test_settled_disputes_are_no_findings_of_a_spot_check(project, truth):
    labels = {one["task"]: one["label"] for one in project.all_pages("labels")}
    check = project.post("spot-checks", size=100, seed=0)
    route, sample = f"spot-checks/{check['id']}", [one["task"] for one in check["tasks"]]
    answer(project, [one["task"] for one in project.get("disputes", limit=80)["labels"]], truth)
    found = project.get(route)
    assert (found["counted"], found["accuracy"]["estimate"]) == (0, None)
    assert found["answered"] > 10

    answer(project, sample[:60], truth)
    found = project.get(route)
    assert 60 <= found["counted"] < found["answered"]
    accuracy = sum(labels[task] == truth[task] for task in truth) / len(truth)
    assert found["accuracy"]["low"] < accuracy < found["accuracy"]["high"]
