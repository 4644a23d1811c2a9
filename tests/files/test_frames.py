import io

import pandas
import pytest

import labelfuse
from labelfuse import LabelfuseError
from labelfuse_models.core.simulation import simulate_crowd


def frame(*rows):
    return pandas.DataFrame(rows, columns=["task", "worker", "label"])


def test_it_gives_what_the_command_gives(command, tmp_path):
    crowd = simulate_crowd(classes="abc", accuracies=[0.9, 0.7, 0.4, 0.4], n_tasks=80, per_task=3)
    given = crowd.annotations
    table = frame(*zip(given.task, given.annotator, given.label, strict=True))
    gold = pandas.Series(crowd.gold[:20], name="label").rename_axis("task")
    table.to_csv(tmp_path / "in.csv")
    gold.to_csv(tmp_path / "gold.csv")
    output = command("aggregate", "in.csv", "--gold", "gold.csv").out
    expected = pandas.read_csv(io.StringIO(output), index_col="task").sort_index()

    labels = labelfuse.aggregate(table, gold=gold)
    pandas.testing.assert_series_equal(labels, expected["label"].rename("agg_label"))
    for same_gold in (gold.to_dict(), gold.reset_index()):
        chances = labelfuse.probabilities(table, same_gold)
        assert list(chances.columns) == [0, 1, 2]
        assert chances.to_numpy() == pytest.approx(expected.filter(like="p_").to_numpy())


@pytest.mark.parametrize(
    "tasks", [["007", "7"], ["a", "a "], ["1", "1.0"], ["x" * 999, "x" * 998], [(1, 2), (1, 3)]]
)
def test_any_ids_come_back_as_they_were(tasks):
    labels = labelfuse.aggregate(frame((tasks[0], 1, True), (tasks[1], 1, False)))
    assert labels.to_dict() == {tasks[0]: True, tasks[1]: False}


def test_missing_labels_are_no_votes_and_spellings_are_merged_aloud():
    table = frame(("t", "a", "cat"), ("t", "b", None), ("u", "a", "Cat"), ("v", "a", "dog"))
    with pytest.warns(UserWarning, match="exact_labels=True"):
        assert labelfuse.aggregate(table).tolist() == ["cat", "cat", "dog"]
    assert labelfuse.aggregate(table, exact_labels=True)["u"] == "Cat"


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (frame(("t", "a", "x")).drop(columns="worker"), {}, "no column 'worker'"),
        (frame(("t", "a", "x"), (None, "a", "x")), {}, "row 1: the task is empty"),
        (frame(("t", "a", ["x", "y"])), {}, "row 0: the answer is multi-label"),
        (frame(), {}, "no annotations"),
        (frame(("t", "a", "x")), {"method": "best"}, "no method 'best'"),
    ],
)
def test_bad_input_names_its_cause(table, options, message):
    with pytest.raises(LabelfuseError, match=message):
        labelfuse.aggregate(table, **options)


def test_ratings():
    table = frame((7, "a", 1), (7, "b", 2.5), (10, "a", 4), (10, "b", None))
    settings = {"kind": "rating", "scale": (1, 5)}
    assert labelfuse.aggregate(table, method="mean", **settings).to_dict() == {7: 1.75, 10: 4}
    found = labelfuse.estimates(table, {10: 3.5}, **settings)
    assert found.loc[10].to_dict() == {"label": 3.5, "low": 3.5, "high": 3.5}
    assert found.loc[7, "low"] < found.loc[7, "label"] < found.loc[7, "high"]
    with pytest.warns(UserWarning, match=r"1 to 4.*scale=\(LOW, HIGH\)"):
        labelfuse.aggregate(table, kind="rating")
    with pytest.raises(LabelfuseError, match="row 2: the answer 4 is off the scale"):
        labelfuse.aggregate(table, kind="rating", scale=(1, 3))
    with pytest.raises(LabelfuseError, match="estimates gives its intervals"):
        labelfuse.probabilities(table, **settings)


def test_tags():
    table = frame(("t", "a", [1, 2]), ("t", "b", {1}), ("t", "c", (1,)), ("u", "a", []))
    settings = {"kind": "tags", "method": "majority"}
    assert labelfuse.aggregate(table, **settings).to_dict() == {"t": [1], "u": []}
    assert labelfuse.probabilities(table, **settings).loc["t"].to_dict() == {1: 1, 2: 1 / 3}
    assert labelfuse.aggregate(table, {"t": [], "u": [2]}, kind="tags").tolist() == [[], [2]]


def test_comparisons():
    rows = [(who, *pair, max(pair)) for who in "abc" for pair in [(1, 2), (3, 2), (1, 3)]]
    table = pandas.DataFrame(rows, columns=["worker", "left", "right", "label"])
    scores = labelfuse.aggregate(table, kind="comparison")
    assert (scores.name, scores.index.tolist()) == ("agg_score", [3, 2, 1])
    gold = pandas.DataFrame([{"left": 2, "right": 1, "label": 1}])
    pairs = labelfuse.estimates(table, gold, kind="comparison", pairs=True)
    assert pairs.loc["1 vs 2"].to_dict() == {"chosen": 1, "rejected": 2, "probability": 1}
    assert pairs.loc["2 vs 3", "chosen"] == 3
