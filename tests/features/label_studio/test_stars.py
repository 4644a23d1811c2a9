"""Ground truth that moves, annotations that no person made, and deletions that send no event."""

import json
import re
from itertools import permutations
from pathlib import Path

import pytest

from harness.project import ProjectClient
from tests.support.exports import annotation, as_csv, as_jsonl, task
from tests.support.label_studio import BIRDS, deleted, deliver, saved, state

DOCS = Path(__file__).parents[3] / "docs" / "label-studio.md"
STAR_A = annotation(1, 1, 5, "wren", 2, ground_truth=True)
STAR_B = annotation(2, 1, 6, "owl", 3, ground_truth=True)
UNSTAR_B = annotation(2, 1, 6, "owl", 4)


@pytest.fixture
def birds(http):
    return ProjectClient.create(http, BIRDS)


@pytest.fixture
def take(birds, remote_command, tmp_path):
    def import_export(*annotations):
        (tmp_path / "export.json").write_text(json.dumps([task(1, *annotations)]))
        remote_command("import", birds.name, "export.json")
        return state(birds)["1"][1:]

    return import_export


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("last", "gold", "votes"),
    [
        (saved(STAR_B), "owl", {"5": "wren"}),
        (saved(UNSTAR_B), None, {"5": "wren", "6": "owl"}),
        (deleted("annotations", 2), None, {"5": "wren"}),
    ],
    ids=["starred", "unstarred", "deleted"],
)
def test_a_new_star_ends_the_old_one_in_any_order(in_process, last, gold, votes):
    http = in_process.client()
    for events in permutations([saved(STAR_A), saved(STAR_B), last]):
        birds = ProjectClient.create(http, BIRDS)
        for event in (*events, saved(STAR_A)):
            deliver(birds, event)
        assert state(birds)["1"][1:] == (gold, votes)


def test_a_comparison_that_loses_its_star_is_a_vote_with_its_sides(http):
    project = ProjectClient.create(http, [], kind="comparison")
    for number, side in ((1, "left"), (2, "right")):
        chosen = {"from_name": "best", "type": "pairwise", "value": {"selected": side}}
        event = saved(annotation(number, 1, number, "", number, chosen, ground_truth=True))
        event["task"]["data"] = {"left": "tea", "right": "coffee"}
        deliver(project, event).raise_for_status()
    (stored,) = project.get("tasks")["tasks"]
    assert stored["gold"] == "coffee"
    assert [(one["label"], one["left"]) for one in stored["annotations"]] == [("tea", "tea")]
    deliver(project, deleted("annotations", 2))
    assert project.get("tasks")["tasks"][0]["gold"] is None


def test_an_import_withdraws_a_star_that_went_unannounced(take):
    vote_b = annotation(2, 1, 6, "owl", 1)
    assert take(STAR_A, vote_b) == ("wren", {"6": "owl"})
    withdrawn = (None, {"5": "wren", "6": "owl"})
    assert take(STAR_A | {"ground_truth": False}, UNSTAR_B) == withdrawn
    assert take(STAR_A, vote_b) == withdrawn, "an older export changes nothing"
    assert take(annotation(1, 1, 5, "wren", 5, ground_truth=True), UNSTAR_B) == (
        "wren",
        {"6": "owl"},
    )


OWN = annotation(1, 1, 5, "wren", 1)
BULK = annotation(2, 1, 5, "owl", 2, parent_prediction=70, lead_time=None)
ACCEPTED = annotation(3, 1, 6, "owl", 3, parent_prediction=70)


def test_an_annotation_made_in_bulk_from_a_prediction_is_no_vote(birds):
    deliver(birds, saved(OWN, BULK, ACCEPTED))
    assert state(birds)["1"][1:] == (None, {"5": "wren", "6": "owl"})
    deliver(birds, saved(annotation(2, 1, 5, "tit", 4, parent_prediction=70)))
    assert state(birds)["1"][2]["5"] == "tit", "until the person has worked on it"


def test_nor_does_an_import_make_it_one(birds, take, remote_command, tmp_path):
    assert take(OWN, BULK, ACCEPTED) == (None, {"5": "wren", "6": "owl"})
    header = ["id", "annotation_id", "annotator", "bird", "updated_at", "lead_time"]
    (tmp_path / "flat.csv").write_text(as_csv([header, [1, 2, 5, "owl", BULK["updated_at"], ""]]))
    assert "0 created, 0 updated" in remote_command("import", birds.name, "flat.csv").err


def test_a_log_of_the_bodies_follows_both_rules(command, tmp_path):
    bulk = annotation(9, 1, 5, "tit", 9, parent_prediction=70, lead_time=None)
    events = [saved(one) | {"project": {}} for one in (UNSTAR_B, bulk, STAR_B, STAR_A)]
    (tmp_path / "log").write_text(as_jsonl(events))
    labels = command("aggregate", "log", "--method", "majority").out
    assert labels.splitlines()[1:] == ["1,owl,0.5,0.5,0.5"]


def test_the_documented_way_to_catch_up_on_deletions(embedded, tmp_path, monkeypatch):
    birds = ProjectClient.create(embedded.client(), BIRDS)
    deliver(birds, saved(OWN, annotation(2, 1, 6, "owl", 1), annotation(3, 2, 5, "tit", 1)))
    (tmp_path / "export.json").write_text(json.dumps([task(1, OWN)]))
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("LABELFUSE_URL", embedded.urls[0])
    monkeypatch.setenv("LABELFUSE_API_KEY", embedded.admin_key)
    (program,) = re.findall(r"```python manual\n(.*?)```", DOCS.read_text(), re.DOTALL)
    exec(program.replace("birds", birds.name), {})
    assert state(birds) == {"1": ("song 1", None, {"5": "wren"})}
