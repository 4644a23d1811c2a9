import csv
import json
from pathlib import Path

import orjson
import pytest

from labelfuse.cli.spot_check_findings import print_findings
from labelfuse.files.formats.exported import COLUMNS
from labelfuse.files.options import Content, TableFormat
from labelfuse.files.writing import tables_out

EXAMPLES = Path(__file__).parents[2] / "examples"
CLASSES = ["cat", "dog", "fox"]
N_TASKS = 120
TRUTH = {f"t{n}": CLASSES[n % 2 if n % 5 else 2] for n in range(N_TASKS)}
"""Every fifth task is a fox, which no label says."""


def read(name):
    with Path(name).open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))


def write(name, rows, *, encoding="utf-8", delimiter=","):
    with Path(name).open("w", newline="", encoding=encoding) as file:
        writer = csv.DictWriter(file, list(rows[0]), delimiter=delimiter)
        writer.writeheader()
        writer.writerows(rows)


def label_rows():
    return [
        {"task": f"t{n}", "label": CLASSES[n % 2], "confidence": 0.5 + n / 241}
        | {f"p_{name}": 0.3 for name in CLASSES}
        for n in range(N_TASKS)
    ]


@pytest.fixture
def draw(command):
    """Draw from labels.csv, and give the sheet's rows."""
    write("labels.csv", label_rows())

    def run(*arguments, labels="labels.csv"):
        Path("sheet.csv").unlink(missing_ok=True)
        done = command("spot-check", "draw", labels, "-o", "sheet.csv", *arguments)
        return done if isinstance(done, str) else read("sheet.csv")

    return run


@pytest.fixture
def score(command):
    def run(rows, *arguments, labels="labels.csv", **saving):
        write("sheet.csv", rows, **saving)
        done = command("spot-check", "score", labels, "sheet.csv", "--json", *arguments)
        return done if isinstance(done, str) else json.loads(done.out)

    return run


def filled(rows, truth=TRUTH):
    return [row | {"label": truth[row["task"]]} for row in rows]


def exactly(value):
    return dict.fromkeys(("estimate", "low", "high"), pytest.approx(value))


def test_from_annotations_to_findings(command):
    gold = EXAMPLES / "gold.csv"
    annotations = EXAMPLES / "annotations.csv"
    command("aggregate", annotations, "--gold", gold, "--method", "majority", "-o", "labels.csv")
    labels = {row["task"]: row["label"] for row in read("labels.csv")}
    known = {row["task"] for row in read(gold) if labels[row["task"]] == row["label"]}
    hint = "give it as --gold"
    assert hint in command("spot-check", "draw", "labels.csv").err
    drew = command("spot-check", "draw", "labels.csv", "--gold", gold, "-o", "sheet.csv")
    assert f"another {len(known)} have their label from gold" in drew.err
    assert {row["task"] for row in read("sheet.csv")} == labels.keys() - known
    write("sheet.csv", filled(read("sheet.csv"), labels))
    assert "drawn with --gold" in command("spot-check", "score", "labels.csv", "sheet.csv")
    shown = command("spot-check", "score", "labels.csv", "sheet.csv", "--gold", gold).out
    assert f"stand for {len(labels)} tasks" in shown
    assert "accuracy: 100.0% (100.0% to 100.0%)" in shown


def test_the_sheet_is_blind_and_follows_the_seed(draw):
    rows = draw("--size", 30)
    assert list(rows[0]) == ["task", "label", "draw"]
    assert {row["label"] for row in rows} == {""}
    assert len({row["task"] for row in rows}) == 30
    assert rows == sorted(rows, key=lambda row: row["draw"]) == draw("--size", 30)
    assert {row["task"] for row in rows} != {row["task"] for row in draw("--size", 30, "--seed", 1)}


def test_a_sheet_from_an_earlier_release_is_drawn_again_alike(draw):
    rows = draw("--size", 60, "--seed", 7)
    assert rows[0]["draw"] == "d1-120ffcf4-s7-01of60"
    assert [row["task"] for row in rows[::10]] == ["t12", "t79", "t6", "t59", "t108", "t117"]


def test_a_census_gives_the_truth(draw, score):
    assert score(filled(draw())) == {
        "size": N_TASKS,
        "answered": N_TASKS,
        "population": N_TASKS,
        "accuracy": exactly(0.8),
        "classes": {
            "cat": {"share": exactly(0.4), "precision": exactly(0.8), "recall": exactly(1)},
            "dog": {"share": exactly(0.4), "precision": exactly(0.8), "recall": exactly(1)},
            "fox": {
                "share": exactly(0.2),
                "precision": {"estimate": None, "low": 0, "high": 1},
                "recall": exactly(0),
            },
        },
        "measures": {},
        "groups": None,
        "size_for_width": None,
        "warnings": [],
    }


def test_a_half_filled_sheet_is_scored_without_a_warning(draw, score):
    rows = draw("--size", 60)
    half = score(filled(rows[:30]) + rows[30:], "--width", 0.1)
    assert (half["size"], half["answered"], half["warnings"]) == (60, 30, [])
    assert half["accuracy"]["low"] < 0.8 < half["accuracy"]["high"]
    assert 60 < half["size_for_width"] < N_TASKS
    assert score(filled(rows[:30]), "--width", 0.1) == half


def test_an_empty_sheet_claims_nothing(draw, score):
    found = score(draw("--size", 60))
    assert found["accuracy"] == {"estimate": None, "low": 0, "high": 1}
    assert "no task is answered yet" in found["warnings"][0]


@pytest.mark.parametrize("mark", ["", "?", "N/A"])
def test_skipping_the_hard_tasks_gets_a_warning_with_the_worst_case(draw, score, mark):
    rows = [row | {"label": row["label"].replace("fox", mark)} for row in filled(draw())]
    rows[-1]["label"] = TRUTH[rows[-1]["task"]]
    (warning,) = score(rows)["warnings"]
    assert "were skipped" in warning
    assert warning.endswith("accuracy is 80.0%")


def test_files_that_a_spreadsheet_has_sorted_and_saved_score_the_same(draw, score):
    rows = filled(draw("--size", 40))
    expected = score(rows)
    saved = [
        {
            "Notes": "é",
            "Draw": row["draw"],
            "Task": row["task"],
            "Label": f"{row['label'].title()} ",
        }
        for row in sorted(rows, key=lambda row: row["task"])
    ]
    labels = [
        row | {"confidence": f"{row['confidence']:.9f}".replace(".", ",")} for row in label_rows()
    ]
    write("labels.csv", labels[::-1], delimiter=";")
    assert score(saved, encoding="utf-8-sig", delimiter=";") == expected


def test_headings_in_capitals_do_not_change_the_draw(draw):
    expected = draw("--size", 40)
    write("labels.csv", [{key.upper(): cell for key, cell in row.items()} for row in label_rows()])
    assert draw("--size", 40) == expected


def test_a_sort_that_leaves_the_codes_behind_does_no_harm(draw, score):
    rows = filled(draw("--size", 40))
    moved = [row | {"draw": other["draw"]} for row, other in zip(rows[::-1], rows, strict=True)]
    assert score(moved) == score(rows)


def test_ids_and_classes_that_a_spreadsheet_respells(draw, score):
    saved = {
        "007": "7",
        "7": "7",
        "1234567890123456": "1.23457E+15",
        "1-2": "02-Jan",
        "true": "TRUE",
    }
    labels = dict(zip(saved, ["01", "02", "01", "02", "01"], strict=True))
    write("labels.csv", [{"task": task, "label": label} for task, label in labels.items()])
    rows = [row | {"task": saved[row["task"]], "label": labels[row["task"]][1]} for row in draw()]
    assert score(rows)["accuracy"] == exactly(1)


def test_formulas_are_kept_safe_and_read_back(draw, score):
    write("labels.csv", [{"task": "'=1+1", "label": "'+"}, {"task": "b", "label": "'-"}])
    write("texts.csv", [{"task": "=1+1", "body": "@cmd"}, {"task": "b", "body": "two\nlines"}])
    rows = draw("--texts", "texts.csv", "--text-field", "body")
    assert {row["task"]: row["text"] for row in rows} == {"'=1+1": "'@cmd", "b": "two\nlines"}
    found = score(filled(rows, {"'=1+1": "+", "b": "'-"}))
    assert (list(found["classes"]), found["accuracy"]) == (["+", "-"], exactly(1))
    assert {row["task"] for row in draw("--raw")} == {"=1+1", "b"}


@pytest.mark.parametrize("kind", TableFormat)
def test_an_export_with_statuses_gold_and_metadata(draw, score, kind):
    records = [
        dict.fromkeys(COLUMNS[Content.LABELS])
        | row
        | {"status": "done" if n < 60 else "needs_expert", "method": "auto" if n >= 10 else "gold"}
        | {"metadata": {"batch": n // 30} if n < 50 else None}
        for n, row in enumerate(label_rows())
    ]
    columns = COLUMNS[Content.LABELS] | {f"p_{name}": float for name in CLASSES}
    columns |= {"metadata": tables_out.Json}
    Path("export").write_bytes(b"".join(tables_out.table(kind, columns, [records], raw=False)))
    rows = draw("--status", "done", labels="export")
    assert {row["task"] for row in rows} == {f"t{n}" for n in range(10, 60)}
    found = score(filled(rows), "--by", "batch", labels="export")
    assert (found["population"], found["accuracy"]) == (60, exactly(50 / 60))
    assert found["groups"] == [
        {"value": value, "answered": count, "accuracy": exactly(0.8)}
        for value, count in [("0", 20), ("1", 20), (None, 10)]
    ]


def test_json_lines_name_their_classes_in_the_probabilities(draw, score):
    record = {"task": "a", "label": "cat", "probabilities": {"cat": 0.9, "dog": 0.1}}
    Path("labels.jsonl").write_bytes(orjson.dumps(record))
    rows = filled(draw(labels="labels.jsonl"), {"a": "dog"})
    assert score(rows, labels="labels.jsonl")["classes"]["dog"]["share"] == exactly(1)


def test_groups_from_a_column_of_either_file(draw, score):
    rows = [row | {"Expert": "ann"} for row in filled(draw())]
    assert [one["answered"] for one in score(rows, "--by", "label")["groups"]] == [60, 60]
    assert score(rows, "--by", "expert")["groups"] == [
        {"value": "ann", "answered": N_TASKS, "accuracy": exactly(0.8)}
    ]
    assert "no task has a value for 'batch'" in score(rows, "--by", "batch")


def test_a_group_is_one_however_its_accents_are_encoded(draw, score):
    cities = ["Z\u00fcrich", "Zu\u0308rich"]
    rows = [row | {"city": cities[n % 2]} for n, row in enumerate(filled(draw()))]
    groups = score(rows, "--by", "city")["groups"]
    assert [(one["value"], one["answered"]) for one in groups] == [(cities[0], N_TASKS)]


def test_a_narrower_width_draws_more(draw):
    assert 10 < len(draw("--width", 0.3)) < len(draw("--width", 0.1)) < N_TASKS


def test_a_class_that_the_labels_lack_must_be_named(draw, score):
    rows = filled(draw())
    rows[3]["label"] = "owl"
    assert "sheet.csv, line 5: 'owl' is not one of the classes 'cat', 'dog', 'fox'" in score(rows)
    assert score(rows, "--class", "owl")["classes"]["owl"]["share"] == exactly(1 / N_TASKS)


@pytest.mark.parametrize("change", [{"label": "fox"}, {"confidence": 0.99}, {"task": "other"}])
def test_other_labels_are_refused(draw, score, change):
    rows = filled(draw("--size", 10))
    first, *rest = label_rows()
    write("labels.csv", [first | change, *rest])
    assert "sheet.csv was not drawn from labels.csv" in score(rows)


def test_a_spoilt_sheet_is_refused(draw, score, command):
    other = filled(draw("--size", 10, "--seed", 1))
    rows = filled(draw("--size", 10))
    undrawn = min(TRUTH.keys() - {row["task"] for row in rows})
    for extra, message in [
        (other[0], "line 12: this row is of another draw than line 2"),
        (rows[0] | {"task": undrawn}, f"line 12: task '{undrawn}' was not drawn"),
        (
            rows[0] | {"label": "dog" if rows[0]["label"] == "cat" else "cat"},
            "another label on line 2",
        ),
        (rows[0] | {"draw": "x"}, "line 12: 'x' is not a draw's code"),
    ]:
        assert message in score([*rows, extra])
    assert "lacks the column 'draw'" in score([{"task": "t1", "label": "cat"}])
    assert "give the labels first" in command("spot-check", "score", "sheet.csv", "labels.csv")


@pytest.mark.parametrize(
    ("content", "arguments", "message"),
    [
        ("task,annotator,label\n1,a,x\n", [], "these are annotations"),
        ("item,score,low,high\ntea,0.5,0,1\n", [], "`aggregate --pairs` gives"),
        ("task,question,label,confidence\n1,q,a,0.9\n", [], "--question"),
        ("task,label,draw\n1,,x\n", [], "this is a spot check's sheet"),
        ("task,answer\n1,x\n", [], "no column named 'label'"),
        ("task,label\n", [], "there are no labels"),
        ("task,label\n1,x\n1,y\n", [], "line 3: task '1' is on line 2 too"),
        ("task,label\n,x\n", [], "line 2: the task is empty"),
        ("task,label,confidence\n1,x,80\n", [], "line 2: the confidence '80' is not a number"),
        ("task,label,method\n1,x,gold\n", [], "every label came from gold"),
        ("task,label\n1,x\n", ["--status", "done"], "no column named 'status'"),
        ("task,label,status\n1,x,needs_expert\n", ["--status", "done"], "no task has the status"),
        ("task,label\n1,x\n", ["--size", 5, "--width", 0.1], "not both"),
        ("task,label\n1,x\n", ["--texts", "labels.csv"], "no column named 'text'"),
        ("task,label\n1,x\n", ["-o", "labels.csv"], "is also an input"),
        ("task,label\n1,x\n", ["-o", "sheet.xlsx"], "name it sheet.csv"),
    ],
)
def test_bad_input_to_draw(draw, content, arguments, message):
    Path("labels.csv").write_text(content)
    assert message in draw(*arguments)


def test_an_experts_answers_are_never_overwritten(draw, command):
    rows = draw("--size", 5)
    assert "drew 120" in command("spot-check", "draw", "labels.csv", "-o", "sheet.csv").err
    write("sheet.csv", filled(rows))
    assert "already has answers" in command("spot-check", "draw", "labels.csv", "-o", "sheet.csv")
    assert read("sheet.csv") == filled(rows)


def test_findings_as_tables(capsys):
    found = {"estimate": 0.9, "low": 0.85, "high": 0.935}
    unknown = {"estimate": None, "low": 0, "high": 1}
    print_findings(
        {
            "size": 200,
            "answered": 150,
            "population": 5000,
            "accuracy": found,
            "classes": {"cat": {"share": found, "precision": unknown, "recall": found}},
            "groups": [{"value": None, "answered": 3, "accuracy": found}],
            "size_for_width": 1200,
            "warnings": ["mind this"],
        }
    )
    output = capsys.readouterr()
    lines = [" ".join(line.split()) for line in output.out.splitlines()]
    assert "cat 90.0% (85.0% to 93.5%) - 90.0% (85.0% to 93.5%)" in lines
    assert "(none) 3 90.0% (85.0% to 93.5%)" in lines
    assert "about 1,200 tasks" in lines[-1]
    assert output.err == "warning: mind this\n"
