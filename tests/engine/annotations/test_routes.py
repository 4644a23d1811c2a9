"""Posting, editing and retracting annotations, and reading them back."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.project import ProjectClient
from tests.support.crowds import post, rows


def retract(project, task, annotator, **extra):
    item = {"task": task, "annotator": annotator, **extra}
    return project.post("annotations/retract", annotations=[item])


def history(project, **query):
    return [(one["action"], one["label"]) for one in project.all_pages("history", **query)]


def at(hour):
    return f"2026-03-01T{hour:02}:00:00Z"


def test_a_resent_annotation_counts_once(project):
    assert post(project, "t1:a=x,a=x") == (1, 0, 1)
    assert post(project, "t1:a=x,b=y,c=y") == (2, 0, 1)
    label = project.label("t1", "majority")
    assert (label["label"], label["annotations"]) == ("y", 3)
    assert history(project, annotator="a") == [("created", "x")]


@pytest.mark.parametrize("confidence", [0.1 + 0.2, 1 / 3, 5e-324, 0.9999999999999999, 0, 1])
def test_a_confidence_is_stored_exactly(project, confidence):
    post(project, "t:a=x", confidence=confidence, seconds=1e300)
    assert post(project, "t:a=x", confidence=confidence, seconds=1e300) == (0, 0, 1)
    assert project.get("history", task="t")["history"][0]["confidence"] == confidence


def test_an_edit_within_a_batch_stays_in_the_history_once(project):
    assert post(project, "t:a=x,a=y") == (1, 1, 0)
    assert post(project, "t:a=x,a=y") == (0, 0, 2)
    assert history(project, task="t") == [("created", "x"), ("updated", "y")]
    assert project.label("t", "majority")["probabilities"] == {"x": 0, "y": 1, "z": 0}


def test_a_delayed_retry_cannot_undo_an_edit(project):
    post(project, "t:a=x", annotated_at=at(9))
    post(project, "t:a=y", annotated_at=at(10))
    assert post(project, "t:a=x", annotated_at="2026-03-01T11:00:00+02:00") == (0, 0, 1)
    assert project.label("t", "majority")["label"] == "y"
    assert history(project, task="t") == [("created", "x"), ("updated", "y")]


def test_an_earlier_answer_that_arrives_late_is_kept_in_the_history_once(project):
    post(project, "t:a=y", annotated_at=at(10))
    for _ in range(2):
        assert post(project, "t:a=x,a=x", annotated_at=at(9)) == (0, 0, 2)
    assert history(project, task="t") == [("created", "y"), ("superseded", "x")]


def test_without_both_times_arrival_decides(project):
    post(project, "t:a=x", annotated_at=at(10))
    assert post(project, "t:a=y") == (0, 1, 0)
    assert post(project, "t:a=z", annotated_at=at(1)) == (0, 1, 0)


def test_retraction(project):
    post(project, "t:a=x,b=y", annotated_at=at(9))
    assert retract(project, "t", "a") == {"retracted": 1, "unchanged": 0}
    assert retract(project, "t", "a") == retract(project, "t", "nobody")
    assert retract(project, "t", "b", retracted_at=at(8)) == {"retracted": 0, "unchanged": 1}
    assert post(project, "t:a=x", annotated_at=at(9)) == (0, 0, 1)
    assert project.label("t", "majority")["annotations"] == 1
    assert list(project.annotators()) == ["b"]

    assert post(project, "t:a=z", annotated_at=at(10)) == (1, 0, 0)
    expected = [("created", "x"), ("retracted", None), ("created", "z")]
    assert history(project, annotator="a") == expected


def test_a_task_with_no_annotations_left_is_a_tie(project):
    post(project, "t:a=y")
    retract(project, "t", "a")
    label = project.label("t")
    assert (label["annotations"], label["tie"], label["status"]) == (0, True, "needs_annotations")


def test_history_pages_keep_the_order_of_arrival(project):
    post(project, "t3:a=x t1:a=y,b=y t2:a=z")
    post(project, "t1:a=x/0.5/y")
    entries = project.all_pages("history", annotator="a", limit=1)
    assert [(one["task"], one["label"]) for one in entries] == [
        ("t3", "x"),
        ("t1", "y"),
        ("t2", "z"),
        ("t1", "x"),
    ]
    assert (entries[-1]["confidence"], entries[-1]["second_choice"]) == (0.5, "y")
    assert len(history(project, task="t1", limit=2)) == 3
    assert len(history(project, task="t1", annotator="b")) == 1


def test_ids_of_any_script_come_back_as_sent_in_code_point_order(project):
    names = [
        "https://example.org/a b?x=1&y=%2F#z",
        "007",
        "7",
        "任务",
        "🙂" * 256,
        "'; --",
        "B",
        "a ",
    ]
    names += ['"\\', "null", "line\nbreak"]
    batch = [{"task": name, "annotator": name, "label": "x"} for name in names]
    project.post("annotations", annotations=[*batch, {"task": 7, "annotator": 7, "label": "x"}])
    assert [one["task"] for one in project.get("labels", task=names)["labels"]] == names
    assert [one["task"] for one in project.all_pages("labels", limit=2)] == sorted(names)
    assert project.label("7")["annotations"] == 1
    project.annotators()
    assert [one["annotator"] for one in project.all_pages("annotators", limit=3)] == sorted(names)


@pytest.mark.thorough
def test_concurrent_callers_get_their_own_replies(deployment, project):
    def call(n):
        mine = ProjectClient(deployment.client(replica=-(n % 2)), project.name)
        batch = rows(f"shared:a{n}=x own{n}:a={'bad' if n % 4 == 0 else 'y'}")
        stored = mine.send("annotations", annotations=batch)
        read = mine.http.get(f"{mine.path}/labels", params={"task": f"own{n}"})
        return stored.status_code, stored.json().get("created"), read.status_code

    with ThreadPoolExecutor(16) as pool:
        replies = list(pool.map(call, range(48)))
    assert replies == [(422, None, 404) if n % 4 == 0 else (200, 2, 200) for n in range(48)]
    assert project.label("shared")["annotations"] == 36


def test_a_retraction_that_overtakes_its_annotation_holds(project):
    for hour in (8, 10):
        assert retract(project, "t", "a", retracted_at=at(hour)) == {"retracted": 0, "unchanged": 1}
    assert project.get("labels")["labels"] == history(project, task="t") == []
    assert project.http.get(f"{project.path}/labels?task=t").status_code == 404

    assert post(project, "t:a=x,b=y", annotated_at=at(9)) == (1, 0, 1)
    assert project.label("t", "majority")["annotations"] == 1
    assert history(project, annotator="a") == [("retracted", None), ("superseded", "x")]
    assert post(project, "t:a=z", annotated_at=at(11)) == (1, 0, 0)


def test_a_second_retraction_holds_against_an_edit_between_the_two(project):
    post(project, "t:a=x", annotated_at=at(7))
    retract(project, "t", "a", retracted_at=at(8))
    for _ in range(2):
        assert retract(project, "t", "a", retracted_at=at(10)) == {"retracted": 0, "unchanged": 1}
    assert post(project, "t:a=y", annotated_at=at(9)) == (0, 0, 1)
    actions = [action for action, _ in history(project, task="t")]
    assert actions == ["created", "retracted", "retracted", "superseded"]


def test_erasure_takes_a_retraction_that_came_early(project):
    retract(project, "t", "a", retracted_at=at(10))
    project.post("annotators/erase", annotator="a")
    assert post(project, "t:a=x", annotated_at=at(9)) == (1, 0, 0)
