"""The stop rule, its replay, and drift."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelfuse_models.core import drift
from labelfuse_models.core.counts import count, counts_in
from labelfuse_models.core.drift import Cause, Check, Kind
from labelfuse_models.core.model import Training
from labelfuse_models.core.stopping import (
    USUAL_ACCURACY,
    StopRule,
    expected_gain,
    running_confusion,
)
from labelfuse_models.kinds.classes.methods.voting import majority
from labelfuse_models.training.spending import Replay, simulate
from tests.support import crowds


def test_a_replay_stops_where_the_rule_does():
    crowd = crowds.dataset("t:a=x,b=x,c=x,d=x u:a=y,b=y v:a=x", gold={"t": "x", "u": "x", "v": "x"})
    replay = Replay.of(crowds.kind_of(crowd), majority, crowd, counts_in(crowd), seed=0)
    outcome = replay.under(StopRule(0.9, least=2))
    assert (outcome.share_bought, outcome.accuracy) == (5 / 7, 2 / 3)
    assert (outcome.share_done, outcome.done_accuracy) == (2 / 3, 1 / 2)
    assert replay.with_fixed(3).share_bought == 6 / 7


@pytest.mark.thorough
def test_a_higher_target_buys_more_and_keeps_its_promise():
    crowd = crowds.mixed_crowd(150)
    result = simulate(crowds.kind_of(crowd), crowd, 1, None, Training())
    bought = [one.share_bought for one in result.by_target]
    assert bought == sorted(bought)
    assert bought[0] < 0.4 < 0.7 < bought[-1]
    (promised,) = (one for one in result.by_target if one.target == 0.9)
    assert promised.done_accuracy >= 0.9
    assert promised.accuracy > result.majority[-1].accuracy
    assert result.warnings == []


@pytest.mark.thorough
def test_a_replayed_task_has_taught_the_model_nothing():
    """Each task has its own annotator, whom only a leak could have made known."""
    answers = " ".join(f"t{n}:a{n}={'xy'[n // 2 % 2]}" for n in range(60))
    crowd = crowds.dataset(answers, gold={f"t{n}": "xy"[n % 2] for n in range(60)})
    assert simulate(crowds.kind_of(crowd), crowd, 1, None, Training()).by_target[0].accuracy < 0.65


@pytest.mark.thorough
def test_the_command_prints_plots_and_warns(command, tmp_path):
    annotations, gold = crowds.as_rows(crowds.mixed_crowd(30))
    crowds.write_csv(tmp_path / "in.csv", annotations)
    crowds.write_csv(tmp_path / "gold.csv", gold)
    output = command("simulate", "in.csv", "--gold", "gold.csv", "--plot", "out.svg")
    assert "annotations bought" in output.out
    assert "30 gold tasks give only a rough picture" in output.err
    assert (tmp_path / "out.svg").stat().st_size > 5_000
    capped = command("simulate", "in.csv", "--gold", "gold.csv", "--max-annotations", 2, "--json")
    assert max(one["annotations_per_task"] for one in json.loads(capped.out)["by_target"]) <= 2
    assert "at least 10 annotated tasks with gold" in command("simulate", "in.csv")


@given(st.lists(st.floats(0.01, 1), min_size=2, max_size=6))
def test_the_shortcut_for_an_average_annotator_equals_their_matrix(scores):
    table, size = np.array([scores]) / sum(scores), len(scores)
    confusion = np.where(np.eye(size), USUAL_ACCURACY, (1 - USUAL_ACCURACY) / (size - 1))
    assert expected_gain(table, np.array([2])) == pytest.approx(
        expected_gain(table, np.array([2]), confusion)
    )


def test_an_answer_is_worth_most_where_the_annotator_can_tell_the_classes_apart():
    said = {"w": "ww", "x": "xx", "y": "yz", "z": "yz"}
    gold = {f"t{n}": "wxyz"[n % 4] for n in range(80)}
    answers = " ".join(
        f"{task}:a={said[one][n // 4 % 2]}" for n, (task, one) in enumerate(gold.items())
    )
    crowd = crowds.dataset(answers, "wxyz", gold)
    confusion = running_confusion(count(crowd.annotations, crowd.gold))
    open_tasks = np.array([[0.5, 0.5, 0, 0], [0, 0, 0.5, 0.5]])
    clear, murky = expected_gain(open_tasks, np.array([2, 2]), confusion)
    assert clear > 1.5 * murky


def checks(n, confidence, accuracy, kind=Kind.POSTED, seed=0):
    right = np.random.default_rng(seed).random(n) < accuracy
    return [Check(kind, confidence, float(one), 0) for one in right]


def test_an_honest_model_is_hardly_ever_said_to_drift():
    alarms = [bool(drift.detect(checks(300, 0.85, 0.85, seed=n), 0, 0).causes) for n in range(200)]
    assert sum(alarms) <= 3


@pytest.mark.parametrize(
    ("recent", "reason"),
    [
        (checks(100, 0.9, 0.65), "down from"),
        (checks(100, 0.65, 0.65), "down from"),
        (checks(100, 0.9, 0.65, Kind.PICKED_AS_DISPUTED), "where it expected 90%"),
        (checks(100, 0.65, 0.65, Kind.PICKED_AS_DISPUTED), None),
        (checks(100, 0.65, 0.65, Kind.NEW_ANSWERS), None),
    ],
)
def test_a_fall_on_gold_is_drift_unless_harder_checks_explain_it(recent, reason):
    found = drift.detect(checks(300, 0.9, 0.9) + recent, 0, 0).causes.get(Cause.GOLD_ACCURACY)
    assert reason in found if reason else found is None
