"""A project whose labels are not classes trains on its pool too, where that is borne out."""

import csv
import io
import json

import numpy as np
import pytest

from harness.kinds import SETTINGS, TAGS, crowd
from labelfuse.features.ranking import service as ranking
from tests.support.pools import ON_SQLITE_ALONE

pytestmark = pytest.mark.thorough

PARTS = {"first": range(250), "second": range(250, 500), "new": range(500, 560)}


def split(kind):
    """Give a crowd, and each project's annotations and gold. The new one has two a task."""
    people, parts = crowd(kind, tasks=560), {}
    for name, numbers in PARTS.items():
        said = [
            people.annotations[5 * n + at]
            for n in numbers
            for at in range(2 if name == "new" else 5)
        ]
        parts[name] = said, [people.gold(560)[n] for n in numbers]
    return people, parts


def filled(pool, kind, said, gold=(), **settings):
    project = pool.project(**SETTINGS[kind] | settings)
    project.post_all("annotations", said)
    project.post_all("gold", list(gold))
    project.caught_up()
    return project


def error(kind, people, labels):
    if kind == "rating":
        return np.mean([abs(one["label"] - people.truth[one["task"]]) for one in labels])
    if kind == "tags":
        cells = ((one, tag, tag in people.truth[one["task"]]) for one in labels for tag in TAGS)
        return np.mean([(one["probabilities"][tag] - has) ** 2 for one, tag, has in cells])
    return 1 - people.accuracy(labels)


def trained(pool, project):
    pool.train(project)
    return project.all_pages("labels")


@ON_SQLITE_ALONE
@pytest.mark.parametrize("kind", SETTINGS)
def test_it_gains_from_its_pool_and_forgets_them_when_they_leave(pool, kind, monkeypatch):
    people, parts = split(kind)
    backwards = {"classes": TAGS[::-1]} if kind == "tags" else {}
    members = [filled(pool, kind, *parts[name], **backwards) for name in ("first", "second")]
    alone = trained(pool, solo(pool, kind, parts))
    new = filled(pool, kind, parts["new"][0])
    together = trained(pool, new)
    assert error(kind, people, together) < error(kind, people, alone)
    assert {one["calibration"] for one in together} == {"unchecked"}
    if kind == "comparison":
        afresh = {one["item"] for one in new.get("ranking")["ranking"]}
        monkeypatch.setattr(ranking, "MOST_RANKED_AFRESH", 0)
        assert {one["item"] for one in new.get("ranking")["ranking"]} == afresh

    for one in members:
        one.change(pool=None)
    pool.run_jobs()
    assert [one["label"] for one in new.all_pages("labels")] == [one["label"] for one in alone]
    assert len(new.get("models")["models"]) == 1


def solo(pool, kind, parts):
    project = filled(pool, kind, parts["new"][0])
    project.change(pool=None)
    return project


@ON_SQLITE_ALONE
@pytest.mark.parametrize("lie", ["gold", "answers"])
def test_a_member_that_lies_does_no_harm(pool, lie):
    people, parts = split("rating")
    said, gold = parts["first"]
    if lie == "gold":
        gold = [one | {"label": 6 - one["label"]} for one in gold]
    else:  # half of the crowd is made to look as if it rated in reverse
        said = [
            one | {"label": 6 - one["label"]} if one["annotator"] < "a5" else one for one in said
        ]
    filled(pool, "rating", said, gold)
    alone = error("rating", people, trained(pool, solo(pool, "rating", parts)))
    assert error("rating", people, trained(pool, filled(pool, "rating", parts["new"][0]))) <= alone


@ON_SQLITE_ALONE
def test_another_scale_is_another_question_and_an_erasure_reaches_the_borrower(pool):
    parts = split("rating")[1]
    stranger = {"task": "t0000", "annotator": "only-there", "label": 3}
    filled(
        pool, "rating", [*parts["first"][0], stranger | {"annotator": "elsewhere"}], scale=[0, 9]
    )
    member = filled(pool, "rating", [*parts["second"][0], stranger])
    pool.train(filled(pool, "rating", parts["new"][0]))
    assert "model_versions" in pool.tables_holding("only-there")
    assert "model_versions" not in pool.tables_holding("elsewhere")
    member.post("annotators/erase", annotator="only-there")
    pool.run_jobs()
    member.caught_up()
    assert not pool.tables_holding("only-there")


@pytest.mark.parametrize("kind", SETTINGS)
def test_a_file_of_several_projects_is_a_pool_too(command, tmp_path, kind):
    people, parts = split(kind)
    files = {
        "all.jsonl": [one | {"project": name} for name in parts for one in parts[name][0]],
        "gold.jsonl": [one for name in ("first", "second") for one in parts[name][1]],
        "new.jsonl": parts["new"][0],
    }
    for name, rows in files.items():
        (tmp_path / name).write_text("\n".join(map(json.dumps, rows)))

    def error_of(*arguments):
        output = command(
            "aggregate", *arguments, "--kind", kind, *["--pairs"] * (kind == "comparison")
        )
        rows = [
            one
            for one in csv.DictReader(io.StringIO(output.out))
            if one.get("project", "new") == "new"
        ]
        for one in rows:
            one["label"] = float(one["label"]) if kind == "rating" else one.get("chosen")
            one["probabilities"] = {tag: float(one.get(f"p_{tag}", 0)) for tag in TAGS}
        return error(kind, people, rows)

    pooled = error_of("all.jsonl", "--gold", "gold.jsonl", "--project-field", "project")
    assert pooled < error_of("new.jsonl")
