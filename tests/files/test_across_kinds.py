"""What holds for one kind of question in files and data frames holds for the others too."""

import csv
import io
import json
from pathlib import Path

import numpy as np
import pandas
import pytest

import labelfuse
from labelfuse.client.steps import to_json
from labelfuse.errors import LabelfuseError

FORM = "task,annotator,ok,stars,flaws\n" + "".join(
    f"{task},{who},{answers}\n"
    for task, answers in enumerate(["yes,1,long", "no,2,rude", "yes,3,long|rude", "no,4,long"])
    for who in "abc"
)
SPEECH = "task,annotator,label\nloud,a,hello\nloud,b,hello\nquiet,a,\nquiet,b,\n"


@pytest.fixture
def labels(command):
    def of(text, *options):
        Path("in.csv").write_text(text)
        return list(csv.DictReader(io.StringIO(command("aggregate", "in.csv", *options).out)))

    return of


@pytest.mark.thorough
def test_the_labels_of_several_questions_can_be_given_back_as_gold(labels, command):
    first = labels(FORM, "--all-questions")
    assert [one["question"] for one in first[::4]] == ["ok", "stars", "flaws"]
    command("aggregate", "in.csv", "--all-questions", "-o", "gold.csv")
    again = labels(FORM, "--all-questions", "--gold", "gold.csv")
    assert [one["labels"] for one in again] == [one["labels"] for one in first]
    assert [one["p_long"] for one in again[8:]] == ["1.0", "0.0", "1.0", "1.0"]


def test_a_question_that_is_chosen_keeps_its_kind(labels):
    assert labels(FORM, "--question", "flaws")[2]["labels"] == '["long","rude"]'


@pytest.mark.parametrize("column", ["draw", "task_code"])
def test_a_row_that_an_expert_has_not_reached_is_no_gold(labels, column):
    Path("sheet.csv").write_text(f"task,label,{column}\n0,y,tMA\n1,,tMQ\n")
    said = "task,annotator,label\n0,a,x|y\n1,a,x\n1,b,x\n"
    found = labels(said, "--kind", "tags", "--gold", "sheet.csv")
    assert [one["labels"] for one in found] == ['["y"]', '["x"]']


def test_silence_can_be_gold(labels):
    def of_loud(gold, *options):
        Path("gold.csv").write_text(gold)
        return labels(SPEECH, "--kind", "transcript", "--gold", "gold.csv", *options)[0]["label"]

    assert of_loud("task,label\nloud,\n") == "hello"
    assert of_loud("task,label\nloud,\n", "--keep-empty") == ""
    assert of_loud("task,label,picked,counts_as,by,note,kind\nloud,,,,,,transcript\n") == ""
    frame = pandas.DataFrame({"task": ["t", "u"], "worker": "a", "label": "hello"})
    assert labelfuse.aggregate(frame, {"t": "", "u": None}, kind="transcript").tolist() == [
        "",
        "hello",
    ]


def test_a_spot_check_covers_transcripts_that_are_empty(command):
    Path("in.csv").write_text(SPEECH)
    command("aggregate", "in.csv", "--kind", "transcript", "-o", "labels.csv")
    sheet = list(csv.DictReader(io.StringIO(command("spot-check", "draw", "labels.csv").out)))
    filled = [one | {"label": {"loud": "Hello", "quiet": "."}[one["task"]]} for one in sheet]
    pandas.DataFrame(filled).to_csv("sheet.csv", index=False)
    found = json.loads(command("spot-check", "score", "labels.csv", "sheet.csv", "--json").out)
    assert (len(sheet), found["accuracy"]["estimate"]) == (2, 1)


@pytest.mark.parametrize(
    ("options", "column", "said"),
    [
        (["--kind", "transcript"], "label", ["good morning", "see you"]),
        (["--multi-label", "--method", "majority"], "labels", ['["a"]', '["b"]']),
    ],
)
def test_two_projects_tasks_with_one_id_stay_apart(labels, options, column, said):
    cells = [one.strip('["]') for one in said]
    text = f"project,task,annotator,label\nA,1,a,{cells[0]}\nB,1,b,{cells[1]}\n"
    found = [(one["project"], one["task"], one[column]) for one in labels(text, *options)]
    assert found == [("A", "1", said[0]), ("B", "1", said[1])]


def test_the_pairs_of_a_pool_keep_their_prompts(labels):
    text = "project,task,annotator,prompt,left,right,label\nA,1,a,Why?,x,y,x\nB,1,a,How?,x,y,y\n"
    found = labels(text, "--kind", "comparison", "--pairs")
    assert [(one["prompt"], one["chosen"]) for one in found] == [("Why?", "x"), ("How?", "y")]


def test_a_frame_does_not_mix_questions():
    said = {"task": 1, "worker": [*"abcd"], "label": ["no", "no", "rude", "rude"]}
    with pytest.raises(LabelfuseError, match="holds the questions 'spam', 'tone'"):
        labelfuse.aggregate(pandas.DataFrame(said | {"question": ["spam", "spam", "tone", "tone"]}))
    assert labelfuse.aggregate(pandas.DataFrame(said | {"question": "Is it?"})).tolist() == ["no"]


@pytest.mark.filterwarnings("ignore:.*one class")
def test_a_frame_takes_parts_in_every_form_and_keeps_their_classes_types():
    def label(kind, given):
        frame = pandas.DataFrame({"task": 1, "worker": [*"ab"], "label": [[one] for one in given]})
        (part,) = labelfuse.aggregate(frame.assign(text="Ada wrote."), kind=kind)[1]
        return part

    assert label("spans", [[0, 3, "P"], (0, 3, "P")])["end"] == 3
    box = label("boxes", [{"x": 0, "y": 0, "width": 2, "height": 2, "class": 1}] * 2)
    assert (box["class"], repr(box["x"])) == (1, "0.0")


def test_the_client_sends_a_list_that_pandas_read_from_parquet():
    assert to_json({"label": np.array(["a", "b"], object)}) == b'{"label":["a","b"]}'


def test_labels_are_written_as_parquet_if_the_name_says_so(command):
    Path("form.csv").write_text(FORM)
    for output in ("labels.csv", "labels.parquet"):
        command("aggregate", "form.csv", "--all-questions", "-o", output)
    in_csv = pandas.read_csv("labels.csv", dtype={"task": str})
    in_parquet = pandas.read_parquet("labels.parquet")
    pandas.testing.assert_frame_equal(in_parquet, in_csv, check_like=True)
