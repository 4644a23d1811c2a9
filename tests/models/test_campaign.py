"""The bound, the bar and the lottery, on labels whose errors are known."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelfuse_models.campaign import bound, drawing, outlook
from labelfuse_models.campaign.bar import next_bar
from labelfuse_models.campaign.error_curve import ErrorCurve
from labelfuse_models.campaign.lottery import lottery_for, uniform_lottery
from labelfuse_models.campaign.state import NEVER, Campaign, Draws, Groups, Verdict
from labelfuse_models.core.stopping import DONE, NEEDS_ANNOTATIONS, OUT_OF_REACH, StopRule

CONFIDENCES = np.array([0.55, 0.7, 0.85, 0.92, 0.97, 0.995])
SIZES = np.array([20, 30, 50, 100, 100, 200])


class Labels:
    """Groups of labels, of which only the numbers of right and wrong ones matter."""

    def __init__(self, wrong, *, target=None, seed=0, sizes=SIZES):
        self.size, self.wrong, self.n_tasks = sizes.copy(), np.array(wrong), int(sizes.sum())
        self.target, self.random, self.rows, self.round = target, np.random.default_rng(seed), [], 1
        self.since, self.random_gold = np.ones(len(sizes), np.intp), 0

    @property
    def campaign(self):
        status = np.where(CONFIDENCES >= 0.9, DONE, NEEDS_ANNOTATIONS)
        done_since = np.where(status == DONE, self.since, NEVER)
        free = Groups(self.size, CONFIDENCES, status, self.since, done_since).where(self.size > 0)
        none, draws = np.empty(0, np.intp), Draws.of(self.rows)
        terms = (self.round, StopRule(0.9), self.target, self.random_gold)
        return Campaign(
            self.n_tasks, free, Groups.of([]), none, 0, draws, *terms, crowd_is_working=False
        )

    def answer(self, count, lottery=None):
        campaign = self.campaign
        if not (lottery := lottery or lottery_for(campaign, ErrorCurve.of(campaign.draws))):
            return False
        drawn = drawing.draw(campaign, lottery, min(count, lottery.wanted or count), self.random)
        for group, bet in zip(np.flatnonzero(self.size)[drawn.groups], drawn.bets, strict=True):
            is_wrong = self.random.random() * self.size[group] < self.wrong[group]
            self.size[group] -= 1
            self.wrong[group] -= is_wrong
            self.random_gold += bet.is_random
            self.rows.append((self.round, *bet[2:], CONFIDENCES[group], is_wrong))
        self.round += 1
        return True


def test_good_labels_are_proved_from_a_part_of_them():
    labels = Labels([9, 9, 7, 6, 3, 1], target=0.95)
    while labels.answer(20):
        pass
    assert bound.is_proved(labels.campaign)
    assert labels.wrong.sum() <= bound.most_wrong(labels.campaign) <= 25
    assert len(labels.rows) < 0.6 * labels.n_tasks


@pytest.mark.thorough
def test_the_bound_holds_at_every_look_when_the_surest_labels_are_the_wrong_ones():
    """The errors sit where they are drawn least, and there are just too many for the target."""

    def is_ever_false(seed):
        labels = Labels([0, 0, 0, 0, 0, 60], target=0.9, seed=seed)
        while labels.answer(40):
            if bound.most_wrong(labels.campaign) < labels.wrong.sum():
                return True
        return False

    assert sum(map(is_ever_false, range(60))) <= 6


@pytest.mark.thorough
def test_the_bets_are_fair_under_the_true_errors():
    """So the wealth has a mean of at most 1, which is all that the bound rests on."""

    def wealth(seed):
        labels = Labels([3, 2, 2, 2, 1, 2], seed=seed)
        labels.answer(25, uniform_lottery(labels.campaign))
        labels.since[3] = labels.round + 1
        labels.answer(25)
        campaign = labels.campaign
        exposure = bound.exposures(campaign.free, campaign.draws) @ labels.wrong[labels.size > 0]
        return np.exp(exposure - bound.exposure_to_rule_out(campaign.draws)) / bound.RISK

    assert 0.8 < np.mean(list(map(wealth, range(400)))) < 1.06


def test_labels_that_change_after_the_proof_count_as_wrong_until_they_are_checked():
    labels = Labels([9, 9, 7, 6, 3, 1], target=0.95)
    while labels.answer(20):
        pass
    before, answers = bound.most_wrong(labels.campaign), len(labels.rows)
    labels.since[4] = labels.round
    assert bound.most_wrong(labels.campaign) == before + labels.size[4]
    while labels.answer(20):
        pass
    assert bound.is_proved(labels.campaign)
    assert len(labels.rows) - answers < 100


def test_an_expert_who_leaves_the_wrong_labels_unanswered_proves_nothing():
    labels = Labels([10, 12, 15, 25, 25, 50])
    labels.answer(300, uniform_lottery(labels.campaign))
    honest = labels.campaign
    is_wrong = honest.draws.verdict == Verdict.WRONG
    draws = replace(honest.draws, verdict=np.where(is_wrong, Verdict.AWAITED, Verdict.RIGHT))
    awaited = Groups.of([(1, 0.9, DONE, 1, 1)] * is_wrong.sum())
    picky = replace(honest, draws=draws, awaited=awaited, awaited_draw=np.flatnonzero(is_wrong))
    assert bound.most_wrong(picky) >= labels.wrong.sum() + is_wrong.sum()


@pytest.mark.parametrize(
    ("wrong", "low", "high"),
    [
        ([9, 9, 7, 7, 3, 1], 0.8, 0.9),
        ([11, 16, 25, 42, 18, 4], 0.91, 1),
        ([10, 15, 25, 50, 50, 100], OUT_OF_REACH, OUT_OF_REACH),
        ([1, 0, 0, 0, 0, 0], 0.8, 0.85),
    ],
)
def test_the_bar_follows_the_experts_answers(wrong, low, high):
    labels = Labels(wrong)
    assert next_bar(labels.campaign, ErrorCurve.of(labels.campaign.draws)) == 0.9
    for _ in range(8):
        labels.answer(20)
    assert low <= next_bar(labels.campaign, ErrorCurve.of(labels.campaign.draws)) <= high


def test_the_random_part_of_the_draws_is_even_over_the_tasks():
    labels = Labels(np.zeros(6, np.intp), target=0.95, sizes=SIZES * 1000)
    campaign = labels.campaign
    drawn = drawing.draw(
        campaign, lottery_for(campaign, ErrorCurve.of(campaign.draws)), 6000, labels.random
    )
    is_random = [one.is_random for one in drawn.bets]
    assert np.bincount(drawn.groups)[0] / len(drawn.groups) > 3 * SIZES[0] / SIZES.sum()
    shares = np.bincount(drawn.groups, is_random) / sum(is_random)
    assert shares == pytest.approx(SIZES / SIZES.sum(), abs=0.04)


@given(st.lists(st.floats(0, 1), min_size=6, max_size=6), st.sampled_from([None, 0.5, 0.9, 1.0]))
def test_the_estimate_lies_in_its_interval_and_no_stake_is_everything(rates, target):
    labels = Labels(np.round(SIZES * rates).astype(np.intp), target=target)
    labels.answer(30)
    campaign = labels.campaign
    if found := outlook.accuracy(campaign, ErrorCurve.of(campaign.draws)):
        assert 0 <= found.low <= found.estimate <= found.high <= 1
    assert ((campaign.draws.stake >= 0) & (campaign.draws.stake < 0.93)).all()


def test_a_stratified_sample_gives_every_label_the_exposure_that_its_stakes_pay_for():
    pool, sizes = np.array([0, 1, 0, 0, 1, 0]), np.array([8.0, 40.0])
    bets = drawing.bets_of_sample(pool, sizes, np.random.default_rng(0), is_of_all=True)
    for number in (0, 1):
        paid = np.cumsum(
            [one.stake / sizes[number] * (at == number) for one, at in zip(bets, pool, strict=True)]
        )
        assert (np.array([one.exposure for one in bets]) <= paid + 1e-12).all()
        assert bets[-1].exposure == pytest.approx(paid[-1])
