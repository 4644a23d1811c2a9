"""Finishing a project from the command line."""

import csv
import json
from pathlib import Path

import pytest

from tests.support.crowds import load_mixed_crowd, post, write_csv

pytestmark = pytest.mark.slow


@pytest.fixture
def deployment(embedded):
    return embedded


def test_from_release_to_report(project, remote_command):
    run, name = remote_command, project.name
    truth = load_mixed_crowd(project, 300, 0)
    assert "holds 300 tasks" in run("releases", "create", name, "v1", "--note", "First").err
    run("releases", "download", name, "v1", "-o", "v1.csv")
    with Path("v1.csv").open() as file:
        accuracy = sum(truth[row["task"]] == row["label"] for row in csv.DictReader(file)) / 300

    wanted = ("spot-check", "start", name, "--release", "v1", "--width", 0.15)
    size, check = int(run(*wanted, "--dry-run").out), run(*wanted, "--seed", 1).out.strip()
    run("spot-check", "sheet", name, "-o", "sheet.csv")
    with Path("sheet.csv").open() as file:
        sheet = list(csv.DictReader(file))
    assert [row["label"] for row in sheet] == [""] * size
    for row in sheet[:-5]:
        row["label"] = truth[row["task"]].upper()
    write_csv(Path("sheet.csv"), sheet)
    assert "may hold answers" in run("spot-check", "sheet", name, "-o", "sheet.csv")
    run("import", name, "--gold", "sheet.csv")
    found = json.loads(run("spot-check", "show", name, check, "--json").out)
    assert found["answered"] == size - 5
    assert found["accuracy"]["low"] < accuracy < found["accuracy"]["high"]
    assert "not finished" in run("spot-check", "show", name).err
    assert check in run("spot-check", "list", name).out

    run("releases", "report", name, "v1", "-o", "v1.html")
    assert f"{found['accuracy']['estimate']:.1%}" in Path("v1.html").read_text()
    run("releases", "create", name, "v2")
    assert "0 added, 0 removed" in run("releases", "compare", name, "v1", "v2").err
    run("releases", "delete", name, "v2", "--yes")
    assert len(run("releases", "list", name).out.splitlines()) == 2
    run("spot-check", "delete", name, check)
    assert "has no spot check" in run("spot-check", "show", name)


def test_gold_is_imported_by_itself(project, remote_command):
    run, name = remote_command, project.name
    post(project, "t:a=x u:a=x")
    Path("sheet.csv").write_text("task,label\nt,Y\nu,\n")
    assert "1 tasks have gold" in run("import", name, "--gold", "sheet.csv", "--dry-run").out
    assert project.label("t")["label"] == "x"
    said = run("import", name, "--gold", "sheet.csv").err
    assert "skipped 1 rows with no label" in said
    assert "None" not in said
    assert (project.label("t")["label"], project.label("u")["label"]) == ("y", "x")


def test_an_import_needs_something_to_send(project, remote_command):
    run, name = remote_command, project.name
    assert "give a FILE, --gold SHEET or both" in run("import", name)
    assert "give that too" in run("import", name, "--gold", "sheet.csv", "--option", "x")


def test_gold(project, remote_command):
    run, name = remote_command, project.name
    run("gold", "set", name, "t", "x", "--by", "e1", "--expected", "")
    assert "has the gold 'x'" in run("gold", "set", name, "t", "y", "--expected", "")
    run("gold", "withdraw", name, "t")
    change, *rest = run("gold", "history", name).out.splitlines()[1].split()
    assert rest[1:5] == ["t", "withdrawn", "x", "-"]
    assert "has the gold 'x' again" in run("gold", "undo", name, change).err


def test_classes_and_settings(project, remote_command):
    run, name = remote_command, project.name
    post(project, "t:a=x")
    run("classes", "add", name, "v")
    run("classes", "merge", name, "z", "--into", "renamed")
    assert (
        "'v', 'renamed', 'w'" in run("classes", "merge", name, "x", "y", "--into", "w", "--yes").err
    )
    assert project.label("t")["label"] == "w"
    run("projects", "set", name, "keep_done=true", "max_annotations=4")
    assert project.http.get(project.path).json()["keep_done"]
    assert "JSON value" in run("projects", "set", name, "keep_done")
    assert "colour" in run("projects", "set", name, "colour=1")


def test_every_answer_on_a_sheet_reaches_its_own_task(project, remote_command):
    names = ["-a", "=1+1", "'=x", "@b", "+c", " d ", "5.0", "007", "gone"]
    project.post(
        "annotations", annotations=[{"task": t, "annotator": "a", "label": "x"} for t in names]
    )
    remote_command("spot-check", "start", project.name)
    remote_command("spot-check", "sheet", project.name, "-o", "sheet.csv")
    with Path("sheet.csv").open() as file:
        sheet = [row | {"label": "y"} for row in csv.DictReader(file)]
    write_csv(Path("sheet.csv"), [row | {"task": row["task"].lstrip("0")} for row in sheet])
    project.post("tasks/delete", tasks=[{"task": names.pop()}])

    assert "left out 1 tasks" in remote_command("import", project.name, "--gold", "sheet.csv").err
    assert {one["task"]: one["gold"] for one in project.all_pages("tasks")} == dict.fromkeys(
        names, "y"
    )


def test_labels_that_aggregate_wrote_read_back_as_gold(command):
    write_csv(
        Path("in.csv"), [{"task": t, "annotator": "a", "label": "+" + t} for t in ("-a", "=b")]
    )
    command("aggregate", "in.csv", "-o", "labels.csv")
    rows = list(
        csv.DictReader(
            command("aggregate", "in.csv", "--gold", "labels.csv", "--raw").out.splitlines()
        )
    )
    assert [(one["task"], one["label"], one["confidence"]) for one in rows] == [
        ("-a", "+-a", "1.0"),
        ("=b", "+=b", "1.0"),
    ]
