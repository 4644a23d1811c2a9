"""The method for pairwise comparisons, on simulated crowds with fixed seeds."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from harness.comparisons import (
    NO_GOLD,
    WORLDS,
    World,
    collected,
    coverage,
    credit,
    gold_designs,
    in_order,
    numbered,
    results,
    share_of_wins,
)
from labelfuse_models import model_file
from labelfuse_models.core.answers import Answers, Truths
from labelfuse_models.core.data import Picked
from labelfuse_models.core.model import Training
from labelfuse_models.errors import TooLittleData
from labelfuse_models.kinds import comparisons
from labelfuse_models.kinds.comparisons import FIRST, SECOND, TIE, Pairs

pytestmark = pytest.mark.filterwarnings("error")


@cache
def solved(world):
    project = WORLDS[world].project(0)
    return project, *results(project)


def given(n_items, tasks):
    """Each task is (first, second, outcomes), and its nth outcome is from the nth annotator."""
    first, second, said = zip(*tasks, strict=True)
    rows = [(task, who, one) for task, each in enumerate(said) for who, one in enumerate(each)]
    task, who, outcome = np.array(rows, np.intp).reshape(-1, 3).T
    names = numbered("person", max(map(len, said)))
    value = np.stack([outcome, (task + who) % 2], axis=1)
    answers = Answers(names, np.zeros(len(names), bool), len(tasks), task, who, value)
    return answers, Pairs(numbered("item", n_items), np.array(first), np.array(second))


def gains(world):
    """Over the share of wins, in points: on the tasks' winners, and on the order of the items."""
    project, rows, ranking = solved(world)
    vote, truth = comparisons.share(project.answers), project.true_outcome
    order = in_order(ranking.score, project) - in_order(share_of_wins(project), project)
    return np.mean(credit(rows, truth) - credit(vote, truth)), order


@pytest.mark.thorough
@pytest.mark.parametrize("world", [name for name in WORLDS if name != "tiny"])
def test_no_crowd_makes_it_clearly_worse_than_the_share_of_wins(world):
    winners, order = gains(world)
    assert winners > -2
    # Cycles have no true order, and one swap among six items is worth seven points.
    assert order > -2 or WORLDS[world].cyclic or (WORLDS[world].n_items == 6 and order > -7)


@pytest.mark.parametrize(
    "world",
    ["spammers", "everyone favours the left", "five copies of a model", "five undeclared copies"],
)
def test_it_sees_through_a_flawed_crowd(world):
    winners, order = gains(world)
    assert winners > 8
    assert order > 2


@pytest.mark.thorough
@pytest.mark.parametrize("world", ["three answers a task", "each item in one pair"])
def test_gold_does_no_harm_however_it_was_picked(world):
    project, rows, ranking = solved(world)
    for name, gold in gold_designs(project, rows, 50).items():
        new_rows, new_ranking = results(project, gold)
        change = credit(new_rows, project.true_outcome) - credit(rows, project.true_outcome)
        assert np.delete(change, gold.task).mean() > -1.5, name
        assert in_order(new_ranking.score, project) > in_order(ranking.score, project) - 1, name


def test_probabilities_and_intervals_hold_as_often_as_they_say():
    project, rows, ranking = solved("each item in one pair")
    right = credit(rows, project.true_outcome).mean() / 100
    assert rows.max(axis=1).mean() == pytest.approx(right, abs=0.04)
    assert 85 <= coverage(ranking, project) <= 96


def test_a_lone_answer_against_the_ranking_stands_but_in_doubt():
    answers, pairs = given(2, [(0, 1, [FIRST])] * 60 + [(0, 1, [SECOND])])
    rows = comparisons.load(comparisons.fit(answers, pairs, NO_GOLD, Training()))(answers, pairs)
    assert rows[-1].argmax() == SECOND
    assert rows[-1, SECOND] < 0.6 < rows[0, FIRST]


def test_chains_are_ranked_from_end_to_end():
    random = np.random.default_rng(0)
    links = [(one, one + 1) for one in range(70) if one % 7 < 6]
    answers, pairs = given(70, [(*link, random.random(30) < 0.2) for link in links])
    score = comparisons.rank(None, answers, pairs, NO_GOLD).score.reshape(10, 7)
    assert np.mean(np.diff(score) < 0) > 0.95


def test_traits_name_the_guesser_the_left_clicker_and_the_reversed():
    project = WORLDS["spammers"].project(0)
    model = comparisons.fit(project.answers, project.pairs, NO_GOLD, Training())
    found = comparisons.traits(model, [*project.answers.annotators, "stranger"])
    assert found["reliability"][0] == pytest.approx(0.5, abs=0.12)
    assert found["left_bias"][1] > 0.8
    assert found["reliability"][2] < 0.35 < 0.7 < found["reliability"][6:-1].mean()
    assert all(np.isnan(values[-1]) for values in found.values())


DEGENERATE = {
    "one answer": given(2, [(0, 1, [FIRST])]),
    "one annotator": given(41, [(one, one + 1, [FIRST]) for one in range(40)]),
    "all ties": given(3, [(0, 1, [TIE] * 3), (1, 2, [TIE] * 3)] * 20),
    "all the same": given(2, [(0, 1, [FIRST] * 4)] * 40),
    "two who never agree": given(2, [(0, 1, [FIRST, SECOND])] * 40),
    "a cycle": given(3, [(0, 1, [FIRST]), (1, 2, [FIRST]), (0, 2, [SECOND])]),
    "unanswered tasks": given(4, [(-1, -1, []), (0, 1, [SECOND]), (2, 3, [])]),
    "unconnected": given(6, [(0, 1, [FIRST]), (2, 3, [FIRST]), (3, 4, [FIRST])]),
}


@pytest.mark.thorough
@pytest.mark.parametrize("picked", [None, Picked.RANDOM, Picked.CHOSEN])
@pytest.mark.parametrize("case", DEGENERATE)
def test_degenerate_projects_get_distributions_and_finite_intervals(case, picked):
    (answers, pairs), gold = DEGENERATE[case], NO_GOLD
    if picked is not None:
        task = np.arange(min(answers.n_tasks, 3))
        gold = Truths(task, (task + 1) % 3, np.full(len(task), picked))
    model = comparisons.fit(answers, pairs, gold, Training())
    rows = comparisons.load(model)(answers, pairs)
    assert np.all(rows >= 0)
    assert rows.sum(axis=1) == pytest.approx(1)
    ranking = comparisons.rank(model, answers, pairs, gold)
    assert np.isfinite([ranking.low, ranking.high]).all()
    assert np.all((ranking.low < ranking.score) & (ranking.score < ranking.high))


def test_items_that_always_tie_are_level():
    answers, pairs = DEGENERATE["all ties"]
    model = comparisons.fit(answers, pairs, NO_GOLD, Training())
    assert np.all(comparisons.load(model)(answers, pairs).argmax(axis=1) == TIE)
    assert comparisons.rank(model, answers, pairs, NO_GOLD).score == pytest.approx(0, abs=0.01)


def test_unconnected_parts_are_named_and_joined_first():
    answers, pairs = DEGENERATE["unconnected"]
    ranking = comparisons.rank(None, answers, pairs, NO_GOLD)
    assert ranking.component.tolist() == [1, 1, 0, 0, 0, 2]
    assert ranking.comparisons.tolist() == [1, 1, 1, 2, 1, 0]
    asked = comparisons.suggest(ranking, pairs, answers.per_task, 2, seed=0)
    joined = given(6, [(*pair, [FIRST]) for pair in [(0, 1), (2, 3), (3, 4), *asked]])
    assert not comparisons.rank(None, *joined, NO_GOLD).component.any()


@pytest.mark.parametrize("n_items", [0, 3])
def test_a_project_without_answers_has_a_level_ranking_and_no_model(n_items):
    answers, pairs = given(n_items, [(-1, -1, [])])
    ranking = comparisons.rank(None, answers, pairs, NO_GOLD)
    assert ranking.score.tolist() == [0] * n_items
    assert len(set(comparisons.suggest(ranking, pairs, answers.per_task, 10, seed=0))) == n_items
    assert comparisons.share(answers).tolist() == [[0.5, 0.5, 0]]
    with pytest.raises(TooLittleData, match="at least one annotation"):
        comparisons.fit(answers, pairs, NO_GOLD, Training())


@pytest.mark.parametrize("is_trained", [False, True])
def test_strangers_are_believed_about_new_items(is_trained):
    project = World().project(0)
    model = comparisons.fit(project.answers, project.pairs, NO_GOLD, Training())
    model = model if is_trained else None
    answers, pairs = given(3, [(0, 1, [SECOND]), (1, 2, [FIRST, FIRST]), (0, 2, []), (-1, -1, [])])
    pairs = replace(pairs, items=("x", "y", "z"))
    rows = comparisons.load(model)(answers, pairs)
    assert rows[1, FIRST] > rows[0, SECOND] > 0.6
    assert rows[2:, FIRST] == pytest.approx(rows[2:, SECOND])
    assert comparisons.rank(model, answers, pairs, NO_GOLD).score.argmax() == 1


@pytest.mark.parametrize("world", ["five undeclared copies", "ties, one answer"])
def test_a_stored_model_answers_each_task_alone_as_it_did_among_the_others(world):
    project, together, _ = solved(world)
    answers, pairs = project.answers, project.pairs
    model = comparisons.fit(answers, pairs, NO_GOLD, Training())
    predict = comparisons.load(model_file.parse(model_file.dump(model)))
    for task in range(0, answers.n_tasks, 10):
        own = answers.where(answers.task == task)
        items = pairs.items[pairs.first[task]], pairs.items[pairs.second[task]]
        pair = Pairs(items, np.array([0]), np.array([1]))
        alone = predict(replace(own, n_tasks=1, task=own.task - task), pair)
        assert alone[0] == pytest.approx(together[task], abs=1e-12)


@pytest.mark.thorough
def test_suggested_pairs_need_fewer_comparisons_than_random_ones():
    guided = collected(200, 14, 0, suggested=True)[-1]
    assert guided > collected(200, 20, 0, suggested=False)[-1]


def test_another_answer_is_worth_most_on_doubtful_tasks_with_few():
    rows = np.array([[0.5, 0.5, 0], [0.5, 0.5, 0], [0.99, 0.01, 0]])
    gain = comparisons.expected_gain(rows, np.array([1, 6, 6]))
    assert 1 > gain[0] > gain[1] > gain[2] >= 0
