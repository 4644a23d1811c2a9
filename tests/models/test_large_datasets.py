"""The ways of fitting that only large datasets take give the answers of the plain way."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.sparse import issparse

from labelfuse_models import model_file
from labelfuse_models.core import blocks, data, shortlists
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.metrics import score
from labelfuse_models.core.model import Training
from labelfuse_models.core.simulation import simulate_crowd
from labelfuse_models.kinds.classes import registry
from tests.support import crowds

KINDS = ["auto", "dawid_skene"]


def simulated(n_classes, n_gold):
    classes, accuracies = [f"c{n:02}" for n in range(n_classes)], np.linspace(0.3, 0.9, 12)
    crowd = simulate_crowd(classes=classes, accuracies=accuracies, n_tasks=1500, per_task=4)
    random, given = np.random.default_rng(0), crowd.annotations
    given = replace(given, confidence=random.random(len(given))).where(
        random.random(len(given)) < 0.8
    )
    return replace(crowd, annotations=given).hiding_gold(np.arange(1500) >= n_gold), crowd.gold


def answers(kind, dataset):
    model = model_file.parse(model_file.dump(registry.fit(kind, dataset, Training())))
    return model, registry.load(model, "cpu")(dataset.annotations, counts_in(dataset))


@pytest.mark.thorough
@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kind", KINDS)
def test_blocks_change_nothing(kind, n_classes, monkeypatch):
    dataset, _ = simulated(n_classes, n_gold=4)
    _, whole = answers(kind, dataset)
    monkeypatch.setattr(blocks, "BLOCK_CELLS", 500)
    assert answers(kind, dataset)[1] == pytest.approx(whole, abs=1e-4)


@pytest.mark.thorough
@pytest.mark.parametrize("n_gold", [0, 60])
@pytest.mark.parametrize("kind", KINDS)
def test_shortlists_are_sparse_and_as_accurate(kind, n_gold, monkeypatch):
    dataset, truth = simulated(30, n_gold)
    _, full = answers(kind, dataset)
    monkeypatch.setattr(shortlists, "MOST_DENSE_CELLS", 0)
    model, shortlisted = answers(kind, dataset)
    assert issparse(model.arrays["cells" if kind == "auto" else "expected"])
    ours, plain = (score(table[n_gold:], truth[n_gold:]) for table in (shortlisted, full))
    assert ours.accuracy > plain.accuracy - 0.01
    assert ours.log_loss < plain.log_loss + 0.05


@pytest.mark.parametrize("given", ["1:a=a 2:b=b", "1:a=a,b=a 2:a=c"])
@pytest.mark.parametrize("gold", [{}, {"1": "q", "3": "b"}])
@pytest.mark.parametrize("kind", KINDS)
def test_shortlists_cope_with_lone_votes_and_gold_that_nobody_chose(kind, given, gold, monkeypatch):
    monkeypatch.setattr(shortlists, "MOST_DENSE_CELLS", 0)
    _, table = answers(kind, crowds.dataset(given, "abcdefghijklmnopq", gold))
    assert table.sum(axis=1) == pytest.approx(1)


def test_answers_that_are_scored_in_blocks_add_up_to_the_same(monkeypatch):
    dataset, _ = simulated(4, n_gold=0)
    given, counts = dataset.annotations, counts_in(dataset)
    whole = registry.UNTRAINED["auto"](given, counts)
    monkeypatch.setattr(data, "CHUNK_CELLS", 2000)
    assert registry.UNTRAINED["auto"](given, counts) == pytest.approx(whole, abs=1e-12)
    few = given.take(np.arange(3))
    assert registry.UNTRAINED["auto"](few, counts) == pytest.approx(whole[:3], abs=1e-12)
