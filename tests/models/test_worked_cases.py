"""Each method against cases worked out by hand, or by plain loops."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelfuse_models.core.counts import count
from labelfuse_models.core.model import Training
from tests.support import crowds, reference
from tests.support.crowds import label_all


def probabilities(method, annotations, classes="xy", gold=None):
    dataset = crowds.dataset(annotations, classes, gold)
    table = label_all(method, dataset, Training(), "cpu")
    return dict(zip(dataset.tasks, table.tolist(), strict=True))


@pytest.mark.parametrize(
    ("method", "annotations", "expected"),
    [
        ("majority", "t:a=w/0.1,b=w,c=x,d=z", [0.5, 0.25, 0, 0.25]),
        ("weighted", "t:a=w/0.2,b=w/0.3,c=x", [1 / 3, 2 / 3, 0, 0]),
        ("weighted", "t:a=x/0,b=x/0,c=y/0", [0, 2 / 3, 1 / 3, 0]),
        ("soft", "t:a=w/0.7/x", [0.7, 0.3, 0, 0]),
        ("soft", "t:a=w/0.85", [0.85, 0.05, 0.05, 0.05]),
        ("soft", "t:a=w//y", [0.7, 0, 0.3, 0]),
        ("soft", "t:a=w//w", [1, 0, 0, 0]),
        ("soft", "t:a=w/0.7/x,b=x/0.85,c=z", [0.25, 1.15 / 3, 0.05 / 3, 0.35]),
        ("bayes", "t:a=w/0.7/x,b=w/0.85", [0.775, 0.175, 0.025, 0.025]),
    ],
)
def test_one_task(method, annotations, expected):
    assert probabilities(method, annotations, "wxyz")["t"] == pytest.approx(expected)


def test_bayes_calibrates_by_agreement():
    # b said x on four shared tasks and a followed on three: h = 3/4. Of the other three, a said x
    # on one: f = 1/3. With c = 0.8 and three classes q = 2/3, so p = (1/2) / (1/2 + 1/9) = 9/11.
    shared = "1:a=x,b=x 2:a=x,b=x 3:a=x,b=x 4:a=y,b=x 5:a=x,b=y 6:a=y,b=y 7:a=z,b=z"
    assert probabilities("bayes", f"{shared} t:a=x/0.8", "xyz")["t"] == pytest.approx(
        [9 / 11, 1 / 11, 1 / 11]
    )


def test_bayes_falls_back_to_the_stated_confidence_on_zero_over_zero():
    never_x = "1:a=y,b=x 2:a=y,b=x 3:a=y,b=x 4:a=y,b=y 5:a=y,b=y 6:a=y,b=y"
    assert probabilities("bayes", f"{never_x} t:a=x/0.8")["t"] == pytest.approx([0.8, 0.2])


_answers = st.fixed_dictionaries(
    {"label": st.sampled_from("xyz")},
    optional={
        "confidence": st.sampled_from([0, 0.3, 0.6, 0.9, 1]),
        "second_choice": st.sampled_from("xyz"),
    },
)
_slots = st.tuples(st.sampled_from("0123456789AB"), st.sampled_from("abc"))
annotation_sets = st.dictionaries(_slots, _answers, min_size=12).map(
    lambda slots: [{"task": t, "annotator": a, **answer} for (t, a), answer in slots.items()]
)


@given(annotation_sets, st.sampled_from(["soft", "bayes"]))
def test_soft_labels_follow_the_formulas(annotations, method):
    expected = reference.soft_labels(annotations, "xyz", calibrate=method == "bayes")
    for task, row in probabilities(method, annotations, "xyz").items():
        assert row == pytest.approx(list(expected[task].values()))


@given(annotation_sets, st.dictionaries(st.sampled_from("0123"), st.sampled_from("xyz")))
def test_counts_follow_their_definitions(annotations, gold):
    dataset = crowds.dataset(annotations, "xyz", gold)
    counts = count(dataset.annotations, dataset.gold)
    labels = {(one["task"], one["annotator"]): one["label"] for one in annotations}
    assert reference.nonzero_counts(
        counts, dataset.annotations.annotators, "xyz"
    ) == reference.recount(labels, gold)


def test_dawid_skene_with_all_gold_is_naive_bayes():
    # a's row for true x is (2 + 0.4, 0 + 0.1) / 2.5, and for true y (1 + 0.1, 0 + 0.4) / 1.5.
    # The prior is (2 + 1, 1 + 1) / 5.
    x, y = 0.6 * 2.4 / 2.5, 0.4 * 1.1 / 1.5
    gold = {"1": "x", "2": "x", "3": "y"}
    answer = probabilities("dawid_skene", "1:a=x 2:a=x 3:a=x t:a=x", gold=gold)["t"]
    assert answer == pytest.approx([x / (x + y), y / (x + y)])


def test_dawid_skene_matches_a_dense_em():
    crowd = crowds.mixed_crowd(n_tasks=60)
    annotations, gold = crowds.as_rows(crowd)
    gold = {one["task"]: one["label"] for one in gold[:5]}
    answers = {
        task: [(one["annotator"], one["label"]) for one in annotations if one["task"] == task]
        for task in crowd.tasks
    }

    def estimate(belief):
        confusion = {}
        for task, given_answers in answers.items():
            for who, label in given_answers:
                for truth in "xyz":
                    start = {said: 0.4 if said == truth else 0.05 for said in "xyz"}
                    confusion.setdefault((who, truth), start)[label] += belief[task][truth]
        updated = {}
        for task, given_answers in answers.items():
            joint = {
                truth: (1 + sum(one[truth] for one in belief.values()))
                * math.prod(
                    confusion[who, truth][label] / sum(confusion[who, truth].values())
                    for who, label in given_answers
                )
                for truth in "xyz"
            }
            updated[task] = {truth: p / sum(joint.values()) for truth, p in joint.items()}
        return updated

    belief = {t: {k: [a[1] for a in answers[t]].count(k) / 5 for k in "xyz"} for t in answers}
    clamped = {task: {k: float(k == label) for k in "xyz"} for task, label in gold.items()}
    for _ in range(Training.max_iterations):
        belief = estimate(belief | clamped)

    ours = probabilities("dawid_skene", annotations, "xyz", gold)
    expected = [list(belief[task].values()) for task in crowd.tasks]
    np.testing.assert_allclose([ours[task] for task in crowd.tasks], expected, atol=1e-4)
