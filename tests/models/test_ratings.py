"""The method for ratings, on simulated crowds with fixed seeds."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.ratings import DESIGNS, PICKERS, answers_of, score, simulated, tiny_projects
from labelfuse_models import model_file
from labelfuse_models.core.answers import Truths
from labelfuse_models.core.data import Picked
from labelfuse_models.core.model import Training
from labelfuse_models.errors import TooLittleData
from labelfuse_models.kinds import ratings

pytestmark = pytest.mark.filterwarnings("error")

SCALE = (1.0, 5.0)
NO_GOLD = Truths(np.zeros(0, np.intp), np.zeros(0), np.zeros(0, np.intp))


@cache
def crowd():
    return simulated("varied", n_tasks=300, n_annotators=15)


@cache
def trained():
    return ratings.fit(crowd().answers, NO_GOLD, SCALE, Training())


def given(*rows, n_tasks=None):
    """From rows of (task, annotator, rating)."""
    task, names, value = zip(*rows, strict=True)
    return answers_of(np.array(task), names, np.array(value, float), n_tasks)


def share_with_gold(one, task, picked):
    """The RMSE on the other tasks, as a share of the plain mean's."""
    task = np.sort(task)
    gold = Truths(task, one.truth[task], np.full(len(task), picked))
    rows = ratings.load(ratings.fit(one.answers, gold, SCALE, Training()), SCALE)(one.answers)
    ours, plain = (np.delete(found - one.truth, task) for found in (rows[:, 0], one.plain_mean))
    return np.linalg.norm(ours) / np.linalg.norm(plain)


def test_a_varied_crowd_is_read_better_than_by_its_mean():
    assert score(crowd()).share < 0.92


def test_little_is_lost_where_annotators_are_all_alike():
    assert score(simulated("alike", variety=0)).share < 1.03


@pytest.mark.parametrize("flaw", [{"bias": 0.6, "noise": 0.3}, {"squeeze": 0.6}])
def test_gold_corrects_the_scale_and_the_intervals(flaw):
    flawed = simulated("flawed", **flaw)
    found = score(flawed, 50, picked=Picked.RANDOM)
    assert found.share < score(flawed).share - 0.1
    assert 0.85 <= found.coverage <= 0.95


def test_only_gold_that_says_it_is_random_corrects_the_crowd():
    generous = simulated("generous", bias=0.6, noise=0.3)
    assert share_with_gold(generous, np.arange(50), Picked.RANDOM) < 0.6
    assert share_with_gold(generous, np.arange(50), Picked.UNSTATED) > 0.9


@pytest.mark.thorough
@pytest.mark.parametrize("picked", [Picked.UNSTATED, Picked.CHOSEN])
@pytest.mark.parametrize("n_gold", [10, 50])
@pytest.mark.parametrize("picker", PICKERS)
def test_gold_that_was_not_drawn_at_random_keeps_the_gain(picker, n_gold, picked):
    task = np.argsort(-PICKERS[picker](crowd()))[:n_gold]
    without = share_with_gold(crowd(), task, Picked.CHOSEN)
    assert share_with_gold(crowd(), task, picked) < min(without + 0.03, 1.0)


@pytest.mark.parametrize("design", [one for one in DESIGNS if "strong" not in one])
def test_no_way_of_collecting_makes_it_clearly_worse_than_the_mean(design):
    assert score(DESIGNS[design](crowd())).share < 1.02


def test_gold_shows_that_copies_of_a_strong_model_deserve_their_weight():
    joined = DESIGNS["copies of a strong machine"](crowd())
    assert score(joined, 50, picked=Picked.RANDOM).share < 1.0


def test_tiny_projects_stay_near_the_mean():
    assert tiny_projects(crowd(), 3, n_projects=10) < 1.02


def test_traits_name_the_harsh_the_timid_and_the_noisy():
    random = np.random.default_rng(0)
    truth = random.normal(0, 0.6, 300)
    seen = {f"usual {n}": truth for n in range(4)}
    seen |= {"harsh": truth - 0.5, "timid": truth / 2, "noisy": random.normal(truth, 0.6)}
    value = 3 + random.normal(np.concatenate(list(seen.values())), 0.2)
    answers = answers_of(np.tile(np.arange(300), 7), np.repeat(list(seen), 300), value.clip(1, 5))
    model = ratings.fit(answers, NO_GOLD, SCALE, Training())
    found = ratings.traits(model, ["usual 0", "harsh", "timid", "noisy", "stranger"])
    assert found["offset"][1] - found["offset"][0] == pytest.approx(-0.5, abs=0.1)
    assert found["scale_use"][2] / found["scale_use"][0] == pytest.approx(0.5, abs=0.1)
    assert found["noise"][3] == pytest.approx(0.63, abs=0.1)
    assert all(np.isnan(values[4]) for values in found.values())


DEGENERATE = {
    "one rating": given((0, "a", 4)),
    "one annotator": given(*((task, "a", 1 + task % 5) for task in range(40))),
    "one task": given((0, "a", 1), (0, "b", 5)),
    "all the same": given(*((task, who, 5) for task in range(40) for who in "abcd")),
    "two who never agree": given(*((n // 2, "ab"[n % 2], 1 + n % 2 * 4) for n in range(80))),
    "exact copies": given(*((task, who, 1 + task % 5) for task in range(40) for who in "abc")),
    "unrated tasks": given((1, "a", 2), (1, "b", 3), n_tasks=4),
}


@pytest.mark.parametrize("picked", [None, *Picked])
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_projects_get_finite_rows_on_the_scale(case, picked):
    answers, gold = DEGENERATE[case], NO_GOLD
    if picked is not None:
        task = np.arange(min(answers.n_tasks, 5))
        gold = Truths(task, np.full(len(task), 5.0), np.full(len(task), picked))
    rows = ratings.load(ratings.fit(answers, gold, SCALE, Training()), SCALE)(answers)
    low, high = ratings.interval(rows, SCALE)
    assert rows.shape == (answers.n_tasks, 2)
    assert np.all((low >= 1) & (low <= rows[:, 0]) & (rows[:, 0] <= high) & (high <= 5))
    assert np.all(np.isfinite(rows) & (rows > 0))


def test_unanimous_ratings_are_kept():
    answers = DEGENERATE["all the same"]
    rows = ratings.load(ratings.fit(answers, NO_GOLD, SCALE, Training()), SCALE)(answers)
    assert rows[:, 0] == pytest.approx(5)


def test_training_needs_a_rating():
    with pytest.raises(TooLittleData, match="at least one annotation"):
        ratings.fit(crowd().answers.where(np.zeros(0, np.intp)), NO_GOLD, SCALE, Training())


@pytest.mark.parametrize("is_trained", [False, True])
def test_strangers_count_and_an_unrated_task_is_the_least_sure(is_trained):
    predict = ratings.load(trained() if is_trained else None, SCALE)
    answers = given((0, "new", 2), (1, "new", 4), (1, "newer", 4), n_tasks=3)
    estimate, spread = predict(answers).T
    assert estimate[:2] == pytest.approx([2, 4], abs=0.3)
    assert spread[1] < spread[0] < spread[2]
    assert predict(answers.where(np.zeros(0, np.intp)))[0] == pytest.approx(predict(answers)[2])


def test_a_stored_model_answers_each_task_alone_as_it_did_among_the_others():
    answers = DESIGNS["copies of a weak machine"](crowd()).answers
    gold = Truths(np.arange(30), crowd().truth[:30], np.full(30, Picked.RANDOM))
    model = ratings.fit(answers, gold, SCALE, Training())
    together = ratings.load(model, SCALE)(answers)
    predict = ratings.load(model_file.parse(model_file.dump(model)), SCALE)
    for task in range(0, 300, 30):
        own = answers.where(answers.task == task)
        names = [own.annotators[one] for one in own.annotator]
        alone = predict(answers_of(own.task - task, names, own.value))
        assert alone[0] == pytest.approx(together[task], abs=1e-12)


def test_the_units_of_the_scale_do_not_matter():
    answers, wide = replace(crowd().answers, value=crowd().answers.value * 50 - 150), (-100, 100)
    rows = ratings.load(ratings.fit(answers, NO_GOLD, wide, Training()), wide)(answers)
    assert rows == pytest.approx(ratings.load(trained(), SCALE)(crowd().answers) * 50 - [150, 0])


def test_the_chance_of_being_near_agrees_with_the_interval():
    rows = np.array([[3.0, 0.5], [5.0, 0.5], [3.0, 0.0]])
    reach = ratings.interval(rows, SCALE)[1][0] - 3
    assert ratings.chance_of(rows, rows[:, 0], reach, SCALE) == pytest.approx([0.9, 0.95, 1.0])


def test_another_rating_is_worth_most_on_unsure_tasks_with_few():
    rows = np.array([[3.0, 0.8], [3.0, 0.8], [3.0, 0.2]])
    gain = ratings.expected_gain(rows, np.array([1, 6, 6]), SCALE)
    assert 1 > gain[0] > gain[1] > gain[2] > 0
