"""Batches, training labels, scores and the evidence: all that needs no torch."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from labelfuse.settings import DEFAULT_BASE_MODELS
from labelfuse_models.core.data import NO_CLASS
from labelfuse_models.core.metrics import score_text
from labelfuse_models.core.probability import normalise
from labelfuse_models.errors import TooLittleData
from labelfuse_models.kinds.classes.head import ClassHead
from labelfuse_models.kinds.classes.kind import SingleClass
from labelfuse_models.kinds.classes.methods import auto, voting
from labelfuse_models.kinds.question import Question
from labelfuse_models.text.card import fingerprints
from labelfuse_models.text.evidence import TextEvidence
from labelfuse_models.text.examples import Examples, gather, is_held_out
from labelfuse_models.text.recipe import Recipe, encoder_for_a_cpu, recipe_for
from labelfuse_models.text.tokens import serving_batches, training_batches
from tests.support import crowds

LENGTHS = st.lists(st.integers(1, 300), min_size=1, max_size=200).map(np.array)


def gathered(dataset, texts=None, *, hard=False):
    texts = {task: (f"about {task}", 0) for task in dataset.tasks} if texts is None else texts
    head = ClassHead.untrained(crowds.kind_of(dataset))
    return gather(
        head, dataset, texts, labelling=voting.majority, auto=auto.untrained, hard=hard, seed=0
    )


@given(LENGTHS, st.integers(1, 40))
def test_an_epoch_has_every_text_once(lengths, size):
    batches = training_batches(lengths, size, np.random.default_rng(0))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert len(batches) == -(-len(lengths) // size)


def test_bucketing_leaves_little_padding():
    random = np.random.default_rng(0)
    lengths = random.lognormal(3.5, 0.6, 4000).astype(int) + 2
    padded = sum(len(one) * lengths[one].max() for one in training_batches(lengths, 16, random))
    assert padded < 1.1 * lengths.sum()


@given(LENGTHS, st.integers(1, 1000))
def test_a_serving_batch_keeps_to_its_budget(lengths, most):
    batches = list(serving_batches(lengths, most))
    assert sorted(np.concatenate(batches)) == list(range(len(lengths)))
    assert all(len(one) == 1 or len(one) * lengths[one].max() <= most for one in batches)


@given(st.integers(0, 1000), st.integers(1, 30))
def test_macro_f1_is_scikit_learns(seed, size):
    random = np.random.default_rng(seed)
    table, gold = random.dirichlet(np.ones(5), size), random.integers(5, size=size)
    expected = f1_score(gold, table.argmax(axis=1), average="macro")
    assert score_text(table, gold).macro_f1 == pytest.approx(expected)


def test_examples_need_a_text_and_a_label_and_gold_wins():
    dataset = crowds.dataset("1:a=x,b=y,c=x 2:a=x 3:a=y", gold={"2": "y", "4": "x"})
    examples = gathered(dataset, dict.fromkeys("1245", ("text", 7)))
    assert examples.tasks == ["1", "2", "4"]
    assert examples.targets == pytest.approx(np.array([[2 / 3, 1 / 3], [0, 1], [1, 0]]))
    again = Examples.parse(examples.dump())
    assert (again.tasks, again.revisions.tolist()) == (examples.tasks, [7, 7, 7])
    with pytest.raises(TooLittleData, match="there are 0; 1 tasks have a text"):
        gathered(dataset, {"5": ("text", 0)})


def test_hard_labels_draw_their_ties_and_ties_are_not_scored():
    ties = " ".join(f"{n}:a{n}=x,b{n}=y" for n in range(200))
    examples = gathered(crowds.dataset(f"{ties} won:a=y,b=y,c=x"), hard=True)
    assert set(examples.targets.ravel()) == {0, 1}
    assert examples.targets[-1].tolist() == [0, 1]
    assert 0.4 < examples.targets[:, 0].mean() < 0.6
    assert set(examples.reference[:-1]) == {NO_CLASS}


def test_what_is_held_out_or_trained_on_never_shifts():
    assert fingerprints(["abc"]).tolist() == [0xBA7816BF8F01CFEA]
    texts = [f"text {n}" for n in range(2000)]
    assert is_held_out(texts).mean() == pytest.approx(0.1, abs=0.02)
    assert (is_held_out(texts) == is_held_out([f" {text.upper()}\n" for text in texts])).all()


@pytest.mark.parametrize(("skill", "least", "most"), [(1 / 3, 0, 0.1), (0.8, 0.85, 1)])
def test_the_evidence_is_weighed_by_how_much_it_tells(skill, least, most):
    random = np.random.default_rng(0)
    truth = random.integers(3, size=2000)

    def says(accuracy):
        slip = (random.random(2000) > accuracy) * random.integers(1, 3, size=2000)
        return np.where(np.eye(3)[(truth + slip) % 3], 0.8, 0.1)

    from_text = says(skill)
    assert least <= crowds.head_of([1 / 3] * 3).fit_weight(says(0.8), from_text, truth) <= most


@given(st.integers(0, 1000))
def test_the_evidence_fades_as_the_crowd_grows_and_silence_changes_nothing(seed):
    random = np.random.default_rng(seed)
    crowd, predicted = (np.tile(random.dirichlet(np.ones(3)), (4, 1)) for _ in range(2))
    predicted[3] = 0
    heard = TextEvidence(crowds.head_of([1 / 3] * 3), 1.0, predicted)
    joined = heard.join(crowd, np.array([0, 1, 9, 1]))
    assert joined == pytest.approx(normalise(joined))
    assert (joined[0].tolist(), joined[3].tolist()) == (predicted[0].tolist(), crowd[3].tolist())
    favourite = predicted[0].argmax()
    assert joined[1, favourite] > joined[2, favourite] > crowd[2, favourite]


def test_merged_classes_add_up_and_an_added_one_has_no_chance_and_no_evidence():
    kind = SingleClass(Question(("a", "b", "c", "added"), merged={"b": "c"}))
    head = ClassHead(kind, ("a", "b", "c"), np.array([0.5, 0.25, 0.25]))
    assert head.estimates(np.array([[0.25, 0.25, 0.5]])).tolist() == [[0.25, 0, 0.75]]
    crowd = np.array([[0.1, 0.8, 0.1]])
    assert TextEvidence(head, 1.0, head.prior[None]).join(crowd, np.ones(1)) == pytest.approx(crowd)


def test_the_defaults_fit_the_device_and_yield_to_the_options():
    large, distilled, small = DEFAULT_BASE_MODELS
    assert encoder_for_a_cpu(DEFAULT_BASE_MODELS) == small
    assert encoder_for_a_cpu([large, distilled]) == distilled
    assert encoder_for_a_cpu([large]) is None
    assert recipe_for(large, {}, on_gpu=True) == Recipe(20, 2e-5, 8)
    assert recipe_for(large, {}, on_gpu=False) == Recipe(3, 3e-5, 16)
    assert recipe_for(small, {"epochs": 9, "folds": 2}, on_gpu=False) == Recipe(9, 1e-4, 16)
