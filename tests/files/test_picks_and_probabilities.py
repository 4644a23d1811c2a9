"""The `picked` column of gold, and the `p_<class>` columns of annotations."""

import pandas as pd
import pytest

import labelfuse
from labelfuse.errors import BadFile, LabelfuseError
from labelfuse.files.labelling.datasets import dataset_of
from labelfuse.files.options import Picking
from labelfuse.files.read import ReadOptions, read_and_account
from labelfuse_models.core.data import NO_ROW

MODELS = ReadOptions(machines=["llm:*"])


@pytest.fixture
def read(tmp_path):
    def read(text, options=MODELS, gold=None):
        (tmp_path / "in.txt").write_text(text)
        (tmp_path / "gold.txt").write_text(gold or "")
        read.notes = []
        return dataset_of(
            read_and_account(
                tmp_path / "in.txt", gold and tmp_path / "gold.txt", options, read.notes.append
            )
        )

    return read


def stated(history):
    found = history.annotations.distributions
    return [None if row == NO_ROW else found.table[row].tolist() for row in found.row]


@pytest.mark.parametrize(
    "text",
    [
        "task,annotator,label,p_yes,p_not sure\nt,a,not sure,,\nt,llm:1,yes,0.75,0.25\n",
        "Task;Annotator;Label;P Not_Sure;P YES;p_value\n"
        "t;a;not sure;NA;NA;\nt;llm:1;yes;0,25;75%;0,04\n",
        '{"task":"t","annotator":"a","label":"not sure"}\n'
        '{"task":"t","annotator":"llm:1","label":"yes",'
        '"probabilities":{"yes":0.75,"not sure":0.25}}\n',
    ],
)
def test_probabilities_however_they_are_saved(read, text):
    history = read(text)
    assert (history.annotations.classes, stated(history)) == (
        ("not sure", "yes"),
        [None, [0.25, 0.75]],
    )


def test_a_class_may_have_a_column_and_never_be_the_label(read):
    history = read("task,annotator,label,p_x,p_y\nt,llm:1,x,0.6,0.4\n")
    assert (history.annotations.classes, stated(history)) == (("x", "y"), [[0.6, 0.4]])


@pytest.mark.parametrize(
    ("cells", "cause"), [("0.9,0.9", "add up to 1.8"), ("high,low", "'high' is not a number")]
)
def test_bad_probabilities_are_refused_from_models_and_otherwise_left_out(read, cells, cause):
    text = f"task,annotator,label,p_x,p_y\nt,a,y,,\nt,llm:1,x,{cells}\n"
    with pytest.raises(BadFile, match=f"line 3: .*{cause}"):
        read(text)
    assert read(text, ReadOptions()).annotations.distributions is None
    assert any("Left out the probabilities" in one for one in read.notes)


def test_other_columns_that_start_with_p_are_ignored(read):
    history = read("task,annotator,label,p_id,p_age\nt,a,x,17,40\nt,b,y,18,35\n", ReadOptions())
    assert (history.annotations.classes, history.annotations.distributions) == (("x", "y"), None)


def test_a_pattern_that_matches_nobody_is_pointed_out(read):
    read("task,annotator,label\nt,gpt,x\n")
    assert "in.txt: no annotator matches --machines 'llm:*'" in " ".join(read.notes)


def test_picked_comes_from_the_column_and_then_from_the_option(read):
    text, gold = (
        "task,annotator,label\nt,a,x\nu,a,y\nv,a,x\n",
        "task,label,Picked\nt,x, Random\nu,y,chosen\nv,x,\n",
    )
    assert read(text, gold=gold).picked.tolist() == [1, 2, 0]
    assert read(text, ReadOptions(picked=Picking.CHOSEN), gold).picked.tolist() == [1, 2, 2]
    assert read(
        "task,annotator,label,gold\nt,a,x,x\nu,a,y,\n", ReadOptions(picked=Picking.RANDOM)
    ).picked.tolist() == [1, 0]
    with pytest.raises(BadFile, match="line 4: picked is 'by hand'"):
        read(text, gold=gold.replace("v,x,", "v,x,by hand"))


def test_the_command_says_what_chosen_gold_cannot_do(command, tmp_path):
    (tmp_path / "in.csv").write_text("task,annotator,label,gold\nt,a,x,x\nu,a,y,\n")
    notes = command("aggregate", "in.csv", "--picked", "chosen").err
    assert ("1 gold tasks were chosen" in notes, "true labels of 50 more tasks" in notes) == (
        True,
        True,
    )
    assert "u,y,0.7," in command("aggregate", "in.csv", "--method", "soft").out
    assert (
        "u,y,0.9,"
        in command("aggregate", "in.csv", "--method", "soft", "--default-confidence", "0.9").out
    )


def test_data_frames_take_the_same():
    rows = [
        ("t", "llm:1", "x", 0.55, 0.45),
        ("u", "llm:1", "x", 0.99, 0.01),
        ("v", "a", "y", None, None),
    ]
    frame = pd.DataFrame(rows, columns=["task", "worker", "label", "p_x", "p_y"])
    table = labelfuse.probabilities(frame, machines="llm:*")
    assert table.loc["t", "x"] + 0.1 < table.loc["u", "x"]

    frame = pd.DataFrame(
        [(n, who, "xy"[n % 2]) for n in range(40) for who in "ab"],
        columns=["task", "worker", "label"],
    )
    gold = pd.DataFrame({"task": range(20), "label": list("xy" * 10)})
    by_column, by_argument, as_random = (
        labelfuse.probabilities(frame, **how).loc[38, "x"]
        for how in (
            {"gold": gold.assign(picked="chosen")},
            {"gold": gold, "picked": "chosen"},
            {"gold": gold, "picked": "random"},
        )
    )
    assert by_column == by_argument != as_random
    with pytest.raises(LabelfuseError, match="picked is 'no'"):
        labelfuse.aggregate(frame, gold.assign(picked="no"))
