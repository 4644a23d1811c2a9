"""`labelfuse aggregate`, and the files that it reads."""

import csv
import io

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

HEADER = "task,annotator,label\n"
CLEAN = "task,annotator,label,confidence\nt1,a,café,0.8\nt1,b,dog,0.5\nt2,a,dog,\n"


def labels(output):
    return {row["task"]: row["label"] for row in csv.DictReader(io.StringIO(output.out))}


def test_the_output(aggregate):
    assert aggregate(CLEAN, "--method", "majority").out == (
        "task,label,confidence,p_café,p_dog\nt1,café,0.5,0.5,0.5\nt2,dog,1.0,0.0,1.0\n"
    )


@pytest.mark.thorough
@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace(",", ";").replace("0.", "0,"),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("0.8", "80%"),
        CLEAN.replace("task,annotator,label", " Task ,WORKER,Label"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("dog,\n", "dog"),
        CLEAN.replace("t2,a,dog", "\n,,,\nt2,a, Dog "),
        "Export of 1 March\n\n" + CLEAN,
        CLEAN + CLEAN,
        CLEAN.replace("dog,\n", "dog,NA\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
    ],
    ids=range(17),
)
def test_a_file_as_people_save_it_reads_like_the_clean_one(aggregate, saved):
    assert aggregate(saved, "--method", "soft").out == aggregate(CLEAN, "--method", "soft").out


def test_ids_and_labels_stay_text(aggregate):
    output = aggregate(HEADER + '007,a,None\n007,b,None\n007,c,spam\n7,a,NA\n"a,\nb",a,0\n')
    assert labels(output) == {"007": "None", "7": "NA", "a,\nb": "0"}


def test_a_repeated_row_counts_once_and_the_latest_wins(aggregate):
    output = aggregate(HEADER + "t1,a,x\n" * 3 + "t1,b,y\nt1,c,y\nt2,a,x\nt2,a,y\n")
    assert labels(output) == {"t1": "y", "t2": "y"}
    assert "3 rows repeat" in output.err
    timed = "task,annotator,label,annotated_at\nt,a,y,2026-03-02\nt,a,x,2026-03-01T10:00:00Z\n"
    assert labels(aggregate(timed)) == {"t": "y"}


def test_spellings_of_a_label_are_merged_aloud_unless_told_otherwise(aggregate):
    content = HEADER + "t1,a,A\nt2,a,a\nt3,a,1.0\nt4,a,1\n"
    merged = aggregate(content)
    assert list(labels(merged).values()) == ["a", "a", "1", "1"]
    assert "read 'a', 'A' as the one class 'a'" in merged.err
    assert list(labels(aggregate(content, "--exact-labels")).values()) == ["A", "a", "1.0", "1"]


def test_gold_options_and_an_output_file(aggregate, tmp_path):
    (tmp_path / "gold.csv").write_text("fold,label,task\n0,y,t1\n")
    content = "task,annotator,answer\nt1,a,x\nt2,a,x\nt3,a,\n"
    options = "--gold gold.csv --label-field Answer --class x --class y --class z -o out.csv"
    output = aggregate(content, *options.split())
    assert output.out == ""
    assert "skipped 1 rows with no label, first on line 4" in output.err
    lines = (tmp_path / "out.csv").read_text().splitlines()
    assert lines[:2] == ["task,label,confidence,p_x,p_y,p_z", "t1,y,1.0,0.0,1.0,0.0"]


def test_a_class_that_is_only_a_second_choice_is_pointed_out(aggregate):
    output = aggregate("task,annotator,label,Second choice\nt,a,x,NA\nt,b,y,x\n")
    assert "'NA' is only ever a second choice" in output.err


def test_auto_says_how_much_gold_would_check_it(aggregate, tmp_path):
    content = HEADER + "".join(f"{n},a,{n % 2}\n" for n in range(50))
    assert "unchecked" in aggregate(content).err
    (tmp_path / "gold.csv").write_text("task,label\n0,0\n1,1\n")
    assert "give --picked random" in aggregate(content, "--gold", "gold.csv").err
    assert "48 more tasks" in aggregate(content, "--gold", "gold.csv", "--picked", "random").err
    (tmp_path / "gold.csv").write_text("task,label\n")
    assert "gold.csv: there is no gold" in aggregate(content, "--gold", "gold.csv").err
    assert "unchecked" not in aggregate(content, "--gold", "in.csv", "--picked", "random").err


def test_formulas_stay_text(aggregate):
    content = HEADER + "=1+1,a,@SUM(A1)\n-3,b,-1\n"
    assert labels(aggregate(content)) == {"'=1+1": "'@SUM(A1)", "-3": "-1"}
    assert labels(aggregate(content, "--raw")) == {"=1+1": "@SUM(A1)", "-3": "-1"}


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", "", "in.csv: the file is empty"),
        (HEADER, "", "no annotations"),
        ("task,annotator,answer\nt,a,x\n", "", "line 1: no column named 'label' (--label-field"),
        ("task,annotator,label,Label\nt,a,x,y\n", "", "line 1: two columns could be the label"),
        (HEADER + '"t\n1",a,x\n,a,x\n', "", "line 4: the task is empty"),
        (HEADER + "t,a,x,y\n", "", "line 2: the row has 4 cells"),
        (HEADER + 't,a,x\nt,b,"y\nt,c,y\n', "", "line 3: the quotes in this row are broken"),
        (HEADER + "t" * 257 + ",a,x\n", "", "line 2: the task has 257 characters"),
        (HEADER + "".join(f"t,{n},{n}\n" for n in range(501)), "", "line 502: there are more"),
        (HEADER + "t,a,w\n", "--class x --class y", "line 2: 'w' is not among --class"),
        (CLEAN.replace("0.5", "4"), "", "line 3: the confidence 4 is outside 0 to 1; for ratings"),
        (CLEAN.replace("0.5", "high"), "", "line 3: the confidence 'high' is not a number"),
        (b"\x89PNG\x00\x00\x81", "", "line 1: this is not readable text"),
        (CLEAN, "--encoding klingon", "not a known encoding"),
        (CLEAN, "--gold absent.csv", "absent.csv: No such file"),
        (CLEAN, "-o in.csv", "is also an input"),
        (CLEAN, "-o absent/out.csv", "there is no folder"),
        (CLEAN, "--method superla", "at least 20 annotated tasks with gold"),
    ],
    ids=range(18),
)
def test_bad_input_names_the_cause_and_the_line(aggregate, content, options, message):
    assert message in aggregate(content, *options.split())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(tail=st.binary(max_size=20) | st.text(',;"\r\n\t .01%xé').map(str.encode))
@pytest.mark.slow
def test_any_bytes_give_labels_or_a_message(aggregate, tail):
    result = aggregate(CLEAN.encode() + tail, "--method", "soft")
    assert result.startswith("error: in.csv") if isinstance(result, str) else "t1" in labels(result)
