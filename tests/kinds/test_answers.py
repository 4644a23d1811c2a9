"""What is particular to each kind's answers and settings."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.project import ProjectClient

GOOD = {
    "rating": {"label": 3},
    "tags": {"label": ["art"]},
    "comparison": {"left": "a", "right": "b", "label": "a"},
}


def post(project, *answers, task="t"):
    items = [{"task": task, "annotator": f"a{n}", **one} for n, one in enumerate(answers)]
    return project.send("annotations", annotations=items)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("kind", "change", "cause"),
    [
        ("rating", {"label": 5.5}, "label: 5.5 is off this project's scale, which is 1 to 5"),
        ("rating", {"label": 0}, "label: 0 is off"),
        ("rating", {"label": "nan"}, "label: 'nan' is not a number"),
        ("rating", {"label": True}, "label: must be"),
        ("rating", {"label": [3]}, "label: a list is not a number"),
        ("rating", {"left": "a"}, "left: is only for projects of the kind 'comparison'"),
        ("tags", {"label": ["art", "cars"]}, "label: 'cars' is not a tag"),
        ("tags", {"label": "art"}, "label: must be a list"),
        ("tags", {"label": ["art", " "]}, "label[1]: must not be blank"),
        ("comparison", {"label": "c"}, "label: 'c' is neither 'a' nor 'b', nor 'tie'"),
        ("comparison", {"label": 1.5}, "label: must be the name of the winner"),
        ("comparison", {"right": None}, "right: is missing"),
        ("comparison", {"right": "a"}, "right: 'a' cannot be compared with itself"),
        ("comparison", {"right": "c"}, "task: 't' compares 'a' with 'b'"),
    ],
)
def test_a_bad_answer_is_named_and_nothing_is_stored(create, kind, change, cause):
    project = create(kind)
    refused = post(project, GOOD[kind], GOOD[kind] | change)
    assert refused.status_code == 422
    assert refused.json()["detail"].startswith(f"annotations[1].{cause}")
    assert project.get("labels")["labels"] == []


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"kind": "rating"}, "scale: a project of the kind 'rating' needs one"),
        ({"kind": "rating", "scale": [5, 1]}, "scale: must be the lowest"),
        ({"kind": "rating", "scale": [1, 5], "classes": [1, 2]}, "classes: a project of the kind"),
        ({"kind": "tags"}, "classes: a project of the kind 'tags' needs at least 1"),
        ({"kind": "comparison", "scale": [1, 5]}, "scale: is only for"),
        ({"kind": "comparison", "tolerance": 1}, "tolerance: is only for"),
        ({"kind": "essay"}, "kind: must be one of 'class'"),
        ({}, "classes: a project of the kind 'class' needs at least 2"),
    ],
)
def test_settings_have_to_suit_the_kind(in_process, settings, cause):
    refused = in_process.client().post("/v1/projects", json={"name": "unsuited", **settings})
    assert (refused.status_code, refused.json()["detail"][: len(cause)]) == (422, cause)


def test_a_class_project_takes_no_sides_and_has_no_mean_or_ranking(in_process):
    project = ProjectClient.create(in_process.client())
    assert "left: is only for" in post(project, {"label": "x", "left": "x", "right": "y"}).text
    post(project, {"label": "x"})
    assert "these do: 'auto'" in project.http.get(f"{project.path}/labels?task=t&method=mean").text
    assert project.http.get(f"{project.path}/ranking").status_code == 409
    assert "low" not in project.label("t")


def test_a_rating_has_an_interval_and_a_tolerance(create):
    project = create("rating", scale=[-10, 10])
    post(project, {"label": 1}, {"label": 2.5}, {"label": "-0.5"})
    assert post(project, {"label": 1.0}).json()["unchanged"] == 1
    before = project.label("t", "mean")
    assert -10 < before["low"] < before["label"] == 1 < before["high"] < 10
    project.change(tolerance=before["high"] - 1)
    assert project.label("t", "mean")["confidence"] == pytest.approx(0.9)
    project.post("gold", gold=[{"task": "t", "label": 0}])
    assert [project.label("t")[field] for field in ("low", "label", "high")] == [0, 0, 0]
    assert project.get("gold/history")["changes"][0]["new"]["label"] == 0
    assert project.send("classes", classes=["x"]).status_code == 409


@pytest.mark.thorough
def test_tags_can_be_added_and_merged(create):
    project = create("tags")
    post(project, {"label": ["news", "art", "art"]}, {"label": ["art", "sport"]}, {"label": []})
    assert post(project, {"label": ["art", "news"]}).json()["unchanged"] == 1
    shares = {"art": 2 / 3, "food": 0, "news": 1 / 3, "sport": 1 / 3}
    assert project.label("t", "majority")["probabilities"] == pytest.approx(shares)
    assert project.annotators()["a0"]["agreement"] == 0

    project.post("classes", classes=["cars"])
    project.post("classes/merge", classes=["news", "sport"], into="current")
    label = project.label("t", "majority")
    assert label["label"] == ["art", "current"]
    assert list(label["probabilities"]) == ["art", "cars", "current", "food"]
    assert project.annotators()["a0"]["agreement"] == 0.5
    assert project.get("history", annotator="a0")["history"][0]["label"] == ["art", "news"]


def test_ties_and_an_item_that_is_called_tie(create):
    project = create("comparison")
    post(project, *[{"left": "a", "right": "b", "label": "tie"}] * 5)
    assert project.label("t")["label"] == "tie"
    assert sum(project.label("t")["probabilities"].values()) == pytest.approx(1)
    sides = {"left": "tie", "right": "scarf"}
    post(project, *({**sides, "label": one} for one in ("tie", "tie", "draw")), task="neck")
    shares = {"scarf": 0, "tie": 2 / 3, "draw": 1 / 3}
    assert project.label("neck", "majority")["probabilities"] == pytest.approx(shares)


@pytest.mark.thorough
def test_a_pair_can_come_first_and_is_handed_out_on_either_side(create):
    project = create("comparison", min_annotations=20)
    project.post("tasks", tasks=[{"task": "t", "left": "b", "right": "a"}])
    assert project.get("tasks", task="t")["tasks"][0]["pair"] == ["a", "b"]
    assert project.label("t")["probabilities"].keys() == {"a", "b", "tie"}
    project.settled()
    offers = [project.post("next-tasks", annotator=n)["tasks"][0] for n in range(12)]
    assert {one["left"] + one["right"] for one in offers} == {"ab", "ba"}
    refused = project.send("gold", gold=[{"task": "t", "label": "c"}])
    assert "gold[0].label: 'c' is neither" in refused.text

    project.post("tasks/delete", tasks=[{"task": "t"}])
    project.post("tasks", tasks=[{"task": "t", "text": "no pair yet"}])
    assert project.label("t")["label"] is None
    project.post("gold", gold=[{"task": "t", "label": "c"}])
    assert "the gold of 't' does not fit" in post(project, GOOD["comparison"]).text
    assert post(project, {"left": "c", "right": "a", "label": "a"}).is_success
    assert project.label("t")["probabilities"] == {"a": 0, "c": 1, "tie": 0}


@pytest.mark.thorough
def test_a_wrong_pair_fails_no_other_post_that_arrives_with_it(create):
    project = create("comparison")
    post(project, GOOD["comparison"])

    def status(number):
        item = {"task": "t", "annotator": number, **GOOD["comparison"], "right": "bc"[number % 2]}
        return project.send("annotations", annotations=[item]).status_code

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(status, range(40))) == [200, 422] * 20
    assert project.label("t")["annotations"] == 21
