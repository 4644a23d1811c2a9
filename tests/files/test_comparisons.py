"""`aggregate --kind comparison`."""

import csv
import json
from itertools import combinations, permutations

import numpy as np
import pytest

from harness.kinds import crowd
from tests.support.exports import annotation, as_csv, result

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
        (HEADER + by_side(1, 2), ""),
        (HEADER + by_side("Response A is better", "B wins"), ""),
        (HEADER + by_side("up", "down"), "--winners Up,Down"),
        (HEADER + by_side(0, 1), "--winners 0,1"),
        (
            "user,clip_A,clip_B,chose_A\n" + by_side(1, 0),
            "--left-field 2 --right-field 3 --label-field 4",
        ),
        ("user,left,right,right_won\n" + by_side(False, True), "--label-field right_won"),
        ("task," + HEADER + as_csv((n % 6, *game) for n, game in enumerate(GAMES)), ""),
        ("task," + HEADER + as_csv((n % 6 // 3, *game) for n, game in enumerate(GAMES)), ""),
        (
            "user,winner,loser\n"
            + as_csv((w, won, a if b == won else b) for w, a, b, won in GAMES),
            "",
        ),
    ],
    ids=range(15),
)
def test_items_come_best_first(results, file, options):
    rows = results(file, *KIND, *options.split())
    assert list(rows[0]) == ["item", "score", "low", "high"]
    assert [row["item"] for row in rows] == BEST_FIRST
    assert all(float(row["low"]) < float(row["score"]) < float(row["high"]) for row in rows)


def test_items_that_are_numbers_are_not_taken_for_sides(read):
    found = read("task," + HEADER + "t,a,2,1,1\nt,b,1,2,2\n", kind="comparison")
    assert found.votes == {"t:a": "1", "t:b": "2"}


@pytest.mark.parametrize(
    ("header", "cells", "options"),
    [
        ("sys1,sys2,sys3,rank1,rank2,rank3", "fir,oak,elm,3,1,2", {}),
        (
            "sys1,sys2,sys3,rank1,rank2,rank3",
            "fir,oak,elm,3,1,2",
            {"left_field": "sys1", "right_field": "sys2", "label_field": "rank1"},
        ),
        (
            "model_a,model_b,model_c,model_d,a_rank,b_rank,c_rank,d_rank",
            "oak,elm,fir,yew,1,2,3,",
            {},
        ),
        ("Rank [elm],Rank [fir],Rank [oak]", "2,3,1", {}),
        ("best.fir,best.elm,best.oak", "3.0,2.0,1.0", {"label_field": "best.*"}),
        ("rank1,rank2,rank3", "oak,elm,fir", {}),
        ("ranking", "oak > elm > fir", {}),
        ("label", '"oak, elm, fir"', {}),
        ("order", '"[""oak"", ""elm"", ""fir""]"', {"label_field": "order"}),
    ],
    ids=range(9),
)
def test_a_ranking_compares_every_two_of_its_items(read, header, cells, options):
    found = read(f"task,judge,{header}\nt,a,{cells}\n", kind="comparison", **options)
    assert found.votes == {
        "t:elm vs oak:a": "oak",
        "t:fir vs oak:a": "oak",
        "t:elm vs fir:a": "elm",
    }


@pytest.mark.parametrize(
    "file",
    [
        "judge,x1,x2,x3,rank1,rank2,rank3\na,oak,elm,fir,1,2,2\n",
        "judge,ranking\na,oak > elm = fir\n",
    ],
    ids=["ranks", "order"],
)
def test_equal_ranks_are_a_tie(read, file):
    assert read(file, kind="comparison").votes["elm vs fir:a"] == "tie"


def test_an_order_does_not_put_every_winner_on_the_left(read):
    file = "judge,ranking\n" + "".join(f"j{n},a > b > c > d\n" for n in range(50))
    reading = read(file, kind="comparison").reading
    left = [
        reading.labels[one] == reading.rows.sides[0][at]
        for at, one in enumerate(reading.rows.answer)
    ]
    assert 0.35 < np.mean(left) < 0.65


def test_ranks_beside_a_winner_leave_a_table_of_pairs_as_it_is(read):
    file = "task,judge,left,right,winner,left_rank,right_rank\nt,a,oak,elm,elm,1,2\n"
    assert read(file, kind="comparison").votes == {"t:a": "elm"}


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
    (tmp_path / "gold.csv").write_text("task,left,right,label\n,milk,ink,milk\nunseen,,,n/a\n")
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


def test_label_studios_choices_may_name_the_side(read):
    data = {"answer1": "tea", "answer2": "milk"}
    said = {5: "Answer 2", 6: "left", 7: "Tie"}
    given = [annotation(who, 1, who, "", 1, result("best", it)) for who, it in said.items()]
    flat = [
        {"id": 1, "annotation_id": who, "annotator": who, **data, "best": it}
        for who, it in said.items()
    ]
    for file in ([{"id": 1, "data": data, "annotations": given}], flat):
        assert read(file, kind="comparison").votes == {"1:5": "milk", "1:6": "tea", "1:7": "tie"}


@pytest.mark.parametrize(
    ("file", "options", "message"),
    [
        (HEADER + "w,a,b,a\nw,b,c,a\n", KIND, "line 3: the winner 'a' is neither 'b' nor 'c'"),
        (HEADER + by_side(1, 0), KIND, "give --winners 1,0 if 1 means that the left item won"),
        (HEADER + by_side(1, 2) + "w,a,b,0\n", KIND, "the winner '1' is neither"),
        ("user,left,right,left_lost\n" + by_side(0, 1), (*KIND, "--label-field", 4), "--winners"),
        (FILE, (*KIND, "--winners", "1"), "--winners takes the cells for left, right"),
        ("task,user,rank1,rank2\nt,a,2,1\n", KIND, "could be ranks or items"),
        ("user,x1,x2,rank1,rank2\na,p,q,1,good\n", KIND, "line 2: the rank 'good' is not a number"),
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
    ids=range(16),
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
