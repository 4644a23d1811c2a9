"""The method for tags, on seeded crowds whose truth is known."""

from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from benchmarks.tags import TagSet, collection_designs, gold_designs, simulate
from labelfuse_models import model_file
from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Picked
from labelfuse_models.core.model import Training
from labelfuse_models.errors import TooLittleData
from labelfuse_models.kinds import tags
from labelfuse_models.kinds.tags import tasks

pytestmark = pytest.mark.filterwarnings("error")


@cache
def crowd_that(errors, seed=0):
    return simulate(errors, n_tasks=400, n_annotators=15, seed=seed)


@cache
def designs(errors):
    return collection_designs(crowd_that(errors))


@cache
def without_gold(errors, seed=0):
    return crowd_that(errors, seed).predict()


def trained(crowd, n_gold=0):
    gold = crowd.gold(np.arange(n_gold), Picked.RANDOM)
    return tags.fit(crowd.answers, gold, crowd.classes, Training())


def answers_of(rows, n_tasks=None, n_tags=None):
    """From (task, annotator, ticks) in order, such as (0, "ann", "101")."""
    names = tuple(sorted({name for _, name, _ in rows}))
    task = np.array([row[0] for row in rows], dtype=np.intp)
    annotator = np.array([names.index(row[1]) for row in rows], dtype=np.intp)
    value = np.array([[tick == "1" for tick in row[2]] for row in rows], dtype=np.bool_)
    value = value.reshape(len(rows), n_tags or len(rows[0][2]))
    size = task.max() + 1 if n_tasks is None else n_tasks
    return Answers(names, np.zeros(len(names), np.bool_), int(size), task, annotator, value)


@pytest.mark.parametrize("errors", ["alike", "over-tagging", "under-tagging"])
def test_beats_the_vote(errors):
    crowd = crowd_that(errors)
    assert crowd.f1(without_gold(errors)) > crowd.f1(tags.vote(crowd.answers)) + 3


@pytest.mark.parametrize("errors", ["alike", "balanced", "balanced by tag"])
def test_crowds_that_err_both_ways_are_calibrated_and_not_over_tagged(errors):
    crowd, rows = crowd_that(errors), without_gold(errors)
    bins = np.minimum(rows * 10, 9).astype(np.intp).ravel()
    assert np.abs(np.bincount(bins, (rows - crowd.truth).ravel())).sum() / rows.size < 0.04
    assert 0.8 < crowd.tags_per_true_tag(rows) < 1.12


def test_a_habit_on_common_tags_carries_to_a_rare_one():
    crowd = crowd_that("balanced")
    value = crowd.answers.value.copy()
    eager = crowd.answers.annotator == 0
    value[eager, :-1] |= np.random.default_rng(0).random(value[eager, :-1].shape) < 0.5
    model = trained(replace(crowd, answers=replace(crowd.answers, value=value)))
    first, second = crowd.answers.annotators[:2]
    asked = answers_of([(0, first, "0000000001"), (1, second, "0000000001")])
    from_eager, from_careful = tags.load(model, crowd.classes)(asked)[:, -1]
    assert from_eager < from_careful / 2


def test_traits_follow_the_true_rates():
    crowd = crowd_that("alike")
    answers, truth = crowd.answers, crowd.truth[crowd.answers.task]
    found = tags.traits(trained(crowd), [*answers.annotators, "stranger"])
    for name, cells in (("recall", truth), ("false_rate", ~truth)):
        given = np.bincount(answers.annotator, (answers.value & cells).sum(axis=1))
        true = given / np.bincount(answers.annotator, cells.sum(axis=1))
        assert np.corrcoef(found[name][:-1], true)[0, 1] > 0.7
        assert np.abs(found[name][:-1] - true).mean() < 0.08
        assert np.isnan(found[name][-1])


@pytest.mark.thorough
@pytest.mark.parametrize("errors", ["alike", "under-tagging"])
@pytest.mark.parametrize("design", list(designs("alike")))
def test_is_not_clearly_worse_than_the_vote_however_answers_were_collected(errors, design):
    crowd = designs(errors)[design]
    assert crowd.f1(crowd.predict()) > crowd.f1(tags.vote(crowd.answers)) - 2


@pytest.mark.parametrize("design", ["three, and five copies of it", "the same, undeclared"])
def test_copies_count_as_one_source(design):
    crowd, alone = designs("alike")[design], designs("alike")["three, and a weak model"]
    assert crowd.f1(crowd.predict()) > alone.f1(alone.predict()) - 3


def test_good_annotators_are_not_taken_for_copies():
    assert "source" not in trained(designs("alike")["two, and three good models"]).arrays


@pytest.mark.thorough
@pytest.mark.parametrize("size", [10, 50])
@pytest.mark.parametrize("design", list(gold_designs(crowd_that("alike"), np.arange(200))))
def test_gold_that_does_not_say_how_it_was_picked_does_little_harm(design, size):
    """On average. Even 50 random tasks cost the first crowd 2.5 points, by the luck of the draw."""
    scored, changes = np.arange(200, 400), []
    for seed in range(3):
        crowd = crowd_that("alike", seed)
        rows = crowd.predict(gold_designs(crowd, np.arange(200), size)[design])
        changes.append(crowd.f1(rows, scored) - crowd.f1(without_gold("alike", seed), scored))
    assert np.mean(changes) > -1.5
    assert min(changes) > -3


def test_chosen_gold_changes_no_probability():
    rows = crowd_that("alike").predict(np.arange(50), Picked.CHOSEN)
    assert np.array_equal(rows[50:], without_gold("alike")[50:])


def test_random_gold_corrects_a_mistake_that_the_crowd_shares():
    crowd, scored = crowd_that("balanced"), np.arange(100, 400)
    truth = crowd.truth.copy()
    truth[:, 2] = False
    crowd = replace(crowd, truth=truth)
    corrected = crowd.predict(np.arange(100), Picked.RANDOM)
    assert corrected[scored, 2].sum() < without_gold("balanced")[scored, 2].sum() / 2


def test_random_gold_finds_a_spammer_with_one_answer_a_task():
    crowd = simulate("balanced", n_tasks=300, per_task=1, n_annotators=4)
    is_spam = crowd.answers.annotator == 0
    spammed = replace(crowd.answers, value=crowd.answers.value | is_spam[:, None])
    crowd = replace(crowd, answers=spammed)
    assert crowd.f1(crowd.predict(np.arange(100), Picked.RANDOM)) > crowd.f1(crowd.predict()) + 10


def test_the_empty_set_is_evidence():
    crowd = crowd_that("alike")
    empty = [(task, name, "0" * 10) for task, name in ((1, "a"), (2, "a"), (2, "b"))]
    unanswered, once, twice = tags.load(trained(crowd), crowd.classes)(answers_of(empty))
    assert (unanswered > once).all()
    assert (once > twice).all()


def test_without_a_model_the_labels_are_the_votes():
    crowd = designs("alike")["a third on disputes"]
    rows = tags.load(None, crowd.classes)(crowd.answers)
    assert np.array_equal(rows > 0.5, tags.vote(crowd.answers) > 0.5)


def test_a_tag_that_is_added_later_goes_by_the_vote_and_leaves_the_others_alone():
    crowd = crowd_that("under-tagging")
    model, answers = trained(crowd, 50), crowd.answers
    wider = replace(answers, value=answers.value[:, [0, *range(10)]])
    rows = tags.load(model, ("added", *crowd.classes))(wider)
    assert np.array_equal(rows[:, 1:], tags.load(model, crowd.classes)(answers))
    assert np.array_equal(rows[:, 0] > 0.5, tags.vote(answers)[:, 0] > 0.5)


def test_strangers_count_as_ordinary_annotators():
    crowd = crowd_that("alike")
    names = tuple(f"new-{name}" for name in crowd.answers.annotators)
    rows = tags.load(trained(crowd), crowd.classes)(replace(crowd.answers, annotators=names))
    assert crowd.f1(rows) > crowd.f1(tags.vote(crowd.answers)) - 1


@pytest.mark.parametrize("design", ["a third on disputes", "three, and five copies of it"])
def test_a_stored_model_answers_each_task_alone_as_it_does_in_bulk(design):
    crowd = designs("under-tagging")[design]
    model = trained(crowd, 50)
    together = tags.load(model, crowd.classes)(crowd.answers)
    predict = tags.load(model_file.parse(model_file.dump(model)), crowd.classes)
    for task in range(30):
        alone = tasks.of_tasks(crowd.answers, np.array([task]))
        assert np.array_equal(predict(alone)[0], together[task])


def test_a_large_project_is_fitted_in_parts_with_nearly_the_same_result(monkeypatch):
    crowd, whole = crowd_that("alike"), without_gold("alike")
    monkeypatch.setattr(tasks, "BLOCK_CELLS", 2000)
    monkeypatch.setattr(tasks, "SAMPLE_COST", 2000)
    assert len(list(tasks.blocks(crowd.answers))) > 1
    assert len(tasks.sample(crowd.answers, seed=0)) < 200
    assert np.abs(crowd.predict() - whole).mean() < 0.02


DEGENERATE = {
    "one answer": answers_of([(0, "a", "10")]),
    "one tag": answers_of([(0, "a", "1"), (0, "b", "1"), (1, "a", "0"), (1, "b", "0")]),
    "one annotator": answers_of([(task, "a", f"{task % 4:02b}") for task in range(30)]),
    "nobody tags": answers_of([(task, name, "000") for task in range(30) for name in "abc"]),
    "all tag all": answers_of([(task, name, "111") for task in range(30) for name in "abc"]),
    "all agree": answers_of([(n, name, f"{n % 4:02b}") for n in range(60) for name in "abc"]),
    "tasks without answers": answers_of([(1, "a", "10"), (1, "b", "10")], n_tasks=4),
    "a huge task": answers_of([(0, f"w{one:04}", "10") for one in range(2000)]),
}


@pytest.mark.parametrize("picked", [None, Picked.UNSTATED])
@pytest.mark.parametrize("name", DEGENERATE)
def test_degenerate_input_keeps_unanimous_answers(name, picked):
    answers = DEGENERATE[name]
    crowd = TagSet(answers, tags.vote(answers) > 0.5, np.arange(answers.n_tasks))
    gold = crowd.gold() if picked is None else crowd.gold(crowd.known, picked)
    model = tags.fit(answers, gold, crowd.classes, Training())
    rows = tags.load(model, crowd.classes)(answers)
    assert ((rows > 0) & (rows < 1)).all()
    assert np.array_equal((rows > 0.5)[answers.task], answers.value)
    assert all(np.isfinite(model.arrays[one]).all() for one in ("annotators", "tags", "crowd"))


@pytest.mark.parametrize("n_tasks", [0, 2])
def test_tasks_with_no_answers_at_all_have_no_tags(n_tasks):
    crowd = designs("under-tagging")["the same, undeclared"]
    rows = tags.load(trained(crowd, 50), crowd.classes)(answers_of([], n_tasks, n_tags=10))
    assert rows.shape == (n_tasks, 10)
    assert (rows <= 0.5).all()


def test_training_needs_an_answer():
    crowd = TagSet(answers_of([], 1, n_tags=2), np.zeros((1, 2), np.bool_), np.arange(1))
    with pytest.raises(TooLittleData, match="at least one annotation"):
        trained(crowd)


def test_progress_rises_to_one():
    crowd, reports = crowd_that("alike"), []
    tags.fit(crowd.answers, crowd.gold(), crowd.classes, Training(progress=reports.append))
    assert reports == sorted(reports)
    assert reports[-1] == 1


def test_expected_gain_rises_with_doubt_and_falls_with_answers():
    rows = np.array([[0.5, 0.5], [0.5, 0.5], [0.9, 0.1], [1.0, 0.0]])
    gain = tags.expected_gain(rows, np.array([1, 3, 3, 3]))
    assert gain[0] > gain[1] > gain[2] > gain[3] == 0
