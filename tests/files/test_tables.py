"""Long and wide tables, in every kind of file and as people save them."""

import gzip
import io
import sys
import zipfile
from datetime import UTC, datetime

import pyarrow
import pytest

from harness import vaxx
from labelfuse.errors import BadFile
from labelfuse.files.options import DateOrder, Format
from labelfuse.files.sheets import source
from labelfuse.files.values import cells
from labelfuse_models.cells import spelling
from tests.support.exports import as_csv, as_jsonl, as_parquet, as_xlsx

HEADER = ["task", "worker", "label", "confidence", "time spent", "text", "gold"]
ROWS = [
    [7, "a", 1, 0.8, 2.5, "dawn", 2],
    [7, "b", 2, None, 3, "dawn", 2],
    [8, "a", 2, 1, 4, "é", None],
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
AS_FLOATS = pyarrow.Table.from_pylist(RECORDS).cast(
    pyarrow.schema({name: "string" if name in ("worker", "text") else "float32" for name in HEADER})
)
SAVED = {
    "csv": as_csv([HEADER, *ROWS]),
    "floats": as_csv([HEADER, *([float(c) if type(c) is int else c for c in row] for row in ROWS)]),
    "decimal commas": as_csv([HEADER, *ROWS], ";").replace(".", ","),
    "excel's text": as_csv([HEADER, *ROWS]).replace("\n7,", '\n"=""7""",'),
    "gzip": gzip.compress(as_csv([HEADER, *ROWS], "\t").encode("utf-16")),
    "jsonl": as_jsonl(RECORDS),
    "jsonl with NaN": "// May\n" + as_jsonl(RECORDS).replace("null", "NaN") + "\n\n",
    "json": RECORDS,
    "json in a wrapper": {"count": 3, "rows": RECORDS},
    "json by columns": {name: {n: one[name] for n, one in enumerate(RECORDS)} for name in HEADER},
    "xlsx": as_xlsx(About=[["Birds"]], Data=[["May"], [], *([None, *r] for r in [HEADER, *ROWS])]),
    "parquet": as_parquet(RECORDS),
    "parquet of floats": as_parquet(AS_FLOATS),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_long_table_reads_alike_from_any_file(read, kind):
    found = read(SAVED[kind])
    assert found.votes == {"7:a": "1", "7:b": "2", "8:a": "2"}
    assert found.given("confidence") == {"7:a": 0.8, "8:a": 1}
    assert found.given("seconds") == {"7:a": 2.5, "7:b": 3, "8:a": 4}
    assert (found.gold, found.reading.texts) == ({"7": "2"}, {"7": "dawn", "8": "é"})


@pytest.mark.parametrize("kind", ["gzip", "xlsx", "parquet"])
def test_standard_input(command, monkeypatch, kind):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED[kind])))
    assert "read 3 rows: 3 used" in command("aggregate", "-", "--dry-run").out


@pytest.mark.parametrize(
    "file",
    [
        ",ann,bo,cy\n0,1,1.0,\n1,0,NaN,<NA>\n2,0,0.0,1.0\n",
        "ann,bo,cy\n1,1,\n0,,\n0,0,1\n",
        "Birds;;;\n\nann;bo;cy;\n1;1,0;;0\n0;;;1\n0;0,0;1,0;2\n",
        "task,ann,bo,cy,majority,notes\n0,1,1,,1,easy\n1,0,,,0,\n2,0,0,1,0,\n",
        as_xlsx(One=[["id", "ann", "bo", "cy"], [0, 1, 1], [1, 0], [2, 0, 0, 1]]),
        as_parquet([{"ann": 1, "bo": 1.0, "cy": None}, {"ann": 0}, {"ann": 0, "bo": 0.0, "cy": 1}]),
    ],
    ids=range(6),
)
def test_wide_tables(read, file):
    expected = {"0:ann": "1", "0:bo": "1", "1:ann": "0", "2:ann": "0", "2:bo": "0", "2:cy": "1"}
    assert read(file).votes == expected


def test_a_wide_tables_ids_may_be_anywhere_under_any_heading(read):
    votes = read("ann,clip,bo\nwren,a.wav,wren\ntit,b.wav,wren\ntit,c.wav,\n").votes
    assert (len(votes), votes["b.wav:bo"]) == (5, "wren")


@pytest.mark.parametrize(
    "file",
    [
        "clip,who,what\nt1,a,x\nt1,b,x\nt2,a,y\n",
        "q,w,a\n" + "".join(f"{n // 3},{n % 3},{n % 2}\n" for n in range(9)),
        "3,2,1\n1,1,1\n2,2,3\n",
        "task,ann,bo,why\n1,x,x,clear\n2,y,x,faint\n3,y,y,loud\n",
    ],
    ids=range(4),
)
def test_a_table_that_may_not_be_wide_is_not_read_as_one(read, file):
    with pytest.raises(BadFile, match=r"--annotator-field.*--format wide"):
        read(file)


def test_options_settle_what_cannot_be_detected(read):
    expected = {"t1:a": "x", "t1:b": "y"}
    named = {"task_field": "clip", "annotator_field": "who", "label_field": "what"}
    assert read("Title\nwhat,clip,who\nx,t1,a\ny,t1,b\n", **named).votes == expected
    found = read("t1\ta\tx\nt1\tb\ty\n", "t1\ty\n", no_header=True)
    assert (found.votes, found.gold) == (expected, {"t1": "y"})
    assert (
        read("a,t1,x\nb,t1,y\n", no_header=True, task_field="2", annotator_field="1").votes
        == expected
    )
    assert read("task,a,b\nt1,x,y\n", input_format=Format.WIDE).votes == expected
    assert (
        read("task,a,b,c,d\nt1,x,y,NA,far\n", label_field="a,b,c", missing=["NA"]).votes == expected
    )


def test_annotators_side_by_side(read):
    file = ",who1,said1,sure1,who2,said2,sure2\n0,a,x,0.5,b,y,1\n1,b,x,0.7,,,\n"
    found = read(file, label_field="said*", annotator_field="who*", confidence_field="sure*")
    assert found.votes == {"0:a": "x", "0:b": "y", "1:b": "x"}
    assert found.given("confidence") == {"0:a": 0.5, "0:b": 1, "1:b": 0.7}
    assert found.account.read == 3


def test_the_vaccine_tweets(read, public_data):
    found = read(
        (public_data / "vaxx" / "train.csv").read_bytes(),
        label_field="user*_stance1",
        annotator_field="*annotator_id",
        confidence_field="user*_confidence",
        second_choice_field="user*_stance2",
        missing=["NotAva"],
        confidence_scale=(1, 5),
    )
    tweets = vaxx.read_tweets(public_data / "vaxx", "train")
    given = {
        f"{one['task'].removeprefix('train-')}:{one['annotator']}": one
        for tweet in tweets
        for one in tweet.annotations
    }
    assert found.votes == {slot: one["label"] for slot, one in given.items()}
    for field in ("confidence", "second_choice"):
        assert found.given(field) == {
            slot: one[field] for slot, one in given.items() if field in one
        }


def test_a_workbook_with_gold_beside_it_or_with_two_tables(read):
    table = [["task", "annotator", "label"], ["t", "a", "x"]]
    book = as_xlsx(Votes=table, Truth=[["task", "label"], ["t", "y"]])
    found = read(book, book)
    assert (found.votes, found.gold) == ({"t:a": "x"}, {"t": "y"})
    months = as_xlsx(May=table, June=[table[0], ["u", "a", "x"]])
    with pytest.raises(BadFile, match="'May', 'June'; give --sheet"):
        read(months)
    assert read(months, sheet="june").votes == {"u:a": "x"}


@pytest.mark.parametrize(
    "times",
    [
        ("13/03/2026 09:30", "01/03/2026 09:30"),
        ("3/13/26 9:30 AM", "3/1/26 9:30 AM"),
        ("13.03.2026 09:30", "01.03.2026 09:30"),
        ("13 Mar 2026 09:30", "March 1, 2026 09:30"),
        ("2026/03/13 09:30", "2026-03-01 10:30:00+01:00"),
        ("46094.395833", "46082.395833"),
        ("1773394200", "1772357400000"),
    ],
)
def test_times_as_people_write_them(read, times):
    rows = [["t", who, "x", time] for who, time in zip("ab", times, strict=True)]
    found = read(as_csv([["task", "annotator", "label", "annotated_at"], *rows])).given("moment")
    days = (datetime(2026, 3, day, 9, 30, tzinfo=UTC) for day in (13, 1))
    assert list(found.values()) == [day.timestamp() * 1e6 for day in days]


def test_an_ambiguous_date_is_asked_about_where_it_decides_a_vote(read):
    file = "task,annotator,label,timestamp\nt,a,x,01/02/2026\nt,a,y,02/01/2026\n"
    with pytest.raises(BadFile, match=r"line 2: .*01/02/2026.*--date-order"):
        read(file)
    assert read(file, date_order=DateOrder.DAY_FIRST).votes == {"t:a": "x"}
    assert read(file, date_order=DateOrder.MONTH_FIRST).votes == {"t:a": "y"}
    assert "Left out the annotated at" in read(file.replace("t,a,y", "t,b,y")).notes[0]


@pytest.mark.parametrize("column", [("1,500", "4.5"), ("1.500", "4,5"), ("1 500", "0:00:04.5")])
def test_thousands_in_seconds(column):
    assert [cells.seconds(one, spelling.decimal_mark(column)) for one in column] == [1500, 4.5]


def test_a_column_that_only_sounds_like_gold_is_left_out_aloud(read):
    found = read("task,annotator,label,gold\nt,a,x,yes\nu,a,y,no\n")
    assert (found.gold, sorted(found.reading.classes)) == ({}, ["x", "y"])
    assert "--gold-field" in found.notes[0]


def test_a_column_that_marks_gold_tasks_is_not_their_truth(read):
    rows = [[n, "a", n % 2, int(n % 10 < 2)] for n in range(100)]
    assert read(as_csv([["task", "annotator", "label", "gold"], *rows])).gold == {}


def test_columns_that_are_only_guessed_at_cannot_spoil_a_file(read):
    file = "task,annotator,label,text,Text,duration,created_at\nt,a,x,1,2,long,yesterday\n"
    assert read(file).votes == {"t:a": "x"}


def test_a_range_is_one_class(read):
    file = 'task,annotator,label\nt,a,"[0, 10)"\nt,b,"[10, 20]"\n'
    with pytest.raises(BadFile, match=r"line 3: .*--exact-labels"):
        read(file)
    assert read(file, exact_labels=True).votes == {"t:a": "[0, 10)", "t:b": "[10, 20]"}


def test_typed_spellings_of_a_label_are_one_class(read):
    found = read("task,annotator,label\n1,a,wren\n2,a,Wren.\n3,a,ｗｒｅｎ\n4,a,\u00a0wren\u200b\n")
    assert set(found.votes.values()) == {"wren"}


def test_rounded_ids_are_pointed_out(read):
    assert "1.33E+18" in read("task,annotator,label\n1.33E+18,a,x\n").notes[0]


def zipped(name, content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize(
    ("file", "message"),
    [
        (SAVED["gzip"][:-9], "gzip file is damaged or cut short"),
        (SAVED["xlsx"][:-99], "workbook is damaged"),
        (SAVED["parquet"][:-9], "Parquet file is damaged or cut short"),
        (zipped("in.csv", "task"), "not an xlsx workbook; unzip it"),
        (b"\xd0\xcf\x11\xe0\xa1\xb1", "save it as plain xlsx"),
        (SAVED["jsonl"][:-9], "line 3: this is not JSON, or it is cut short"),
        ("[" + SAVED["jsonl"], "the JSON array never ends"),
        ('{"a":' * 100_000, "line 1: the JSON is too deep"),
        ([{"task": "\ud800", "worker": "a", "label": "x"}], "record 1: the task holds NUL or half"),
        (as_xlsx(One=[HEADER, [None, "a", "x"]]), "sheet 'One', row 2: the task is empty"),
        (",a,a\n0,x,x\n", "two columns are named 'a'"),
        (gzip.compress(bytes(2**21)), "unpacks to more than"),
        (zipped("xl/workbook.xml", bytes(2**21)), "unpacks to more than"),
    ],
    ids=range(13),
)
def test_a_bad_file_names_its_cause(read, monkeypatch, file, message):
    monkeypatch.setattr(source, "MAX_UNPACKED_BYTES", 2**20)
    with pytest.raises(BadFile, match=message):
        read(file)
