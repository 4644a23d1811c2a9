"""A kind that is registered from one folder gets every feature with no other edit."""

import csv
import io
import json
import random
from pathlib import Path

import orjson
import pandas
import pytest

import labelfuse
from harness.project import ProjectClient
from labelfuse_models.kinds.registry import KINDS
from labelfuse_models.kinds.stored import as_stored
from tests.kinds.words.kind import Words, objects
from tests.kinds.words.serving import with_words
from tests.support.exports import annotation, as_csv, as_jsonl, result, task
from tests.support.label_studio import deliver

WORDS = ["ant", "bee", "cow", "doe", "eel", "fox", "gnu", "hen"]


@pytest.fixture(scope="module")
def service(tmp_path_factory):
    with with_words(tmp_path_factory.mktemp("words")) as deployment:
        yield deployment


@pytest.fixture
def crowd():
    chance = random.Random(0)
    truth = {f"t{n:03}": chance.choice(WORDS) for n in range(300)}
    said = [
        {
            "task": task,
            "annotator": who,
            "label": word if chance.random() < skill else chance.choice(WORDS),
        }
        for task, word in truth.items()
        for who, skill in {"able": 0.9, "fair": 0.7, "good": 0.8, "guesser": 0, "lazy": 0}.items()
    ]
    return truth, said


@pytest.mark.slow
def test_a_toy_kind_with_ragged_estimates_goes_through_the_service(service, crowd):
    project = ProjectClient.create(service.client(), [], kind="word", target_confidence=0.7)
    truth, said = crowd

    def gold(tasks, **more):
        project.post("gold", gold=[{"task": one, "label": truth[one], **more} for one in tasks])

    def accuracy(labels):
        return sum(one["label"] == truth[one["task"]] for one in labels) / len(labels)

    refused = project.send("annotations", annotations=[said[0] | {"label": "two words"}])
    assert refused.json()["detail"] == "annotations[0].label: must be one word"
    project.post_all("annotations", said)
    gold(list(truth)[:100], picked="random")
    assert project.annotators()["able"]["gold_accuracy"] > 0.8

    project.train("auto")
    assert project.get("models")["models"][0]["held_out"]["accuracy"] > 0.8
    labels = project.all_pages("labels")
    assert {len(one["probabilities"]) for one in labels} >= {1, 2, 3}
    assert accuracy(labels[100:]) > accuracy(project.all_pages("labels", method="majority")[100:])
    evaluation = project.train("evaluate")["result"]["evaluation"]
    assert [one["method"] for one in evaluation["methods"]] == ["auto", "majority"]

    reports = project.get("report/annotators")["reports"]
    assert {one["annotator"] for one in reports if one["flags"]} == {"guesser", "lazy"}
    assert 0 < project.get("report")["alpha"] < 1
    assert len(project.get("explanation", task="t200")["annotations"]) == 5

    done = project.settled()["statuses"]["done"]
    assert done == sum(one["status"] == "done" for one in labels)
    project.change(gold_rate=0, recheck_rate=0, keep_done=True)
    (offered,) = project.post("next-tasks", annotator="new", count=1)["tasks"]
    assert project.label(offered["task"])["status"] == "needs_annotations"
    kept = [one for one in project.all_pages("labels") if one["kept"]]
    assert len(kept) == done - 100

    listed = project.http.get(f"{project.path}/export/labels?format=word-list").text
    assert listed.split() == [one["label"] for one in labels]
    project.post("releases", name="v1")
    for route in ("export/labels", "releases/v1/labels"):
        table = project.http.get(f"{project.path}/{route}?format=csv").text
        assert [one["label"] for one in csv.DictReader(io.StringIO(table))] == [
            one["label"] for one in labels
        ]
    check = project.post("spot-checks", size=200, release="v1")
    gold(one["task"] for one in check["tasks"])
    found = project.get(f"spot-checks/{check['id']}")["accuracy"]["estimate"]
    assert found == pytest.approx(accuracy(labels))
    assert f"{found:.1%}" in project.http.get(f"{project.path}/releases/v1/report").text

    project.change(pool="staff")
    sister = ProjectClient.create(project.http, [], kind="word", pool="staff")
    sister.post_all("annotations", said[:100])
    project.caught_up()
    sister.train("auto")
    project.change(pool=None)
    assert [job["kind"] for job in sister.get("jobs")["jobs"]] == ["auto", "auto"], (
        "it had borrowed"
    )

    project.post("annotators/erase", annotator="lazy")
    assert project.label("t200")["annotations"] == 4


def rows_of(name):
    with Path(name).open(newline="") as file:
        return list(csv.DictReader(file))


@pytest.fixture
def files(crowd, command, monkeypatch):
    """Register the kind in this process, and give the arguments that name its files."""
    monkeypatch.setitem(KINDS, Words.name, Words)
    truth, said = crowd
    Path("said.csv").write_text(as_csv([list(said[0]), *(one.values() for one in said)]))
    Path("gold.csv").write_text(as_csv([("task", "label"), *list(truth.items())[:100]]))
    return ["said.csv", "--gold", "gold.csv", "--picked", "random", "--kind", "word"]


@pytest.mark.thorough
def test_it_goes_through_the_commands_for_files(files, crowd, command):
    truth, said = crowd
    command("aggregate", *files, "-o", "labels.csv")
    table = rows_of("labels.csv")
    assert list(table[0]) == ["task", "label", "confidence"]
    assert {one["confidence"] for one in table[:100]} == {"1.0"}
    labels = {one["task"]: one["label"] for one in table}
    accuracy = sum(labels[task] == word for task, word in truth.items()) / len(truth)
    assert 0.9 < accuracy < 1
    gold = dict(list(truth.items())[:100])
    assert labelfuse.aggregate(pandas.DataFrame(said), gold, kind="word").to_dict() == labels
    command("aggregate", *files, "--output-format", "word-list", "-o", "words.txt")
    assert Path("words.txt").read_text().split() == list(labels.values())

    reports = json.loads(command("report", *files, "--json").out)["annotators"]
    assert {one["annotator"] for one in reports if one["flags"]} == {"guesser", "lazy"}
    methods = json.loads(command("evaluate", *files, "--json").out)["methods"]
    assert {one["method"]: one["accuracy"] > 0.8 for one in methods} == {
        "auto": True,
        "majority": True,
    }

    known = ["--gold", "gold.csv", "--kind", "word"]
    command("spot-check", "draw", "labels.csv", *known, "-o", "sheet.csv")
    sheet = [one | {"label": truth[one["task"]]} for one in rows_of("sheet.csv")]
    Path("sheet.csv").write_text(as_csv([list(sheet[0]), *(one.values() for one in sheet)]))
    found = json.loads(
        command("spot-check", "score", "labels.csv", "sheet.csv", *known, "--json").out
    )
    assert (found["answered"], found["accuracy"]["estimate"]) == (200, pytest.approx(accuracy))

    Path("gold.csv").write_text("task,label\nt000,ant\nt001,two words\n")
    refusal = command("aggregate", *files)
    assert "gold.csv, line 3: the label 'two words' is not valid: must be one word" in refusal
    assert f"only {', '.join(map(repr, KINDS))}" in command("aggregate", *files[:-1], "verb")


@pytest.mark.slow
@pytest.mark.parametrize("ending", ["csv", "jsonl", "parquet"])
def test_it_is_imported_and_its_exports_import_again(service, files, command, monkeypatch, ending):
    monkeypatch.setenv("LABELFUSE_URL", service.urls[0])
    monkeypatch.setenv("LABELFUSE_API_KEY", service.admin_key)
    first, copy = f"first-{ending}", f"copy-{ending}"
    assert "1500 created" in command("import", first, *files).err
    for content in ("annotations", "gold"):
        command("export", first, content, "-o", f"{content}.{ending}")
        command("import", copy, f"{content}.{ending}")
        assert command("export", copy, content).out == command("export", first, content).out
    again = [f"annotations.{ending}", "--gold", f"gold.{ending}"]
    assert command("aggregate", *again).out == command("aggregate", *files).out

    project = ProjectClient(service.client(), first)
    project.post("tasks", tasks=[{"task": "t000", "text": "It buzzes."}])
    for content in ("labels", "soft-labels"):
        command("export", first, content, "-o", f"{content}.{ending}")
        assert "0 changed" in command("import", first, f"{content}.{ending}").err


@pytest.mark.slow
def test_label_studio_may_ask_it_with_choices(service, files, command):
    given = annotation(1, 9, 5, "", 1, result("word", "bee"))
    Path("export.json").write_text(json.dumps([task(9, given)]))
    assert command("aggregate", "export.json", "--kind", "word").out.splitlines()[1][:6] == "9,bee,"
    project = ProjectClient.create(service.client(), [], kind="word")
    deliver(project, {"action": "ANNOTATION_CREATED", "annotation": given, "task": {"id": 9}})
    assert project.label("9")["label"] == "bee"


@pytest.mark.parametrize(
    ("members", "missing"),
    [({"is_right": lambda *_: True}, "are_alike"), ({"least_classes": 2}, "encode_estimates")],
)
def test_a_kind_is_told_which_defaults_no_longer_hold_for_it(members, missing):
    with pytest.raises(TypeError, match=missing):
        type("Another", (Words,), {"name": "another", **members})


class Marks(Words):
    """Its labels are lists of objects with a class, as spans and boxes are."""

    name = "marks"
    label_type = list
    least_classes = 1

    def why_invalid(self, label):
        is_valid = all(isinstance(one, dict) and type(one.get("x")) is float for one in label)
        return None if is_valid else "each mark needs a number x"

    def encode_label(self, label):
        return as_stored(label)

    def decode_label(self, stored, *, as_given=False):
        return orjson.loads(stored)

    def values(self, given):
        return objects(given.classes)

    def stored(self, values, given):
        return list(values)

    def encode_estimates(self, estimates):
        return [as_stored(list(one.items())) for one in estimates]

    def decode_estimates(self, stored):
        return objects({self.present_label(k): p for k, p in orjson.loads(it)} for it in stored)

    def with_texts(self, dataset, texts):
        assert texts == {"t": "A cat."}
        return dataset


@pytest.mark.parametrize("form", ["jsonl", "csv"])
def test_labels_that_are_lists_of_objects_need_no_reader_of_their_own(command, monkeypatch, form):
    monkeypatch.setitem(KINDS, Marks.name, Marks)
    cat, dog = [{"x": 1.5, "class": "cat"}], [{"x": 2.5, "class": "dog"}]
    rows = [
        {"task": "t", "annotator": "a", "label": dog, "text": "A cat."},
        {"task": "t", "annotator": "b", "label": [{"class": "Cat", "x": 1.5}], "text": "A cat."},
        {"task": "t", "annotator": "c", "label": cat, "text": "A cat."},
        {"task": "u", "annotator": "a", "label": [], "text": ""},
        {"task": "v", "annotator": "a", "label": cat, "text": ""},
    ]

    def aggregate():
        flat = [(one | {"label": json.dumps(one["label"])}).values() for one in rows]
        Path("in").write_text(as_jsonl(rows) if form == "jsonl" else as_csv([list(rows[0]), *flat]))
        return command("aggregate", "in", "--kind", "marks", "--gold", "gold", "-o", "out.jsonl")

    Path("gold").write_text(as_jsonl([{"task": "v", "label": dog}]))
    assert "the classes are 'cat', 'dog'" in aggregate().err
    written = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    assert [list(one) for one in written] == [["task", "label", "confidence"]] * 3
    assert [one["label"] for one in written] == [cat, [], dog]
    with pytest.warns(UserWarning, match="the one class 'cat'"):
        from_frame = labelfuse.aggregate(pandas.DataFrame(rows), {"v": dog}, kind="marks")
    assert from_frame.tolist() == [cat, [], dog]

    rows[-1]["label"] = [{"class": "cat"}]
    assert "each mark needs a number x" in aggregate()
