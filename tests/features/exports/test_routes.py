import csv
import io
import json
import secrets

import pyarrow.parquet
import pytest

from harness.project import ProjectClient
from labelfuse.engine.annotations import store as annotations
from tests.support.crowds import rows


@pytest.fixture
def filled(http):
    project = ProjectClient.create(http, ["x", "=y"])
    formula = {"task": "=1+1", "annotator": "@a", "label": "=y", "annotated_at": 5, "seconds": 1.5}
    project.post("annotations", annotations=[formula, *rows("t:a=x,b=x u:a=x")])
    project.post("annotations", annotations=[{"task": "t", "annotator": "b", "label": "=y"}])
    project.post("annotations/retract", annotations=[{"task": "u", "annotator": "a"}])
    project.post("tasks", tasks=[{"task": "t", "text": '-2+3,\n"é"'}])
    project.caught_up()
    return project


EXPECTED = {
    "labels": {"task": ["=1+1", "t", "u"], "annotations": [1, 2, 0]},
    "soft-labels": {"text": ['-2+3,\n"é"'], "gold": [False]},
    "annotations": {"annotator": ["@a", "a", "b"], "label": ["=y", "x", "=y"]},
    "history": {"action": ["created", "created", "created", "updated", "created", "retracted"]},
    "annotators": {"annotator": ["@a", "a", "b"], "agreement": [None, 0, 0]},
}


def as_in_csv(value):
    if isinstance(value, str):
        return f"'{value}" if value[0] in "=@-" else value
    return "" if value is None else json.dumps(value)


@pytest.mark.parametrize("content", EXPECTED)
def test_each_export_in_each_format(filled, remote_command, tmp_path, content):
    for name in ("out.jsonl", "out.csv", "out.parquet"):
        remote_command("export", filled.name, content, "-o", name)
    lines = list(map(json.loads, (tmp_path / "out.jsonl").read_bytes().splitlines()))
    table = pyarrow.parquet.read_table(tmp_path / "out.parquet").to_pydict()
    sheet = list(csv.DictReader(io.StringIO((tmp_path / "out.csv").read_text("utf-8"))))
    for column, values in EXPECTED[content].items():
        assert [one[column] for one in lines] == table[column] == values
        assert [one[column] for one in sheet] == list(map(as_in_csv, table[column]))
    if content == "labels":
        assert table["p_=y"] == [one["probabilities"]["=y"] for one in lines]


@pytest.mark.parametrize("ending", ["jsonl", "csv", "parquet"])
def test_exported_annotations_import_whole(filled, remote_command, http, ending):
    remote_command("export", filled.name, "annotations", "--raw", "-o", f"out.{ending}")
    remote_command("import", name := secrets.token_hex(6), f"out.{ending}")
    original, copy = (
        one.get("tasks", task=["=1+1", "t"])["tasks"] for one in (filled, ProjectClient(http, name))
    )
    assert [one["annotations"] for one in copy] == [one["annotations"] for one in original]


@pytest.mark.thorough
def test_an_export_of_many_pages_misses_nothing(project):
    many = [
        {"task": f"t{n // 7}", "annotator": n % 7, "label": "x"}
        for n in range(annotations._SCAN_ROWS + 5)
    ]
    project.post_all("annotations", many)
    project.post_all("annotations", [one | {"label": "y"} for one in many[::100]])
    for content, count in (("annotations", len(many)), ("history", len(many) + len(many[::100]))):
        reply = project.http.get(f"{project.path}/export/{content}", params={"format": "parquet"})
        table = pyarrow.parquet.read_table(io.BytesIO(reply.content))
        assert len({tuple(one.values()) for one in table.to_pylist()}) == len(table) == count
