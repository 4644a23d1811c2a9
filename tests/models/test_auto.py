"""What `auto` promises beyond the shared suite, on crowds that its defaults never saw."""

from dataclasses import replace

import numpy as np
import pytest

from labelfuse_models.core import data
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import NO_CLASS
from labelfuse_models.core.metrics import score
from labelfuse_models.core.model import Training
from labelfuse_models.core.simulation import simulate_crowd
from labelfuse_models.kinds.classes import registry
from tests.support import crowds
from tests.support.crowds import label_all, trained_on

pytestmark = pytest.mark.usefixtures("without_superla")


def with_gold(crowd, count):
    return crowd.hiding_gold(np.arange(len(crowd.tasks)) >= count)


def scores_with_gold(crowd, count, method="auto", scored_from=1000):
    table = label_all(method, with_gold(crowd, count), Training(), "cpu")
    return score(table[scored_from:], crowd.gold[scored_from:])


def ask(predictor, known, annotations):
    """The answer for task `t`, when the service holds `known` and these annotations."""
    dataset = crowds.dataset(known + crowds.rows(annotations), "xyz")
    task = dataset.annotations.take(np.array([dataset.tasks.index("t")]))
    return predictor(task, counts_in(dataset))[0]


def test_it_is_unsure_of_a_split_vote():
    dataset = crowds.dataset("t1:a=x,b=x,c=y t2:a=y,b=y,c=y t3:a=x,d=y")
    assert label_all("auto", dataset, Training(), "cpu")[2].max() < 0.8
    assert registry.UNTRAINED["auto"](dataset.annotations, counts_in(dataset))[2].max() < 0.8


@pytest.mark.parametrize("trained", [False, True])
@pytest.mark.parametrize(
    ("truth", "guesses"),
    [("xxxxxyyyyy", ("xxyyxxyyxy", "xyxyyxxyyx")), ("xyxyxyxyxy", ("yxxyxyyxxy", "xxyyyyxxxy"))],
)
def test_ten_gold_tasks_put_one_expert_above_two_guessers(trained, truth, guesses):
    answers = zip(truth, *guesses, strict=True)
    text = " ".join(f"g{n}:a={a},b={b},c={c}" for n, (a, b, c) in enumerate(answers))
    dataset = crowds.dataset(
        f"{text} t:a=x,b=y,c=y", gold={f"g{n}": k for n, k in enumerate(truth)}
    )
    predictor = (
        trained_on(dataset, "auto", Training(), "cpu") if trained else registry.UNTRAINED["auto"]
    )
    assert predictor(dataset.annotations, counts_in(dataset))[-1, 0] > 0.5


@pytest.mark.thorough
@pytest.mark.parametrize("classes", ["xy", "xyz", "abcdefghijklmnopqrst"])
def test_it_beats_the_vote_and_more_gold_does_no_harm(classes):
    accuracies = np.linspace(0.5, 0.95, 20).tolist()
    crowd = simulate_crowd(classes=classes, accuracies=accuracies, n_tasks=4000, per_task=3)
    vote = scores_with_gold(crowd, 0, "majority")
    by_gold = [scores_with_gold(crowd, count) for count in (0, 3, 10, 50, 1000)]
    assert min(one.accuracy for one in by_gold) > vote.accuracy + 0.01
    assert min(one.accuracy for one in by_gold) > by_gold[0].accuracy - 0.015
    assert by_gold[-1].log_loss < by_gold[0].log_loss


def test_gold_reveals_a_crowd_that_is_wrong_together():
    crowd = crowds.mixed_crowd(n_tasks=2000)
    swapped = replace(crowd, gold=np.array([1, 0, 2])[crowd.gold])
    blind = label_all("auto", with_gold(swapped, 0), Training(), "cpu")
    assert blind.max() < 0.999
    assert scores_with_gold(swapped, 0).accuracy < 0.4
    assert scores_with_gold(swapped, 100).accuracy > 0.8


@pytest.mark.thorough
@pytest.mark.parametrize("count", [1, 2, 40])
def test_probabilities_are_honest_at_any_number_of_annotations(count):
    def crowd(per_task, n_tasks, seed):
        accuracies = np.linspace(0.45, 0.9, 40).tolist()
        return simulate_crowd(
            classes="xyz", accuracies=accuracies, n_tasks=n_tasks, per_task=per_task, seed=seed
        )

    dataset, unseen = with_gold(crowd(5, 2000, seed=0), 500), crowd(count, 4000, seed=1)
    table = trained_on(dataset, "auto", Training(), "cpu")(unseen.annotations, counts_in(dataset))
    assert score(table, unseen.gold).ece < 0.06


def test_a_newcomer_earns_weight_without_retraining():
    crowd = simulate_crowd(classes="xyz", accuracies=[0.75] * 8, n_tasks=500, per_task=4)
    predictor = trained_on(with_gold(crowd, 100), "auto", Training(), "cpu")
    known, truth = crowds.as_rows(crowd)
    assert ask(predictor, known, "t:good=x,bad=y")[:2] == pytest.approx([0.45, 0.45], abs=0.1)

    for n, one in enumerate(truth[100:160]):
        known += [one | {"annotator": "good"}, one | {"annotator": "bad", "label": "xyz"[n % 3]}]
    assert ask(predictor, known, "t:good=x,bad=y")[0] > 0.75
    assert ask(predictor, known, "t:good=y,bad=x")[1] > 0.75


def stating_crowd():
    """Equally accurate annotators. Even ones know when they are right; odd ones only say so."""
    crowd = simulate_crowd(classes="xyz", accuracies=[0.65] * 10, n_tasks=3000, per_task=3)
    given, random = crowd.annotations, np.random.default_rng(1)
    right, honest = given.label == crowd.gold[given.task], given.annotator % 2 == 0
    level = np.where(honest, right, random.random(len(given)) < 0.65)
    confidence = np.clip(0.6 + 0.3 * level + random.normal(0, 0.1, len(given)), 0, 1)
    any_other = (given.label + random.integers(1, 3, len(given))) % 3
    second = np.where(honest & ~right, crowd.gold[given.task], any_other)
    second[random.random(len(given)) < 0.5] = NO_CLASS
    return crowd, {"confidence": confidence, "second_choice": second}


@pytest.mark.thorough
@pytest.mark.parametrize("gold", [0, 300])
@pytest.mark.parametrize("field", ["confidence", "second_choice"])
def test_what_annotators_state_is_used(field, gold):
    bare, stated = stating_crowd()
    richer = replace(bare, annotations=replace(bare.annotations, **{field: stated[field]}))
    assert scores_with_gold(richer, gold).accuracy > scores_with_gold(bare, gold).accuracy + 0.01


def test_confidence_counts_only_from_those_whose_confidence_holds():
    bare, stated = stating_crowd()
    crowd = replace(bare, annotations=replace(bare.annotations, confidence=stated["confidence"]))
    predictor = trained_on(with_gold(crowd, 300), "auto", Training(), "cpu")
    known = crowds.as_rows(crowd)[0]

    def swing(annotator):
        sure, unsure = (ask(predictor, known, f"t:{annotator}=x/{c}")[0] for c in (1, 0.6))
        return sure - unsure

    assert swing("annotator-0000") > 0.3
    assert abs(swing("annotator-0001")) < 0.1


def test_the_weights_do_not_learn_from_leaked_gold():
    # Thousands of annotators who guess could each be made to look right on their one gold task.
    crowd = simulate_crowd(classes="xy", accuracies=[0.5] * 1500, n_tasks=2000, per_task=3)
    assert scores_with_gold(crowd, 1000).log_loss < 0.72


@pytest.mark.parametrize("method", ["auto", "dawid_skene"])
def test_chunks_do_not_change_the_answers(monkeypatch, method):
    dataset = with_gold(crowds.mixed_crowd(), 60)
    whole = label_all(method, dataset, Training(), "cpu")
    monkeypatch.setattr(data, "CHUNK_CELLS", 500)
    np.testing.assert_allclose(label_all(method, dataset, Training(), "cpu"), whole, atol=1e-6)


@pytest.mark.slow
def test_superla_joins_in_once_there_is_plenty_of_gold():
    crowd = crowds.mixed_crowd(n_tasks=600)
    little, plenty = (registry.fit("auto", with_gold(crowd, n), Training()) for n in (199, 200))
    assert "superla_graph" not in little.arrays
    without = replace(
        plenty, arrays={k: v for k, v in plenty.arrays.items() if k != "superla_graph"}
    )
    inputs = (crowd.annotations, counts_in(crowd))
    ours, other = (registry.load(model, "cpu")(*inputs) for model in (plenty, without))
    assert np.abs(ours - other).max() > 0.01
    vote = registry.UNTRAINED["majority"](*inputs)
    assert score(ours[200:], crowd.gold[200:]).accuracy > score(vote, crowd.gold).accuracy + 0.05
