"""Files that would pass for something they are not."""

import re
import shlex
from itertools import product

import pandas
import pytest

import labelfuse
from labelfuse.errors import BadFile, LabelfuseError


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [[header], *rows])


def answers(*key):
    return [(*row, "xy"[n % 3 > 0]) for n, row in enumerate(product(*key))]


@pytest.mark.parametrize(
    ("file", "key"),
    [
        (table("task,line,annotator,label", answers("pq", "123", "ab")), "task,line"),
        (
            table("task,page,line,annotator,label", answers("pq", "12", "12", "ab")),
            "task,page,line",
        ),
        ("task,clip,annotator,label\np,1,a,x\np,2,a,y\nq,3,b,x\nq,4,b,y\n", "task,clip"),
    ],
    ids=["one more", "two more", "one annotator for each"],
)
def test_an_incomplete_key_is_refused_with_the_flag_that_reads_every_row(aggregate, file, key):
    advice = shlex.split(re.search(r"give (--task-field \S+)[,.] ", aggregate(file))[1])
    assert advice == ["--task-field", key]
    assert " 0 replaced" in aggregate(file, *advice, "--dry-run").out
    assert " 0 replaced" not in aggregate(file, "--keep-latest", "--dry-run").out


def test_a_rows_own_number_or_time_does_not_make_an_edit_a_task(read):
    rows = [(n, *row, 1_700_000_000 + n) for n, row in enumerate(answers("pq", "aab"))]
    found = read(table("annotation_id,task,annotator,label,timestamp", rows))
    assert (found.account.used, found.account.replaced) == (4, 2)
    assert "--task-field" in found.notes[0]


def test_a_key_of_several_columns_works_in_a_wide_table_and_in_gold(read):
    file = "doc,line,ann,bo\np,1,x,x\np,2,y,x\n"
    found = read(file, "line,doc,label\n2,p,y\n", task_field="doc,line")
    assert found.votes == {"p:1:ann": "x", "p:1:bo": "x", "p:2:ann": "y", "p:2:bo": "x"}
    assert found.gold == {"p:2": "y"}


VOTES = [(1, 1), (0, 0), (0, 1), (1, 1), (0, 0), (1, 0), (1, 1), (0, 0), (1, 1)]


@pytest.mark.parametrize(
    ("heading", "formula"),
    [
        ("Adjudicated label", max),
        ("% agreement", min),
        ("same", lambda row: int(row[0] == row[1])),
        ("score", sum),
    ],
)
def test_a_column_worked_out_from_the_others_is_no_annotator(read, heading, formula):
    rows = [(n, *row, formula(row)) for n, row in enumerate(VOTES)]
    found = read(table(f"task,ann,bo,{heading}", rows))
    assert found.reading.rows.annotator.values == ["ann", "bo"]
    assert f"left out {heading!r}" in found.notes[0]


def test_one_of_a_series_is_an_annotator_whatever_it_says(read):
    rows = [(n, *row, int(row[0] == row[1])) for n, row in enumerate(VOTES)]
    assert len(read(table("task,r1,r2,r3", rows)).votes) == 27


def test_a_column_beside_a_series_must_be_named_like_someone(read):
    rows = [(n, *row, row[0]) for n, row in enumerate(VOTES)]
    with pytest.raises(BadFile, match=r"'hard' is not named like.*--label-field r1,r2\."):
        read(table("task,r1,r2,hard", rows))
    assert len(read(table("task,r1,r2,expert", rows)).votes) == 27


def test_a_last_row_of_totals_is_no_task_but_a_word_is(read):
    found = read("task,ann,bo\n1,1,0\n2,1,1\n3,0,1\nTotal,2,2\n")
    assert (sorted(found.reading.classes), found.dropped) == (["0", "1"], {"a row of totals": 2})
    assert read("task,ann,bo\nkind,1,0\nmean,0,0\n").votes["mean:bo"] == "0"


@pytest.mark.parametrize(
    "file",
    [
        "task,wren,tit,owl\n1,3,0,0\n2,1,2,0\n3,0,0,3\n4,0,2,1\n",
        "task,wren,tit,owl\n1,3,0,0\n2,0,4,1\n3,1,1,1\n4,5,0,0\n5,0,0,3\n6,0,3,1\n7,2,0,1\n8,0,4,0\n",
        "task,wren,tit\n1,0.2,0.8\n2,0.5,0.5\n3,1,0\n4,0.9,0.1\n",
        "task,yes,no\n1,3,0\n2,1,3\n",
    ],
    ids=["counts", "uneven counts", "probabilities", "by heading"],
)
def test_counts_by_class_are_not_annotators(read, file):
    with pytest.raises(BadFile, match="counts of votes"):
        read(file)


def test_annotators_in_rows(read):
    rows = "ann,x,y,x,y\nbo,x,y,y,y\ncy,x,y,x,\n"
    votes = read("rater,t1,t2,t3,t4\n" + rows).votes
    assert (len(votes), votes["t3:bo"]) == (11, "y")
    for key in ("name", "Email Address"):
        with pytest.raises(BadFile, match="give --transpose"):
            read(f"{key},t1,t2,t3,t4\n{rows}")
        assert read(f"{key},t1,t2,t3,t4\n{rows}", transpose=True).votes == votes


def test_a_matrix_with_no_header_is_not_cut_to_three_columns(read):
    file = "x,,x,x\ny,y,,y\nx,x,x,\n,y,y,x\n"
    with pytest.raises(BadFile, match="--no-header"):
        read(file)
    votes = read(file, no_header=True).votes
    assert (len(votes), votes["3:4"]) == (12, "x")
    assert read(file.replace("\n", "\n  \n", 1), no_header=True).votes == votes


def test_items_that_are_spelled_alike_are_pointed_out(read):
    found = read("worker,left,right,label\na,owl,tit,tit\na,Owl,tit,tit\n", kind="comparison")
    assert "'owl', 'Owl' count as different items" in found.notes[0]


def test_a_data_frames_incomplete_key_is_refused_too():
    frame = pandas.DataFrame(
        answers("pq", "123", "ab"), columns=["task", "line", "worker", "label"]
    )
    with pytest.raises(LabelfuseError, match=r"'line' tells them apart.*keep_latest=True"):
        labelfuse.aggregate(frame)
    assert len(labelfuse.aggregate(frame, method="majority", keep_latest=True)) == 2


def test_thousands_are_not_units(read):
    file = 'task,annotator,label\n"1,000",a,"1,000"\n1,a,"10,000"\n2,a,1\n3,a,10\n'
    assert read(file).votes == {"1,000:a": "1,000", "1:a": "10,000", "2:a": "1", "3:a": "10"}


def test_na_among_numbers_is_no_answer_and_among_words_a_class(read):
    file = "task,annotator,label\n1,a,0\n1,b,NA\n2,a,1\n"
    assert read(file).votes == {"1:a": "0", "2:a": "1"}
    assert read(file, exact_labels=True).votes["1:b"] == "NA"
    words = read(file.replace(",0", ",EU"))
    assert words.votes["1:b"] == "NA"
    assert "--missing" in words.notes[0]


def test_a_missing_mark_is_found_in_a_column_of_floats(read):
    file = "task,annotator,label\n1,a,2.0\n1,b,-1.0\n2,a,3.0\n"
    assert read(file, missing=["-1"]).votes.keys() == {"1:a", "2:a"}


def test_doccanos_hash_joins_tags(read):
    file = "id,user,label\n1,a,calls#sings\n1,b,calls\n2,a,C#\n"
    assert read(file, multi_label=True).votes["1:a"] == "calls+sings"
    with pytest.raises(BadFile, match="--multi-label"):
        read(file)
