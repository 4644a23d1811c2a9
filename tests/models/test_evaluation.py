import pytest

from labelfuse_models.core.model import Training
from labelfuse_models.core.simulation import simulate_crowd
from labelfuse_models.errors import TooLittleData
from labelfuse_models.training.evaluation import evaluate
from tests.support import crowds


def evaluated(dataset, methods, training):
    return evaluate(crowds.kind_of(dataset), dataset, methods, training)


def test_a_vote_is_scored_on_every_gold_task_once():
    text = " ".join(f"t{n}:a=x,b=x,c=x,d=y" for n in range(20))
    gold = {f"t{n}": "x" if n < 12 else "y" for n in range(20)} | {"unannotated": "x"}
    evaluation = evaluated(crowds.dataset(text, gold=gold), ["majority"], Training())
    (vote,) = evaluation.methods
    assert (evaluation.gold_tasks, vote.accuracy) == (20, 0.6)
    assert vote.accuracy_interval == pytest.approx((0.3866, 0.7812), abs=1e-4)
    assert vote.ece == pytest.approx(0.15)
    assert [(one.tasks, one.confidence, one.accuracy) for one in vote.reliability] == [
        (20, 0.75, 0.6)
    ]


@pytest.mark.thorough
def test_no_method_sees_the_gold_that_it_is_scored_on():
    guessers = simulate_crowd(classes="xy", accuracies=[0.5] * 300, n_tasks=150, per_task=3)
    for result in evaluated(guessers, ["auto", "dawid_skene"], Training()).methods:
        assert result.accuracy < 0.62


def test_too_little_gold():
    with pytest.raises(TooLittleData, match="add gold for 4 more"):
        evaluated(crowds.mixed_crowd(n_tasks=6), ["auto"], Training())
