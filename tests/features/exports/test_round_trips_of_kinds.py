"""The exports of ratings, tags and comparisons import again too."""

import csv
import secrets
from pathlib import Path

import pytest

from harness.project import ProjectClient
from tests.features.exports.test_round_trips import download, records, stored

NAMES = ["cat", "Cat", "1.0", "=x", " вода ", "a|b", "[]", "left"]
SETTINGS = {
    "rating": {"classes": [], "scale": [-2000, 2000]},
    "tags": {"classes": [*NAMES, "unused"]},
    "comparison": {"classes": []},
}


def answer(kind, task, turn):
    if kind == "rating":
        return {"label": [1.125, -1e-05, 1500, 0, 2 / 3][(task + turn) % 5]}
    if kind == "tags":
        return {"label": NAMES[task : task + turn]}
    left, right = (NAMES[task], NAMES[task - 1])[:: 1 if turn % 2 else -1]
    return {"left": left, "right": right, "label": [left, right, "tie"][(task + turn) % 3]}


@pytest.fixture
def deployment(embedded):
    return embedded


@pytest.fixture(scope="module", params=SETTINGS)
def source(embedded, request):
    kind = request.param
    project = ProjectClient.create(embedded.client(), kind=kind, **SETTINGS[kind])
    when = {"annotated_at": "2026-03-01T00:00:00Z"}
    given = [
        {"task": name, "annotator": f"a{turn}", "confidence": 0.5} | when | answer(kind, task, turn)
        for task, name in enumerate(NAMES)
        for turn in range(3)
    ]
    project.post("annotations", annotations=given)
    edited = given[0] | answer(kind, 0, 1) | {"annotated_at": "2026-03-02T00:00:00Z"}
    project.post("annotations", annotations=[edited])
    project.post("annotations/retract", annotations=[{"task": "Cat", "annotator": "a1"}])
    gold = [{"task": NAMES[n], "picked": "chosen"} | answer(kind, n, n % 3) for n in range(7)]
    project.post(
        "gold", gold=[*gold, {"task": "only gold", "picked": "chosen"} | answer(kind, 7, 1)]
    )
    sides = {"left": "new", "right": "cat"} if kind == "comparison" else {}
    project.post(
        "tasks", tasks=[{"task": "cat", "text": "hi"}, {"task": "t", "priority": 2} | sides]
    )
    project.settled()
    return project


@pytest.fixture
def send(remote_command, source):
    def run(content, ending, project):
        Path(f"file.{ending}").write_bytes(download(source, content, ending))
        return remote_command("import", project.name, f"file.{ending}")

    return run


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_a_project_is_copied_by_its_history_gold_and_tasks(source, send, http, ending):
    copy = ProjectClient(http, secrets.token_hex(6))
    for content in ("history", "gold", "tasks"):
        assert not isinstance(said := send(content, ending, copy), str), said
    for content in ("history", "gold", "tasks"):
        copied, original = (
            sorted(map(str, records(one, content, without=["recorded_at", "counts_as"])))
            for one in (copy, source)
        )
        assert copied == original
    settings = [http.get(one.path).json() for one in (copy, source)]
    assert len({(one["kind"], str(one["scale"]), *sorted(one["classes"])) for one in settings}) == 1


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_no_export_changes_its_own_project(source, send, ending):
    before, compares = stored(source), "left" in records(source, "gold")[0]
    contents = ["annotations", "history", "gold", "tasks", "labels"]
    for content in contents + ["soft-labels"] * (not compares):
        assert not isinstance(said := send(content, ending, source), str), said
        assert stored(source) == before, content
    if compares:
        assert "an export of pairs" in send("pairs", ending, source)


def test_an_export_tells_aggregate_its_kind(source, command):
    Path("file.csv").write_bytes(download(source, "annotations", "csv"))
    Path("gold.csv").write_bytes(download(source, "gold", "csv"))
    header = command("aggregate", "file.csv", "--gold", "gold.csv").out.partition("\n")[0]
    kind = records(source, "annotations")[0]["kind"]
    starts = {"rating": "task,label,low", "tags": "task,labels", "comparison": "item,score"}
    assert header.startswith(starts[kind])


@pytest.mark.parametrize("ending", ["jsonl", "csv"])
def test_a_labels_file_gives_a_blind_sheet_of_its_tasks_without_gold(source, command, ending):
    Path("labels").write_bytes(download(source, "labels", ending))
    sheet = csv.DictReader(command("spot-check", "draw", "labels").out.splitlines())
    assert {one["task"]: one["label"] for one in sheet} == {"left": "", "t": ""}
