"""`aggregate --kind comparison`."""

import csv
import json
from itertools import combinations, permutations

import numpy as np
import pytest

from harness.kinds import crowd
from tests.support.exports import annotation, as_csv

KIND = ("--kind", "comparison")
SHARES = (*KIND, "--method", "majority")
HEADER = "annotator,left,right,label\n"
BEST_FIRST = ["tea", "coffee", "milk"]
GAMES = [
    (who, left, right, min(left, right, key=BEST_FIRST.index))
    for who in ("ann", "bo", "cy")
    for left, right in permutations(BEST_FIRST, 2)
]
FILE = HEADER + as_csv(GAMES)


def by_side(left_word, right_word):
    return as_csv([*game[:3], left_word if game[3] == game[1] else right_word] for game in GAMES)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("file", "options"),
    [
        (FILE, ""),
        (FILE.replace("annotator", "worker").replace(",tea\r", ",Tea\r"), ""),
        (HEADER + by_side("left", "right"), ""),
        ("judge,model_a,model_b,winner\n" + by_side("model_a", "model_b"), ""),
        ("user,x,y,label\n" + by_side("A", "B"), "--left-field x --right-field y"),
        (as_csv(GAMES), "--no-header"),
        ("task," + HEADER + as_csv((n % 6, *game) for n, game in enumerate(GAMES)), ""),
        ("task," + HEADER + as_csv((n % 6 // 3, *game) for n, game in enumerate(GAMES)), ""),
        (
            "user,winner,loser\n"
            + as_csv((w, won, a if b == won else b) for w, a, b, won in GAMES),
            "",
        ),
    ],
    ids=range(9),
)
def test_items_come_best_first(results, file, options):
    rows = results(file, *KIND, *options.split())
    assert list(rows[0]) == ["item", "score", "low", "high"]
    assert [row["item"] for row in rows] == BEST_FIRST
    assert all(float(row["low"]) < float(row["score"]) < float(row["high"]) for row in rows)


def test_with_no_task_every_row_counts_and_a_tie_is_half_a_win(results):
    rows = results(HEADER + "a,x,y,x\na,y,x,x\na,x,y,tie\na,x,y,y\na,x,y,\n", *SHARES)
    assert {row["item"]: row["score"] for row in rows} == {"x": "0.625", "y": "0.375"}


def test_with_a_task_the_latest_answer_counts(results):
    assert results("task," + HEADER + "t,a,x,y,x\nt,a,y,x,y\n", *SHARES)[0]["item"] == "y"


def test_parts_that_are_not_connected_are_pointed_out(aggregate):
    assert "not connected" not in aggregate(FILE, *KIND).err
    assert "2 parts that are not connected" in aggregate(FILE + "ann,oak,elm,oak\n", *KIND).err


def test_chosen_and_rejected_pairs(results, tmp_path):
    long = "word " * 99 + "end"
    rows = [["t", who, "x", long, long, "Why?"] for who in "abc"]
    rows += [["u", who, "x", "y", "tie", ""] for who in "abc"]
    file = as_csv([["task", "annotator", "left", "right", "label", "prompt"], *rows])
    (found,) = results(file, *KIND, "--pairs")
    assert 0.5 < float(found.pop("probability")) < 1
    assert found == {"task": "t", "prompt": "Why?", "chosen": long, "rejected": "x"}

    for gold in ("task,label\nu,y\n", "left,right,label\ny,x,left\n"):
        (tmp_path / "gold.csv").write_text(gold)
        last = results(file, *KIND, "--pairs", "--gold", "gold.csv")[-1]
        assert (last["task"], last["chosen"], last["probability"]) == ("u", "y", "1.0")


def test_gold_may_compare_items_that_nobody_did(results, tmp_path):
    (tmp_path / "gold.csv").write_text("left,right,label\nmilk,ink,milk\n")
    assert results(FILE, *KIND, "--gold", "gold.csv")[-1]["item"] == "ink"


def test_label_studios_pairwise_control(results):
    data = {"text1": "right", "text2": "wrong"}
    said = {"from_name": "pw", "type": "pairwise", "value": {"selected": "right"}}
    flat = {"id": 1, "annotation_id": 1, "annotator": 5, **data, "pw": [said["value"]]}
    for file in (
        [{"id": 1, "data": data, "annotations": [annotation(1, 1, 5, "wren", 1, said)]}],
        [flat],
        as_csv([list(flat), (flat | {"pw": json.dumps(flat["pw"])}).values()]),
    ):
        assert [row["item"] for row in results(file, *KIND)] == ["wrong", "right"]


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        (HEADER + "w,a,b,a\nw,b,c,a\n", KIND, "line 3: the winner 'a' is neither 'b' nor 'c'"),
        (HEADER + "w,a,a,a\n", KIND, "an item compared with itself"),
        (HEADER + "w,a,,a\n", KIND, "line 2: an item is empty"),
        (HEADER + "w,a,tie,a\n", KIND, "line 2: an item is named 'tie'"),
        (HEADER, KIND, "there are no annotations"),
        ("annotator,x,y,label\nw,a,b,a\n", KIND, "--left-field and --right-field"),
        (FILE, (), "give --kind comparison"),
        (FILE, ("--pairs",), "--pairs needs --kind comparison"),
        (FILE, (*KIND, "--method", "mean"), "only 'auto', 'majority'"),
        (FILE, ("--kind", "tags", "--method", "soft"), "only 'auto', 'majority'"),
    ],
    ids=range(10),
)
def test_bad_input_names_its_cause(aggregate, file, options, message):
    assert message in aggregate(file, *options)


def test_the_presidents_come_in_order(results, public_data):
    folder = public_data / "comparisons" / "us-presidents"
    gold = csv.DictReader((folder / "gold.csv").read_text().splitlines())
    truth = {row["item"]: float(row["score"]) for row in gold}
    found = [
        truth[row["item"]] for row in results((folder / "annotations.csv").read_bytes(), *KIND)
    ]
    in_order = [better > worse for better, worse in combinations(found, 2)]
    assert sum(in_order) / len(in_order) > 0.9


def test_a_winner_that_is_always_stored_on_the_left_changes_nothing(results):
    given = crowd("comparison").annotations
    moved = [
        one | {"left": one["label"], "right": ({one["left"], one["right"]} - {one["label"]}).pop()}
        for one in given
    ]
    scores = [
        {
            row["item"]: float(row["score"])
            for row in results(
                as_csv([list(rows[0]), *(one.values() for one in rows)]), "--kind", "comparison"
            )
        }
        for rows in (given, moved)
    ]
    plain, on_the_left = ([one[item] for item in scores[0]] for one in scores)
    assert np.corrcoef(plain, on_the_left)[0, 1] > 0.99
    assert np.std(on_the_left) == pytest.approx(np.std(plain), rel=0.2)
