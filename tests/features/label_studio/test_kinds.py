"""Webhooks of the Rating, Number, multiple Choices and Pairwise controls."""

import pytest

from harness.kinds import SETTINGS
from harness.project import ProjectClient
from tests.cli.test_import_kinds import selected, stored
from tests.support.exports import annotation, result
from tests.support.label_studio import deleted, deliver

PAIR = {"text1": "wren", "text2": "owl"}


def saved(*annotations, data=PAIR):
    tasks = [{"id": one["task"], "data": data} for one in annotations]
    return {"action": "ANNOTATIONS_CREATED", "annotation": annotations, "task": tasks}


def said(number, *results, task=1, **fields):
    return annotation(number, task, number, "", number, *results, **fields)


def stars(number, control="stars"):
    return result(control, number, kind="rating")


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("kind", "results", "label"),
    [
        ("rating", [stars(4), stars(5, "confidence"), result("mood", "calm")], 4),
        ("rating", [result("stars", 2.5, kind="number")], 2.5),
        ("tags", [result("about", "News", "art"), result("mood", "calm")], ["art", "news"]),
        ("tags", [], []),
        ("comparison", [selected("right")], "owl"),
        ("comparison", [result("best", "Left is better")], "wren"),
        ("rating", [result("quality", "4 - good"), stars(2, "confidence")], 4),
    ],
    ids=range(7),
)
def test_a_vote_and_gold_are_mirrored_and_taken_back(http, kind, results, label):
    project = ProjectClient.create(http, **SETTINGS[kind])
    event = saved(said(1, *results), said(2, *results, ground_truth=True))
    assert deliver(project, event).json()["created"] == 1
    assert deliver(project, event).json()["created"] == 0
    assert stored(project) == {"1": (label, {"1": label})}
    deliver(project, deleted("annotations", 1, 2))
    assert stored(project) == {"1": (None, {})}


@pytest.mark.parametrize(
    ("kind", "good", "bad", "cause"),
    [
        ("rating", stars(3), [stars(9)], "off the scale of 1 to 5"),
        ("rating", stars(3), [result("stars", "4/10")], "out of 10"),
        ("tags", result("about", "art"), [result("about", "art", "birds")], "'birds' is not a tag"),
        ("comparison", selected("left"), [selected("above")], "neither 'wren' nor 'owl'"),
    ],
    ids=range(4),
)
def test_a_bad_answer_is_named_and_the_rest_are_stored(http, kind, good, bad, cause):
    project = ProjectClient.create(http, **SETTINGS[kind])
    reply = deliver(project, saved(said(1, good), said(2, *bad)))
    assert reply.status_code == 422
    assert cause in reply.text
    assert list(stored(project)["1"][1]) == ["1"]


@pytest.fixture
def compared(http):
    return ProjectClient.create(http, **SETTINGS["comparison"])


def test_the_items_are_under_usual_or_named_keys_and_keep_their_sides(compared):
    event = saved(said(1, selected("left")), data={"old": "wren", "new": "owl"})
    assert "?left_field=NAME" in deliver(compared, event).text
    deliver(compared, event, left_field="old", right_field="new")
    (task,) = compared.all_pages("tasks")
    assert task["pair"] == ["owl", "wren"]
    assert [task["annotations"][0][one] for one in ("left", "label")] == ["wren", "wren"]


def test_the_url_may_say_which_choice_stands_for_which_side(compared):
    event = saved(said(1, result("best", "0")))
    assert "'0' is neither 'wren' nor 'owl'" in deliver(compared, event).text
    assert "winners" in deliver(compared, event, winners="0").json()["detail"]
    deliver(compared, event, winners="1,0")
    assert stored(compared) == {"1": (None, {"1": "owl"})}


def test_a_task_keeps_its_pair(compared):
    deliver(compared, saved(said(1, selected("left"))))
    others = (said(2, selected("left")), said(3, selected("left"), task=2))
    reply = deliver(compared, saved(*others, data={"left": "tit", "right": "owl"}))
    assert "another pair needs another task" in reply.text
    assert stored(compared) == {"1": (None, {"1": "wren"}), "2": (None, {"3": "tit"})}


def test_a_late_comparison_does_not_bring_back_a_deleted_task(compared):
    deliver(compared, deleted("tasks", 1))
    assert deliver(compared, saved(said(1, selected("left")))).status_code == 200
    assert stored(compared) == {}
