"""The summary's estimator, on arrays."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from labelfuse_models.core.data import Assumptions, Dataset, Picked
from labelfuse_models.kinds.question import Question
from labelfuse_models.kinds.registry import KINDS
from labelfuse_models.summary import collecting
from labelfuse_models.summary.collecting import Collector
from labelfuse_models.summary.findings import summarise
from labelfuse_models.summary.observations import NoSummary
from tests.kinds.words.kind import Words

CLASSES = ("a", "b", "c")
MODELS = Assumptions(machines=("llm:*",))
KIND = KINDS["class"](Question(CLASSES, assumptions=MODELS))


def dataset(models, people, gold=(), picked=Picked.RANDOM, *, in_turn=False):
    """Each has a row of classes for each annotator, with -1 for no answer."""
    answers = np.array([*models, *people])
    who, task = np.nonzero(answers >= 0)
    return Dataset.build(
        classes=CLASSES,
        tasks=[f"{n:06}" for n in range(answers.shape[1])],
        annotators=[f"llm:{n}" for n in range(len(models))] + [*map(str, range(len(people)))],
        gold=dict(enumerate(gold)),
        picked=dict.fromkeys(range(len(gold)), picked),
        task=task,
        annotator=who,
        label=answers[who, task],
        moment=who.astype(float) if in_turn else None,
        assumptions=MODELS,
    )


def summary(data, groups=None, prompts=None, **options):
    (collected := Collector(KIND)).add(data, groups, prompts)
    return summarise(collected, **options)


def judged(seed, size=400):
    """Class b has 40% of the tasks, and three judges lean to it."""
    random = np.random.default_rng(seed)
    lead = random.normal(-0.2533, 1, size)
    models = random.normal(lead + random.normal(0.6, 0.4, size), 0.5, (3, size)) > 0
    return (lead > 0).astype(int), models.astype(int), random.random(size)


def share(found, group=0):
    one = found["groups"][group]["shares"]["b"]
    return one["low"], one["estimate"], one["high"]


@pytest.mark.thorough
@pytest.mark.parametrize(("if_agreed", "if_split"), [(0.2, 0.2), (0.1, 1), (0, 1)])
def test_intervals_hold_wherever_people_are_sent(if_agreed, if_split):
    held = []
    for truth, models, lot in map(judged, range(150)):
        is_asked = lot < np.where(models.std(axis=0) > 0, if_split, if_agreed)
        found = summary(dataset(models, [np.where(is_asked, truth, -1)]))
        held.append(share(found)[0] <= 0.4 <= share(found)[2])
        if not if_agreed:
            assert "not a random sample" in found["warnings"][0]
    assert np.mean(held) >= 0.92


def test_models_narrow_the_interval_and_useless_ones_hardly_widen_it():
    truth, models, lot = judged(0, 2000)
    people = [np.where(lot < 0.1, truth, -1)]
    helped, misled, alone = (
        np.ptp(share(summary(dataset(one, people)))) for one in (models, models[:, ::-1], [])
    )
    assert helped < 0.9 * alone
    assert misled < 1.03 * alone


def test_asking_again_only_after_dissent_does_not_lend_the_vote_the_models_bias():
    people = np.random.default_rng(0).integers(2, size=(3, 2000))
    models = np.ones((1, 2000), int)
    everyone = summary(dataset(models, people, in_turn=True))
    assert share(everyone)[1] == pytest.approx(np.mean(people.sum(axis=0) > 1))
    people[1:, people[0] == 1] = -1
    low, _, high = share(summary(dataset(models, people, in_turn=True)))
    assert low < 0.5 < high


def test_unchecked_models_give_their_figure_and_claim_nothing():
    _, models, _ = judged(0)
    found = summary(dataset(models, []))
    assert share(found) == pytest.approx((0, models.mean(), 1))
    assert "No person has checked" in found["warnings"][0]


def test_only_random_gold_corrects_people():
    truth, models, _ = judged(1)
    low, _, high = share(found := summary(dataset(models, models[:1], truth[:100])))
    assert low < 0.4 < high < models[0].mean()
    assert found["groups"][0]["basis"] == "gold"
    chosen = summary(dataset(models, models[:1], truth[:100], Picked.CHOSEN))
    assert share(chosen)[1] == pytest.approx(models[0].mean())
    assert "not marked as random is left out: 100" in chosen["warnings"][-1]


def test_shared_prompts_settle_what_separate_ones_do_not():
    first = judged(2, 200)[0]
    data = dataset([], [np.append(first, first * (np.arange(200) % 6 > 0))])
    groups, prompts = ["x"] * 200 + ["y"] * 200, [str(n % 200) for n in range(400)]
    apart, paired = (summary(data, groups, one)["differences"][1] for one in (None, prompts))
    assert (apart["paired"], apart["settled"], apart["answers_needed"]) == (False, False, None)
    assert (paired["paired"], paired["settled"], paired["answers_needed"]) == (True, True, 0)


def test_the_answers_needed_leave_the_difference_well_beyond_its_margin():
    truth, models, lot = judged(3, 6000)
    groups = np.where(lot * 1000 % 1 < 0.45 + 0.1 * truth, "x", "y").tolist()

    def found(rate):
        data = dataset(models, [np.where(lot < rate, truth, -1)])
        return summary(data, groups)["differences"][1]

    before = found(0.02)
    after = found(0.02 + before["answers_needed"] / 6000)
    error = (after["difference"]["high"] - after["difference"]["low"]) / 3.92
    assert 2.8 * error == pytest.approx(abs(before["difference"]["estimate"]), rel=0.2)


def test_many_tasks_are_thinned_alike_in_any_order_and_every_check_is_kept(monkeypatch):
    truth, models, lot = judged(4, 6000)
    data = dataset(models, [np.where(lot < 0.03, truth, -1)])
    whole, found = summary(data), []
    monkeypatch.setattr(collecting, "MOST_CELLS", 6000)
    for step in (1, -1):
        collected = Collector(KIND)
        for tasks in np.split(np.arange(6000), 12)[::step]:
            collected.add(data.take(tasks))
        (kept,) = collected.subjects().values()
        assert (len(kept), kept.has_people.sum()) == (1000, (lot < 0.03).sum())
        found.append(summarise(collected))
    assert found[0] == found[1]
    assert share(found[0]) == pytest.approx(share(whole), abs=0.03)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.integers(0, 999), st.integers(1, 90), st.floats(0, 1), st.floats(0, 1), st.floats(0, 1))
def test_any_crowd_gives_ordered_figures_in_range(seed, size, by_models, by_people, with_gold):
    random = np.random.default_rng(seed)
    models, people = (
        np.where(random.random((2, size)) < rate, random.integers(3, size=(2, size)), -1)
        for rate in (by_models, by_people)
    )
    data = dataset(models, people, random.integers(3, size=int(with_gold * size)))
    found = summary(data, random.choice(["x", "y", None], size, p=[0.8, 0.1, 0.1]).tolist())
    assert sum(one["tasks"] for one in found["groups"]) == (data.annotations.per_task > 0).sum()
    for one in (it for group in found["groups"] for it in group["shares"].values()):
        assert 0 <= one["low"] <= one["estimate"] <= one["high"] <= 1
        assert one["low"] < one["high"]
    for one in found["differences"]:
        estimate, low, high = one["difference"].values()
        assert -1 <= low <= estimate <= high <= 1
        assert one["settled"] == (not low <= 0 <= high)


def test_many_groups_are_compared_with_one_and_too_many_are_refused():
    data = dataset([], [judged(5)[0]])
    groups = [f"run {min(n % 20, 11)}" for n in range(400)]
    assert [one["value"] for one in summary(data, groups)["groups"]][9:11] == ["run 9", "run 10"]
    assert {one["second"] for one in summary(data, groups)["differences"]} == {"run 11"}
    named = summary(data, groups, baseline="run 2")["differences"]
    assert {one["second"] for one in named} == {"run 2"}
    with pytest.raises(NoSummary, match="baseline 'other' is not one of"):
        summary(data, groups, baseline="other")
    with pytest.raises(NoSummary, match="more than 200 groups"):
        summary(data, data.tasks)


def test_a_kind_with_nothing_to_average_is_refused():
    with pytest.raises(NoSummary, match="'word' has no summary"):
        Collector(Words(Question()))
