"""What keeps a model from going live."""

from dataclasses import replace

import numpy as np
import pytest

from harness import designs
from labelfuse_models.core.model import Training
from labelfuse_models.core.probability import normalise
from labelfuse_models.core.simulation import simulate_crowd
from labelfuse_models.kinds.classes import registry
from labelfuse_models.training import gate, holdout
from labelfuse_models.training.versions import examine
from labelfuse_models.workforce import Workforce
from tests.support import crowds
from tests.support.crowds import trained_on

pytestmark = pytest.mark.usefixtures("without_superla")


def objection(dataset):
    live = trained_on(designs.without_gold(dataset), "auto", Training(), "cpu")
    return gate.why_overturning(
        crowds.kind_of(dataset),
        trained_on(dataset, "auto", Training(), "cpu"),
        live,
        dataset,
        Workforce.unknown(),
    )


def test_corrections_that_claim_to_be_random_are_stopped():
    crowd = simulate_crowd(classes="xy", accuracies=[0.75] * 8, n_tasks=1500, per_task=3)
    shown = designs.with_gold(crowd, "50 corrections", normalise(crowd.annotations.votes()), 0)[0]
    assert objection(shown) is None
    assert "on which the live model and the vote agree" in objection(
        replace(shown, picked=np.ones_like(shown.picked))
    )


def test_random_gold_may_overturn_what_it_shows_to_be_wrong():
    crowd = crowds.mixed_crowd(n_tasks=1500)
    truth = np.where(crowd.gold == 2, 1, crowd.gold)  # the crowd sees a class that is not there
    dataset = replace(crowd, gold=truth).hiding_gold(np.arange(1500) >= 100)
    dataset = replace(dataset, picked=np.ones(1500, dtype=int))
    labels = trained_on(dataset, "auto", Training(), "cpu")(dataset.annotations, None).argmax(
        axis=1
    )
    assert (labels != crowd.gold).mean() > 2 * gate.MOST_OVERTURNED
    assert objection(dataset) is None


def test_a_handful_of_tasks_decides_nothing():
    right, gold = np.tile([0.9, 0.1], (gate.LEAST_TASKS, 1)), np.zeros(gate.LEAST_TASKS, dtype=int)
    assert "accuracy is 0.000" in crowds.head_of([0.5, 0.5]).why_worse(1 - right, right, gold)
    assert crowds.head_of([0.5, 0.5]).why_worse(1 - right[1:], right[1:], gold[1:]) is None


def test_chosen_gold_gives_no_held_out_score():
    crowd = crowds.mixed_crowd()
    dataset = replace(crowd, picked=np.where(np.arange(400) < 100, 1, 2))
    model = registry.fit("dawid_skene", dataset, Training())
    scored = sum(map(holdout.is_held_out, dataset.tasks[:100]))

    def scores(dataset):
        new = holdout.CandidateModel(model, None)
        return examine(crowds.kind_of(crowd), "dawid_skene", new, None, dataset)["held_out"]

    assert scores(dataset)["tasks"] == scored
    assert scores(replace(crowd, picked=np.full(400, 2))) is None


def test_a_classifier_must_beat_a_constant():
    random, prior = np.random.default_rng(0), np.array([0.8, 0.2])
    truth = (random.random(300) < 0.2).astype(int)

    def objection(predicted):
        return crowds.head_of(prior).why_no_better(predicted, np.tile(prior, (300, 1)), truth)

    assert "for the most common class" in objection(np.tile(prior, (300, 1)))
    assert "for the most common class" in objection(random.dirichlet([4, 1], 300))
    # Its label is always the common class, but its doubt is informative.
    assert objection(np.where(truth[:, None], [0.55, 0.45], [0.9, 0.1])) is None
