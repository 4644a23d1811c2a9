"""Exports, releases, spot checks and quality reports of ratings, tags and comparisons."""

import csv
import io
import json

import numpy as np
import pyarrow.parquet
import pytest

from harness.kinds import TAGS, crowd

DETAILS = {
    "rating": ["low", "high"],
    "tags": [f"p_{tag}" for tag in TAGS],
    "comparison": ["left", "right", "p_left", "p_right", "p_tie"],
}


def download(project, route, **query):
    reply = project.http.get(f"{project.path}/{route}", params=query)
    assert reply.is_success, reply.text
    if query.get("format") == "parquet":
        return pyarrow.parquet.read_table(io.BytesIO(reply.content)).to_pylist()
    if query.get("format") == "csv":
        return list(csv.DictReader(io.StringIO(reply.text)))
    return list(map(json.loads, reply.text.splitlines()))


@pytest.fixture
def filled(kind, create):
    project, people = create(kind), crowd(kind, tasks=120, per_task=3)
    project.post_all("annotations", people.annotations)
    project.post_all("gold", people.gold(10))
    return project, people


@pytest.mark.thorough
def test_exports_and_releases_hold_the_labels_that_are_read(kind, filled):
    project, people = filled
    labels = {one["task"]: one["label"] for one in project.all_pages("labels")}
    made = project.post("releases", name="v1")
    assert (made["kind"], made["tasks"], made["gold_tasks"]) == (kind, 120, 10)
    assert made["alpha"] == pytest.approx(project.get("report")["alpha"])
    for route in ("export/labels", "releases/v1/labels"):
        assert {one["task"]: one["label"] for one in download(project, route)} == labels
        for form in ("csv", "parquet"):
            rows = download(project, route, format=form)
            assert list(rows[0])[-len(DETAILS[kind]) :] == DETAILS[kind]
            read = str if kind == "comparison" else lambda cell: json.loads(str(cell))
            assert {one["task"]: read(one["label"]) for one in rows} == labels

    exported = download(project, "export/annotations")
    key = ("task", "annotator")
    given = sorted(people.annotations, key=lambda one: [one[name] for name in key])
    assert [{name: one[name] for name in given[0]} for one in exported] == given
    for content in ("annotations", "history", "gold", "tasks"):
        assert download(project, f"export/{content}", format="parquet")
    assert len(download(project, "export/labels", method=people.baseline)) == 120


@pytest.mark.thorough
def test_a_release_differs_only_where_a_label_did(kind, filled):
    project, people = filled
    project.post("releases", name="v1")
    wrong = next(
        x for x in project.all_pages("labels") if not people.is_right(x["task"], x["label"])
    )
    project.post("gold", gold=[{"task": wrong["task"], "label": people.truth[wrong["task"]]}])
    project.post("releases", name="v2")
    (found,) = project.get("releases/v2/difference", since="v1")["differences"]
    assert (found["previous_label"], found["label"]) == (
        wrong["label"],
        people.truth[wrong["task"]],
    )


@pytest.mark.thorough
@pytest.mark.parametrize("release", [None, "v1"])
def test_a_check_of_every_task_finds_the_true_figures(kind, filled, release):
    project, people = filled
    labels = project.all_pages("labels")
    project.post("releases", name="v1")
    check = project.post("spot-checks", size=500, release=release)
    route = f"spot-checks/{check['id']}"
    assert project.get(route)["accuracy"]["estimate"] is None
    blind = project.get(f"{route}/tasks")["tasks"][0]
    assert (blind["left"] is not None) == (kind == "comparison")
    answers = [{"task": one["task"], "label": people.truth[one["task"]]} for one in check["tasks"]]
    project.post("gold", gold=answers)

    found = project.get(route)
    assert set(found["accuracy"].values()) == {people.accuracy(labels)}
    measures = {name: one["estimate"] for name, one in found["measures"].items()}
    given, truth = [one["label"] for one in labels], list(people.truth.values())
    if kind == "rating":
        error = np.subtract(given, truth)
        true = {"mae": np.abs(error).mean(), "rmse": np.mean(error**2) ** 0.5, "bias": error.mean()}
        assert measures == pytest.approx(true)
    if kind == "tags":
        said, has = (
            np.array([[tag in one for tag in TAGS] for one in it]) for it in (given, truth)
        )
        assert measures == {
            "micro_f1": pytest.approx(2 * (said & has).sum() / (said.sum() + has.sum()))
        }
        art = {name: one["estimate"] for name, one in found["classes"]["art"].items()}
        said, has = said[:, 0], has[:, 0]
        true = {"share": has.mean(), "precision": has[said].mean(), "recall": said[has].mean()}
        assert art == pytest.approx(true)
    page = project.http.get(f"{project.path}/releases/v1/report").text
    assert f"{people.accuracy(labels):.1%}" in page
    assert ("root mean square error" in page, "Each tag" in page) == (
        kind == "rating",
        kind == "tags",
    )


def test_soft_labels_are_for_ratings_and_tags_and_pairs_for_comparisons(kind, filled):
    project, _ = filled
    project.post("tasks", tasks=[{"task": "t0050", "text": "words"}])
    offered, refused = ("pairs", "soft-labels")[:: 1 if kind == "comparison" else -1]
    assert project.http.get(f"{project.path}/export/{refused}").status_code == 409
    (row,) = (one for one in download(project, f"export/{offered}") if one["task"] == "t0050")
    assert row.get("label", row.get("chosen")) == project.label("t0050")["label"]
    assert "words" in download(project, f"export/{offered}", format="csv").__str__()


def test_pairs_take_their_texts_from_metadata_and_leave_out_ties(create):
    project = create("comparison")
    votes = {"won": ["b", "b", "a"], "tied": ["tie", "tie"], "even": ["a", "b"]}
    project.post(
        "annotations",
        annotations=[
            {"task": task, "annotator": who, "left": "a", "right": "b", "label": label}
            for task, labels in votes.items()
            for who, label in enumerate(labels)
        ],
    )
    won = {"task": "won", "text": "Greet me.", "metadata": {"b": "Hello!"}}
    unasked = {"task": "unasked", "left": "a", "right": "b"}
    project.post("tasks", tasks=[won, unasked, {"task": "bare", "text": "?"}])
    (pair,) = download(project, "export/pairs", method="majority")
    assert (pair["prompt"], pair["chosen"], pair["rejected"]) == ("Greet me.", "Hello!", "a")
    assert (pair["chosen_item"], pair["probability"]) == ("b", pytest.approx(2 / 3))
    assert len(download(project, "export/labels", format="parquet")) == 5
    assert project.post("releases", name="v1")["left_out"] == 1
    assert project.post("spot-checks")["size"] == 4


def test_a_release_keeps_the_ranking_of_its_time(create):
    project, people = create("comparison"), crowd("comparison", tasks=60, per_task=2)
    project.post_all("annotations", people.annotations[:80])
    then = download(project, "export/ranking")
    assert project.post("releases", name="v1")["ranked_items"] == len(then) > 2
    project.post_all("annotations", people.annotations[80:])
    assert download(project, "export/ranking") != then
    assert download(project, "releases/v1/ranking") == then
    assert download(project, "releases/v1/ranking", format="parquet") == then

    project.http.delete(f"{project.path}/releases/v1").raise_for_status()
    project.post("releases", name="v1")
    assert download(project, "releases/v1/ranking") == download(project, "export/ranking")


def test_a_release_of_ratings_says_that_it_has_no_ranking(create):
    project = create("rating")
    project.post_all("annotations", crowd("rating", tasks=3, per_task=2).annotations)
    project.post("releases", name="v1")
    reply = project.http.get(f"{project.path}/releases/v1/ranking")
    assert (reply.status_code, "holds no ranking" in reply.text) == (409, True)
