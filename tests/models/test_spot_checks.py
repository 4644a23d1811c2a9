from dataclasses import dataclass

import numpy as np
import pytest

from labelfuse_models import spot_checks
from labelfuse_models.core.data import NO_CLASS
from labelfuse_models.spot_checks import Estimate


@dataclass
class Population:
    n_classes: int
    label: np.ndarray
    confidence: np.ndarray
    truth: np.ndarray

    @property
    def no_gold(self):
        return np.zeros(self.n_classes, dtype=np.intp)

    def draw(self, size, seed=0):
        return spot_checks.draw(
            self.label, self.confidence, n_classes=self.n_classes, size=size, seed=seed
        )

    def check(self, size, seed=0, answered=None, known=None):
        sample = self.draw(size, seed)
        truth = self.truth[sample.tasks]
        truth[size if answered is None else answered :] = NO_CLASS
        known = self.no_gold if known is None else known
        return spot_checks.estimate(sample.strata, sample.stratum, truth, known=known)

    def true_values(self):
        """In the order of `flat`."""
        is_right, classes = self.label == self.truth, range(self.n_classes)
        return np.array(
            [
                is_right.mean(),
                *(np.mean(self.truth == one) for one in classes),
                *(is_right[self.label == one].mean() for one in classes),
                *(is_right[self.truth == one].mean() for one in classes),
            ]
        )


def population(n_tasks=3000, shares=(6, 3, 1), accuracy=lambda confidence: confidence):
    random, n_classes = np.random.default_rng(0), len(shares)
    label = random.choice(n_classes, n_tasks, p=np.divide(shares, sum(shares)))
    confidence = random.beta(5, 1, n_tasks)
    other = (label + random.integers(1, n_classes, n_tasks)) % n_classes
    truth = np.where(random.random(n_tasks) < accuracy(confidence), label, other)
    return Population(n_classes, label, confidence, truth)


def flat(found):
    return [found.accuracy, *found.share, *found.precision, *found.recall]


def holds(estimates, true):
    return [one.low <= value <= one.high for one, value in zip(estimates, true, strict=True)]


def wrong_where_surest(confidence):
    return np.where(confidence > 0.97, 0.6, 0.98)


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("accuracy", "answered"),
    [(lambda confidence: confidence, 200), (wrong_where_surest, 200), (wrong_where_surest, 100)],
    ids=["honest", "confidently wrong", "confidently wrong and half finished"],
)
def test_intervals_hold_and_estimates_are_unbiased(accuracy, answered):
    tasks = population(accuracy=accuracy)
    true = tasks.true_values()
    checks = [flat(tasks.check(200, seed, answered)) for seed in range(120)]
    held = np.mean([holds(one, true) for one in checks], axis=0)
    assert held.mean() > 0.93
    assert held.min() > 0.88
    means = np.mean([[one.estimate for one in check] for check in checks], axis=0)
    assert means == pytest.approx(true, abs=0.03)


def test_a_rare_class_gets_a_narrower_share_than_a_plain_sample_gives():
    tasks = population(shares=(19, 1), accuracy=lambda confidence: confidence**0.1)
    shares = [tasks.check(200, seed).share[1] for seed in range(10)]
    rate = np.mean(tasks.truth == 1)
    plain_width = 2 * 1.96 * np.sqrt(rate * (1 - rate) / 200)
    assert np.mean([one.high - one.low for one in shares]) < 0.8 * plain_width


def test_equal_labels_give_about_wilsons_interval():
    truth = (np.arange(100_000) % 5 == 0).astype(np.intp)
    tasks = Population(2, np.zeros_like(truth), np.full(len(truth), 0.9), truth)
    found = tasks.check(200).accuracy
    centre = (200 * found.estimate + 1.92) / 203.84
    margin = 1.96 * np.sqrt(200 * found.estimate * (1 - found.estimate) + 0.96) / 203.84
    assert (found.low, found.high) == pytest.approx((centre - margin, centre + margin), abs=0.004)


@pytest.mark.parametrize("size", [150, 200])
def test_a_census_is_exact(size):
    tasks = population(150)
    assert sorted(tasks.draw(size).tasks) == list(range(150))
    for found, true in zip(flat(tasks.check(size)), tasks.true_values(), strict=True):
        assert found.low == found.estimate == found.high == pytest.approx(true)


@pytest.mark.parametrize("n_tasks", [1, 2, 3, 7, 41])
@pytest.mark.parametrize("size", [1, 2, 40])
def test_tiny_populations_and_samples(n_tasks, size):
    tasks = population(n_tasks)
    assert len(set(tasks.draw(size).tasks)) == min(size, n_tasks)
    for found in flat(tasks.check(size)):
        assert 0 <= found.low <= found.high <= 1
        assert found.estimate is None or found.low <= found.estimate <= found.high


def test_with_no_answers_nothing_is_claimed():
    assert set(flat(population().check(200, answered=0))) == {Estimate(None, 0.0, 1.0)}


def test_intervals_narrow_as_answers_come_in():
    found = [population().check(200, answered=count).accuracy for count in (1, 20, 100, 200)]
    widths = [one.high - one.low for one in found]
    assert widths == sorted(set(widths), reverse=True)


def test_a_sample_with_no_error_does_not_claim_perfection():
    found = population(accuracy=np.ones_like).check(200).accuracy
    assert found.estimate == found.high == 1
    assert 0.96 < found.low < 0.995


def test_gold_counts_as_right():
    tasks = population(100)
    found = tasks.check(100, known=np.array([0, 0, 100]))
    assert found.accuracy.estimate == pytest.approx(
        (np.sum(tasks.label == tasks.truth) + 100) / 200
    )
    assert found.share[2].estimate == pytest.approx((np.sum(tasks.truth == 2) + 100) / 200)


def test_when_every_label_is_gold_there_is_nothing_to_draw():
    tasks = population(0)
    assert len(tasks.draw(200).tasks) == 0
    assert tasks.check(200, known=np.array([3, 1, 0])).accuracy == Estimate(1.0, 1.0, 1.0)


def test_a_class_that_is_never_given_has_a_share_and_no_precision():
    tasks = population(shares=(1, 1, 0))
    found = tasks.check(200)
    assert found.share[2].low < np.mean(tasks.truth == 2) < found.share[2].high
    assert found.precision[2] == Estimate(None, 0.0, 1.0)
    assert found.recall[2].estimate == found.recall[2].high == 0


def test_a_class_that_nobody_names_may_still_exist():
    tasks = population(shares=(1, 1))
    tasks.n_classes = 3
    found = tasks.check(200)
    assert found.share[2].estimate == 0 < found.share[2].high < 0.04
    assert found.recall[2].estimate is None


def test_more_classes_than_tasks_in_the_sample():
    tasks = population(20_000, shares=[1] * 500)
    found = tasks.check(200)
    assert len(set(tasks.draw(200).tasks)) == 200
    assert found.accuracy.high - found.accuracy.low < 0.12
    assert np.mean(holds(flat(found), tasks.true_values())) > 0.95


def test_the_seed_decides_the_draw():
    tasks = population()
    assert tasks.draw(50, 1).tasks.tolist() == tasks.draw(50, 1).tasks.tolist()
    assert set(tasks.draw(50, 1).tasks) != set(tasks.draw(50, 2).tasks)


def test_the_strata_cover_the_population_and_favour_doubt():
    tasks = population()
    sample = tasks.draw(400)
    strata = sample.strata
    assert np.bincount(strata.label, strata.size).tolist() == np.bincount(tasks.label).tolist()
    assert strata.label[sample.stratum].tolist() == tasks.label[sample.tasks].tolist()
    assert tasks.confidence[sample.tasks].mean() < tasks.confidence.mean() - 0.01


@pytest.mark.thorough
@pytest.mark.parametrize("width", [0.06, 0.15])
def test_a_planned_size_gives_about_the_width(width):
    tasks = population()
    before = spot_checks.size_for_width(tasks.label, tasks.confidence, n_classes=3, width=width)
    pilot = tasks.draw(200)
    after = spot_checks.size_for_width_after(
        pilot.strata, pilot.stratum, tasks.truth[pilot.tasks], known=tasks.no_gold, width=width
    )
    for size in (before, after):
        found = [tasks.check(size, seed).accuracy for seed in range(8)]
        assert 0.8 * width < np.mean([one.high - one.low for one in found]) < 1.2 * width


def test_planning_stops_at_a_census_and_credits_gold():
    tasks = population(300)

    def size(width, n_known=0):
        return spot_checks.size_for_width(
            tasks.label, tasks.confidence, n_classes=3, width=width, n_known=n_known
        )

    assert size(0.0001) == 300
    assert size(0.1, n_known=300) == size(0.2) < size(0.1)


@pytest.mark.thorough
def test_accuracy_by_group_holds_for_each_group():
    tasks = population()
    group = np.arange(3000) % 10 - 1  # the first tenth is in no group
    group = np.minimum(group, 2)
    tasks.truth[(group == 0) & (np.arange(3000) % 20 < 10)] = 2
    true = [np.mean((tasks.label == tasks.truth)[group == one]) for one in range(3)]
    held = []
    for seed in range(80):
        sample = tasks.draw(200, seed)
        *found, empty = spot_checks.accuracy_by_group(
            sample.strata, sample.stratum, tasks.truth[sample.tasks], group[sample.tasks], 4
        )
        assert empty == Estimate(None, 0.0, 1.0)
        held.append(holds(found, true))
    assert np.mean(held, axis=0).min() > 0.9
    assert found[2].high - found[2].low < 0.16
