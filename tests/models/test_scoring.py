from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import accuracy_score, log_loss

from labelfuse_models import model_file
from labelfuse_models.core.metrics import score
from labelfuse_models.core.model import Model, Training
from labelfuse_models.errors import UnreadableModel
from labelfuse_models.training import holdout
from tests.support import crowds


def test_accuracy_and_log_loss_match_scikit_learn():
    random = np.random.default_rng(0)
    probabilities, gold = random.dirichlet([2, 2, 2], 500), random.integers(3, size=500)
    scores = score(probabilities, gold)
    assert scores.accuracy == pytest.approx(accuracy_score(gold, probabilities.argmax(axis=1)))
    assert scores.log_loss == pytest.approx(log_loss(gold, probabilities))


def test_ece_and_ties():
    # The top bin says 1 + 0.9 and earns 1. The tie says 0.5 and earns it. 0.7 earns 1.
    probabilities = np.array([[1, 0], [0.9, 0.1], [0.5, 0.5], [0.3, 0.7]])
    scores = score(probabilities, np.array([1, 0, 0, 1]))
    assert scores.accuracy == 2.5 / 4
    assert scores.ece == pytest.approx((0.9 + 0 + 0.3) / 4)
    assert scores.log_loss == pytest.approx(-np.log([1e-6, 0.9, 0.5, 0.7]).mean())


def test_the_held_out_tasks_never_change():
    assert [n for n in range(30) if holdout.is_held_out(str(n))] == [0, 7, 8, 9, 10, 19, 22, 29]


def test_a_holdout_model_never_sees_held_out_gold():
    dataset = crowds.mixed_crowd()
    held_out = holdout.held_out_tasks(dataset)
    poisoned = replace(dataset, gold=np.where(held_out, (dataset.gold + 1) % 3, dataset.gold))
    clean, dirty = (
        holdout.train_candidate(crowds.kind_of(h), "dawid_skene", h, Training())
        for h in (dataset, poisoned)
    )
    assert (clean.holdout_model.arrays["expected"] == dirty.holdout_model.arrays["expected"]).all()
    assert (clean.model.arrays["expected"] != dirty.model.arrays["expected"]).any()


def answers(right, wrong, confidence=0.8):
    return np.array([[confidence, 1 - confidence]] * right + [[1 - confidence, confidence]] * wrong)


@pytest.mark.parametrize(
    ("candidate", "reason"),
    [
        (answers(90, 10), None),
        (answers(80, 20), None),
        (answers(79, 21)[::-1], None),  # other mistakes, and as many but for noise
        (answers(76, 24), "accuracy is 0.760, against 0.800"),
        (answers(80, 20, confidence=0.99), "log loss is 0.929, against 0.500"),
    ],
)
def test_the_gate(candidate, reason):
    verdict = crowds.head_of([0.5, 0.5]).why_worse(
        candidate, answers(80, 20), np.zeros(100, dtype=int)
    )
    assert verdict is None if reason is None else reason in verdict


@pytest.mark.parametrize("keep", [0, 3, 100, -10])
def test_a_cut_model_file_is_named_as_damaged(keep):
    content = model_file.dump(Model("dawid_skene", ("x", "y"), ("a",), {"table": np.ones(9)}))
    with pytest.raises(UnreadableModel, match="damaged"):
        model_file.parse(content[:keep])


def test_a_model_from_a_later_release_is_refused():
    later = model_file.FORMAT_VERSION + 1
    content = model_file.dump(Model("dawid_skene", ("x", "y"), (), {}, later))
    with pytest.raises(UnreadableModel, match="upgrade labelfuse"):
        model_file.parse(content)
