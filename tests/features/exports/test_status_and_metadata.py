import csv
import io
import json

import pyarrow.parquet
import pytest

from harness.project import ProjectClient
from labelfuse.engine.annotations import store as annotations
from labelfuse.features.exports import export as paging
from tests.support.crowds import rows

OF_TASKS = ["labels", "soft-labels", "annotations", "history", "gold", "tasks"]
METADATA = {"batch": 7, "code": "007", "tags": ["é", None]}


def exported(project, content, kind="jsonl", **query):
    reply = project.http.get(f"{project.path}/export/{content}", params={"format": kind, **query})
    assert reply.is_success, reply.text
    if kind == "parquet":
        return pyarrow.parquet.read_table(io.BytesIO(reply.content)).to_pylist()
    if kind == "csv":
        return list(csv.DictReader(io.StringIO(reply.text)))
    return list(map(json.loads, reply.content.splitlines()))


@pytest.fixture
def mixed(http):
    project = ProjectClient.create(http, "xy", max_annotations=4, target_confidence=0.7)
    answers = "agreed:a=x,b=x,c=x,d=x few:a=x,b=y gold:a=x,b=y split:a=x,b=y,c=x,d=y"
    project.post("annotations", annotations=rows(answers))
    project.post("gold", gold=[{"task": "gold", "label": "y", "picked": "chosen"}])
    tasks = ("agreed", "few", "gold", "split")
    project.post("tasks", tasks=[{"task": task, "text": task} for task in tasks])
    project.caught_up()
    return project


def test_each_export_holds_only_the_tasks_with_the_status(mixed):
    having = {"done": {"agreed", "gold"}, "needs_annotations": {"few"}, "needs_expert": {"split"}}
    for content in OF_TASKS:
        everything = exported(mixed, content)
        for status, tasks in having.items():
            assert [one | {"classes": None} for one in exported(mixed, content, status=status)] == [
                one | {"classes": None} for one in everything if one["task"] in tasks
            ]
        assert everything


def test_the_status_is_that_of_auto_whatever_the_method(mixed):
    found = exported(mixed, "labels", "csv", status="done", method="majority")
    assert [(one["task"], one["method"]) for one in found] == [
        ("agreed", "majority"),
        ("gold", "majority"),
    ]


def test_the_status_sees_the_last_write(mixed):
    mixed.post("gold", gold=[{"task": "split", "label": "x"}])
    assert exported(mixed, "annotations", "parquet", status="needs_expert") == []


def test_a_part_names_the_classes_that_it_does_not_show(mixed):
    mixed.post("gold/retract", gold=[{"task": "gold"}])
    found = exported(mixed, "annotations", status="done")
    assert {(one["label"], *one["classes"]) for one in found} == {("x", "x", "y")}


@pytest.mark.parametrize("deployment", ["embedded"], indirect=True)
def test_a_task_that_spans_pages_comes_whole(mixed, monkeypatch):
    whole = {content: exported(mixed, content, status="done") for content in OF_TASKS}
    monkeypatch.setattr(annotations, "_SCAN_ROWS", 3)
    monkeypatch.setattr(paging, "TASKS_PER_PAGE", 1)
    assert {content: exported(mixed, content, status="done") for content in OF_TASKS} == whole


def test_each_export_has_the_metadata_once_a_task_has_some(mixed):
    assert all("metadata" not in exported(mixed, content)[0] for content in OF_TASKS[:-1])
    mixed.post("tasks", tasks=[{"task": "gold", "metadata": METADATA}])
    for content in OF_TASKS:
        lines = exported(mixed, content)
        expected = [METADATA if one["task"] == "gold" else None for one in lines]
        assert [one["metadata"] for one in lines] == expected
        for kind in ("csv", "parquet"):
            cells = [one["metadata"] for one in exported(mixed, content, kind)]
            assert [json.loads(cell or "null") for cell in cells] == expected
