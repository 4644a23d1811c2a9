"""What ratings, tags and comparisons do just as a project of classes does."""

import pytest

from harness.kinds import crowd

SIDES = {"left": "b", "right": "a"}
ANSWERS = {  # what goes with every label, and two labels that differ
    "rating": ({}, 2.0, 4.5),
    "tags": ({}, [], ["art", "news"]),
    "comparison": (SIDES, "a", "b"),
}


def said(kind, annotator, label, task="t"):
    return {"task": task, "annotator": annotator, "label": label, **ANSWERS[kind][0]}


def test_retries_edits_retractions_and_their_history(kind, create):
    project, (sides, one, other) = create(kind), ANSWERS[kind]
    for label, outcome in ((one, "created"), (one, "unchanged"), (other, "updated")):
        assert project.post("annotations", annotations=[said(kind, "ann", label)])[outcome] == 1
        assert project.label("t")["label"] == label
    (shown,) = project.get("tasks", task="t")["tasks"][0]["annotations"]
    assert shown["label"] == other
    assert {side: shown[side] for side in SIDES if side in shown} == sides
    project.post("annotations/retract", annotations=[{"task": "t", "annotator": "ann"}])
    assert project.label("t")["annotations"] == 0
    history = project.get("history", task="t")["history"]
    assert [(entry["action"], entry["label"]) for entry in history] == [
        ("created", one),
        ("updated", other),
        ("retracted", None),
    ]


@pytest.mark.thorough
def test_gold_wins_has_a_history_and_scores_annotators(kind, create):
    project, (_, one, other) = create(kind), ANSWERS[kind]
    project.post("gold", gold=[{"task": "t", "label": other, "picked": "random"}])
    assert project.label("t")["label"] == other
    answers = [said(kind, "ann", one), said(kind, "bob", other), said(kind, "cy", other)]
    project.post("annotations", annotations=answers)
    assert project.send("gold", gold=[{"task": "t", "label": one, "expected": None}]).is_error
    project.post("gold", gold=[{"task": "t", "label": one, "expected": other}])

    label = project.label("t")
    assert (label["label"], label["confidence"], label["status"]) == (one, 1, "done")
    latest = project.get("gold/history")["changes"][0]
    assert (latest["new"]["label"], latest["previous"]["label"]) == (one, other)
    scores = {n: (s["gold_accuracy"], s["agreement"]) for n, s in project.annotators().items()}
    assert scores == {"ann": (1, 0), "bob": (0, 0.5), "cy": (0, 0.5)}
    project.settled()
    assert project.get("changes")["changes"][-1]["label"] == one


@pytest.mark.thorough
def test_explanations_exclusion_and_erasure(kind, create):
    project, (_, one, other) = create(kind), ANSWERS[kind]
    project.post("annotations", annotations=[said(kind, who, one) for who in "abcd"])
    with_one = project.label("t")["label"]
    project.post("annotations", annotations=[said(kind, "odd", other)])
    effects = {it["annotator"]: it for it in project.get("explanation", task="t")["annotations"]}
    assert effects["odd"]["moved"] < 0 < effects["a"]["moved"]
    assert (effects["odd"]["label"], effects["odd"]["label_without"]) == (other, with_one)

    project.post("annotators/exclude", annotator="odd")
    assert (project.label("t")["label"], project.label("t")["annotations"]) == (one, 4)
    project.post("annotators/erase", annotator="odd")
    assert project.annotators().keys() == set("abcd")
    assert project.get("history", annotator="odd")["history"] == []


@pytest.mark.thorough
def test_hand_out_prefers_doubt_and_done_tasks_are_kept(kind, create):
    project = create(kind, gold_rate=0, keep_done=True, target_confidence=0.8)
    _, one, other = ANSWERS[kind]
    project.post("annotations", annotations=[said(kind, who, one, "sure") for who in "abcdefgh"])
    project.post("annotations", annotations=[said(kind, "a", one), said(kind, "b", other)])
    assert project.settled()["statuses"] == {"done": 1, "needs_annotations": 1, "needs_expert": 0}
    offered = project.post("next-tasks", annotator="z", count=5)["tasks"]
    assert [it["task"] for it in offered] == ["t"]
    assert [it["task"] for it in project.get("disputes")["labels"]] == ["t"]

    against = [said(kind, f"new{n}", other, "sure") for n in range(30)]
    project.post("annotations", annotations=against)
    assert (project.label("sure")["label"], project.label("sure")["kept"]) == (one, True)
    assert project.settled()["doubted"] == 1


def test_what_is_for_other_kinds_is_refused_with_what_applies(kind, create):
    project, baseline = create(kind), crowd(kind, tasks=0).baseline
    project.post("annotations", annotations=[said(kind, "a", ANSWERS[kind][1])])
    refused = project.http.get(f"{project.path}/labels?task=t&method=dawid_skene")
    assert refused.status_code == 422
    assert f"these do: 'auto', '{baseline}'" in refused.json()["detail"]
    assert "these do: 'auto'" in project.send("jobs", kind="superla").json()["detail"]
    second = said(kind, "b", ANSWERS[kind][1]) | {"second_choice": "art"}
    assert "annotations[0].second_choice" in project.send("annotations", annotations=[second]).text


@pytest.mark.slow
@pytest.mark.parametrize("deployment", ["production"], indirect=True)
def test_a_trained_model_beats_the_baseline_and_is_about_as_sure_as_it_is_right(kind, create):
    project, people = create(kind), crowd(kind, tasks=500)
    project.post_all("annotations", people.annotations)
    project.post_all("gold", people.gold(150))
    project.train("auto")
    labels = project.all_pages("labels")[150:]
    plain = project.all_pages("labels", method=people.baseline)[150:]
    assert people.accuracy(labels) > people.accuracy(plain) + 0.02
    confidence = sum(one["confidence"] for one in labels) / len(labels)
    assert confidence == pytest.approx(people.accuracy(labels), abs=0.1)
    assert {(one["model_version"], one["calibration"]) for one in labels} == {(1, "checked")}
    assert project.get("models")["models"][0]["held_out"]["tasks"] > 15
    assert project.settled()["tasks"] == 500
