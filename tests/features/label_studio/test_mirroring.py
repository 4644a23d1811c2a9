"""Label Studio's webhooks, and imports of its exports beside them."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings

from harness.project import ProjectClient
from tests.files.test_fuzz import damaged_json
from tests.support.exports import annotation, as_csv, as_jsonl, result, task
from tests.support.label_studio import BIRDS, SECRET, deleted, deliver, saved, state

EVENTS = [
    saved(annotation(1, 1, 5, "wren", 1)),
    saved(annotation(1, 1, 5, "tit", 2), action="ANNOTATION_UPDATED"),
    saved(annotation(2, 1, 6, "owl", 3), annotation(3, 1, 6, "wren", 4)),
    deleted("annotations", 3),
    saved(annotation(4, 2, 5, "owl", 5)),
    saved(annotation(4, 2, 5, "owl", 6, ground_truth=True), action="ANNOTATION_UPDATED"),
    saved(annotation(5, 2, 6, "tit", 7)),
    saved(annotation(6, 2, 6, "wren", 8, was_cancelled=True)),
    saved(annotation(7, 3, 5, "tit", 9), annotation(8, 3, 6, "tit", 9, ground_truth=True)),
    deleted("tasks", 3),
    {"action": "PROJECT_UPDATED"},
    {"action": "ANNOTATION_CREATED"},
]
OUTCOME = {"1": ("song 1", None, {"5": "tit", "6": "owl"}), "2": ("song 2", "owl", {"6": "tit"})}


@pytest.fixture
def birds(http):
    return ProjectClient.create(http, BIRDS)


@pytest.mark.thorough
@pytest.mark.parametrize("seed", range(4))
def test_any_order_and_any_repeats_give_the_same(birds, seed):
    events = EVENTS if seed == 0 else random.Random(seed).sample(EVENTS * 2, 2 * len(EVENTS))
    with ThreadPoolExecutor(8 if seed == 3 else 1) as pool:
        assert {one.status_code for one in pool.map(lambda e: deliver(birds, e), events)} == {200}
    assert state(birds) == OUTCOME
    assert {who: one["annotations"] for who, one in birds.annotators().items()} == {"5": 1, "6": 2}


def test_a_log_of_the_bodies_reads_as_the_service_does(command, tmp_path):
    (tmp_path / "log").write_text(as_jsonl(one | {"project": {}} for one in EVENTS[::-1]))
    assert command("aggregate", "log", "--method", "majority").out.splitlines()[1:] == [
        "1,owl,0.5,0.5,0.5",
        "2,tit,1.0,0.0,1.0",
    ]


def test_an_import_fills_gaps_and_doubles_nothing(birds, remote_command, tmp_path):
    for event in EVENTS:
        deliver(birds, event)
    stale = [annotation(1, 1, 5, "wren", 1), annotation(3, 1, 6, "wren", 4)]
    export = [task(1, *stale, annotation(9, 1, 7, "owl", 9)), task(2, EVENTS[5]["annotation"])]
    export.append(task(3, annotation(7, 3, 5, "tit", 9)))
    (tmp_path / "export.json").write_text(json.dumps(export))
    header = ["id", "annotation_id", "annotator", "bird", "updated_at"]
    by_email = [
        [2, n, "b@example.org", "tit", f"2026-05-01T08:0{m}:00Z"] for n, m in ((5, 7), (4, 6))
    ]
    (tmp_path / "export.csv").write_text(as_csv([header, *by_email]))
    assert "1 created, 0 updated" in remote_command("import", birds.name, "export.json").err
    assert "0 created" in remote_command("import", birds.name, "export.csv").err
    assert state(birds) == OUTCOME | {"1": ("song 1", None, {"5": "tit", "6": "owl", "7": "owl"})}
    deliver(birds, deleted("annotations", 9))
    assert state(birds) == OUTCOME


def test_confidence_and_second_choice_come_along_as_an_import_has_them(
    birds, remote_command, tmp_path
):
    extras = (
        result("confidence", 3, kind="rating"),
        result("runner_up", "Owl"),
        result("mood", "calm"),
    )
    deliver(birds, saved(given := annotation(1, 1, 5, "WREN", 1, *extras)))
    (stored,) = birds.get("tasks", task=1)["tasks"][0]["annotations"]
    fields = ("label", "confidence", "second_choice", "seconds")
    assert [stored[one] for one in fields] == ["wren", pytest.approx(0.8), "owl", 2.5]
    (tmp_path / "export.json").write_text(json.dumps([task(1, given)]))
    output = remote_command("import", birds.name, "export.json", "--label-field", "bird")
    assert "0 created, 0 updated" in output.err


def test_what_cannot_be_stored_is_named_and_the_rest_is_kept(birds):
    bad = [annotation(2, 1, 6, "emu", 1), annotation(3, 1, 7, "wren+tit", 1)]
    unclear = annotation(4, 1, 8, "wren", 1, result("other", "tit"))
    reply = deliver(birds, saved(unclear, annotation(1, 1, 5, "wren", 1), *bad))
    causes = [one["detail"] for one in reply.json()["errors"]]
    assert (reply.status_code, state(birds)["1"][2]) == (422, {"5": "wren"})
    for cause, part in zip(
        causes, ["?label_field=", "'emu' is not a class", "multi-label"], strict=True
    ):
        assert part in cause
    assert deliver(birds, saved(unclear), label_field="other").json()["created"] == 1


def test_gold_that_an_expert_corrected_outlives_the_annotation(birds):
    deliver(birds, EVENTS[5])
    birds.post("gold", gold=[{"task": "2", "label": "wren"}])
    deliver(birds, deleted("annotations", 4))
    assert state(birds)["2"][1] == "wren"


@pytest.mark.thorough
def test_a_full_bulk_event_is_taken(birds):
    padding = {f"field{n}": None for n in range(40)}
    many = [annotation(n, n // 3, n % 3, "wren", 1, **padding) for n in range(5000)]
    assert deliver(birds, saved(*many)).json()["created"] == 5000


def test_secrets_reach_neither_the_log_nor_the_database(embedded):
    project = ProjectClient.create(embedded.client(), BIRDS)
    event = saved(annotation(1, 1, 5, "wren", 1, secret=SECRET), annotation(2, 1, 6, "emu", 1))
    event["task"][0]["data"]["password"] = SECRET
    assert SECRET not in deliver(project, event).text
    assert state(project)["1"][2] == {"5": "wren"}
    for file in (embedded.log, *(embedded.folder / "data").glob("labelfuse.db*")):
        assert SECRET.encode() not in file.read_bytes()


@settings(max_examples=60, suppress_health_check=list(HealthCheck))
@given(event=damaged_json(EVENTS[:10]))
def test_no_body_gets_a_500(birds, event):
    assert deliver(birds, event).status_code in (200, 422)
