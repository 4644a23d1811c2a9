import csv
import io
import json
from pathlib import Path

import pytest

from labelfuse.errors import BadFile
from tests.support.exports import annotation, as_csv, as_jsonl, decision, task

HEADER = ["task", "annotator", "label"]
FILES = [
    *(
        as_csv([HEADER, [1, 5, cell], [1, 6, "wren"], [2, 6, "tit"]])
        for cell in ("wren|tit", "tit; wren", "wren, tit", '["wren","tit"]', "['wren' 'tit']")
    ),
    [{"task": 1, "annotator": 5, "label": ["wren", "tit"]}],
    [task(1, annotation(1, 1, 5, "wren+tit", 1))],
    as_csv([["id", "annotation_id", "annotator", "bird"], [1, 1, 5, '{"choices":["wren","tit"]}']]),
    "HITId,WorkerId,Answer.bird.labels\n1,5,wren|tit\n",
    as_jsonl([decision(5, "accept", accept=["wren", "tit"], _input_hash=1)]),
    [{"id": 1, "bird.responses": [["wren", "tit"]], "bird.responses.users": [5]}],
    "task,5,6\n1,wren|tit,wren\n2,tit,tit\n",
]


@pytest.mark.parametrize("file", FILES, ids=range(len(FILES)))
def test_several_labels_are_refused_by_name_or_read_whole(read, file):
    with pytest.raises(BadFile, match=r"\d: the answer is multi-label .*wren.*--multi-label"):
        read(file)
    assert read(file, multi_label=True).votes["1:5"] == "tit+wren"


def test_a_class_may_have_a_separator_in_its_name(read):
    file = as_csv([HEADER, [1, 5, "wren, young"], [1, 6, "wren"], [2, 6, "a|b"]])
    assert sorted(read(file).reading.classes) == ["a|b", "wren", "wren, young"]


def test_a_row_for_each_option_adds_up(read):
    found = read(as_csv([HEADER, [1, 5, "wren"], [1, 5, "tit"]]), multi_label=True)
    assert (found.votes, found.account.used) == ({"1:5": "tit+wren"}, 2)


def sets(output):
    return {row["task"]: row for row in csv.DictReader(io.StringIO(output.out))}


def test_a_method_for_classes_takes_each_option_as_its_own_question(aggregate):
    file = "task,annotator,label\nt,a,x|y\nt,b,x\nt,c,x|y|z\nt,d,\nu,a,z\n"
    row = sets(aggregate(file, "--multi-label", "--method", "majority"))["t"]
    assert json.loads(row["labels"]) == ["x", "y"]
    assert [float(row[f"p_{one}"]) for one in "xyz"] == pytest.approx([1, 2 / 3, 1 / 3])
    row = sets(aggregate(file, "--multi-label", "--keep-empty", "--method", "majority"))["t"]
    assert (row["labels"], row["p_y"]) == ('["x"]', "0.5")

    yes_or_no = "task,annotator,label\nt,a,yes\nt,b,no\nt,c,yes\nu,a,no\n"
    alone = sets(aggregate(yes_or_no, "--method", "dawid_skene"))["t"]["p_yes"]
    assert sets(aggregate(file, "--multi-label", "--method", "dawid_skene"))["t"]["p_y"] == alone


@pytest.mark.parametrize("flags", [["--multi-label"], ["--kind", "tags"]])
def test_the_empty_set_is_an_answer_and_may_be_gold(aggregate, tmp_path, flags):
    file = "task,annotator,label\nt,a,x\nu,a,y\nv,a,x\n" + "".join(f"t,{n},\n" for n in range(9))
    (tmp_path / "gold.csv").write_text("task,label\nu,x|y\nv,\n")
    output = aggregate(file, *flags, "--gold", "gold.csv")
    found = sets(output)
    assert [found[task]["labels"] for task in "tuv"] == ["[]", '["x","y"]', "[]"]
    assert (found["u"]["p_x"], found["v"]["p_x"]) == ("1.0", "0.0")
    assert "9 empty answers" in output.err
    assert "from 3 annotations" in aggregate(file, *flags, "--skip-empty").err


def test_a_tag_that_nobody_paired_excludes_the_others_even_in_a_small_file(command):
    votes = [["none"] * 6 + ["wren"] * 7 + ["owl"] * 2, ["none"] * 10 + [*"abcde"]]
    votes += [[f"{name}|wren"] * 7 + [name] * 8 for name in "abcde"]
    rows = [[n, f"w{n}-{at}", one] for n, cells in enumerate(votes) for at, one in enumerate(cells)]
    Path("in.csv").write_text(as_csv([HEADER, *rows]))
    first = next(csv.DictReader(io.StringIO(command("aggregate", "in.csv", "--multi-label").out)))
    assert len(json.loads(first["labels"])) <= 1
    assert float(first["p_none"]) + float(first["p_wren"]) <= 1
