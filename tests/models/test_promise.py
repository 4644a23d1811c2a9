"""True information never makes the labels worse, and `auto` is never clearly worse than a vote.

The crowds are simulated from fixed seeds. A single crowd may lose a little by luck, so each
promise has a bound on the mean and a looser one on the worst.
"""

import json
import os
from dataclasses import asdict, replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import designs, vaxx
from labelfuse_models.core import selection
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Assumptions, Picked
from labelfuse_models.core.metrics import credit, score
from labelfuse_models.core.model import Training
from labelfuse_models.core.probability import normalise
from labelfuse_models.kinds.classes import registry
from tests.support import crowds
from tests.support.crowds import label_all

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_superla")]

SEEDS = range(500, 508)


def auto(dataset):
    return label_all("auto", dataset, Training(), "cpu")


def untrained(dataset):
    return registry.UNTRAINED["auto"](dataset.annotations, counts_in(dataset))


def accuracy(table, crowd, scored=slice(None)):
    return 100 * credit(table[scored], crowd.gold[scored]).mean()


def lead_over_vote(method, crowd):
    vote = normalise(crowd.annotations.votes())
    return accuracy(method(designs.without_gold(crowd)), crowd) - accuracy(vote, crowd)


@cache
def crowd_and_labels(seed):
    crowd = designs.varied_crowd(seed, n_tasks=1200, per_task=3 + seed % 3)
    return crowd, auto(designs.without_gold(crowd))


@pytest.mark.parametrize("design", [one for one in designs.GOLD_DESIGNS if "300" not in one])
def test_no_way_of_picking_gold_makes_the_other_labels_worse(design):
    undeclared, declared = [], []
    for seed in SEEDS:
        crowd, blind = crowd_and_labels(seed)
        shown, scored = designs.with_gold(crowd, design, blind, seed)
        datasets = (designs.undeclared(shown), shown, selection.with_random_gold(shown))
        judged, told, random_part = (accuracy(auto(one), crowd, scored) for one in datasets)
        undeclared.append(judged - accuracy(blind, crowd, scored))
        declared.append(told - random_part)
    assert np.mean(undeclared) > -0.7
    assert np.mean(declared) > -0.3
    assert min(undeclared + declared) > -4


@pytest.mark.parametrize("overlap", ["no overlap", "tenth overlap", "review"])
@pytest.mark.parametrize("method", ["auto", "dawid_skene", "untrained"])
def test_corrections_do_not_reverse_lone_annotations(overlap, method):
    crowd = designs.with_overlap(crowds.mixed_crowd(1200), overlap, seed=0)

    def answer(dataset):
        return (
            untrained(dataset)
            if method == "untrained"
            else label_all(method, dataset, Training(), "cpu")
        )

    blind = answer(designs.without_gold(crowd))
    shown, scored = designs.with_gold(crowd, "50 corrections", blind, seed=0)
    for dataset in (shown, designs.undeclared(shown)):
        assert accuracy(answer(dataset), crowd, scored) > accuracy(blind, crowd, scored) - 1.5


@pytest.mark.parametrize("design", designs.OVERLAP_DESIGNS)
@pytest.mark.parametrize("method", [auto, untrained])
def test_no_way_of_asking_second_opinions_falls_under_the_vote(design, method):
    thinned = (designs.with_overlap(crowd_and_labels(seed)[0], design, seed) for seed in SEEDS)
    leads = [lead_over_vote(method, crowd) for crowd in thinned]
    assert np.mean(leads) > -0.2
    assert np.sort(leads)[1] > -3
    assert min(leads) > -7


def test_small_projects_keep_up_with_the_vote():
    leads = [
        lead_over_vote(auto, designs.varied_crowd(seed, n_tasks=100)) for seed in range(600, 640)
    ]
    assert np.mean(leads) > 1.5
    # Here a point is one task, and breaking the vote's ties is worth a few either way.
    assert np.quantile(leads, 0.1) > -3
    assert min(leads) > -12


@pytest.mark.parametrize("n_gold", [0, 60])
def test_the_common_class_does_not_swallow_a_unanimous_rare_one(n_gold):
    random = np.random.default_rng(0)
    rows = [
        {"task": f"t{task:03}", "annotator": f"a{who}", "label": "xy"[random.random() < 0.15]}
        for task in range(120)
        for who in random.choice(40, 3, replace=False)
    ] + crowds.rows("rare:a1=y,a2=y,a3=y alone:a4=y")
    dataset = crowds.dataset(rows, gold={f"t{task:03}": "x" for task in range(n_gold)})
    dataset = replace(dataset, picked=np.ones(len(dataset.tasks), dtype=int))
    # Gold that shows every lone `y` to be a slip may overrule another.
    assert auto(dataset)[bool(n_gold) : 2].argmax(axis=1).all()


def test_a_declaration_is_believed():
    crowd, blind = crowd_and_labels(SEEDS[0])
    shown = designs.with_gold(crowd, "50 corrections", blind, seed=0)[0]
    assert not selection.random_gold(designs.undeclared(shown)).any()
    as_random = replace(shown, picked=np.ones_like(shown.picked))
    assert (selection.random_gold(as_random) == shown.has_gold).all()


def test_chosen_test_questions_still_show_who_the_expert_is():
    answers = zip("xyxyxyxyxy", "yxxyxyyxxy", "xxyyyyxxxy", strict=True)
    text = " ".join(f"g{n}:a={a},b={b},c={c}" for n, (a, b, c) in enumerate(answers))
    dataset = crowds.dataset(
        f"{text} t:a=x,b=y,c=y", gold={f"g{n}": "xy"[n % 2] for n in range(10)}
    )
    chosen = replace(dataset, picked=np.full(11, 2))
    assert auto(chosen)[-1, 0] > auto(designs.without_gold(dataset))[-1, 0] + 0.2


@pytest.mark.parametrize("classes", ["xy", "xyz", "xyzabcdefg"])
@pytest.mark.parametrize("method", [auto, untrained])
def test_a_clear_majority_of_thousands_is_done_and_not_certain(classes, method):
    labels = ["x"] * 4063 + [classes[1 + n % (len(classes) - 1)] for n in range(937)]
    rows = [{"task": "t", "annotator": f"a{n}", "label": one} for n, one in enumerate(labels)]
    assert 0.95 < method(crowds.dataset(rows, classes))[0, sorted(classes).index("x")] < 0.999


@pytest.mark.parametrize("kind", ["auto", "dawid_skene"])
def test_one_vote_for_a_new_class_is_believed_and_not_certain(kind):
    crowd = crowds.mixed_crowd()
    predictor = registry.load(registry.fit(kind, crowd, Training()), "cpu")
    asked = crowds.dataset("t:stranger=new", ["new", *"xyz"])
    assert 0.5 < predictor(asked.annotations, counts_in(asked))[0, 0] < 0.85


def test_lone_tweets_are_not_overruled_because_only_disputes_got_a_second_look(public_data):
    train, test = (vaxx.read_tweets(public_data / "vaxx", part) for part in ("train", "test"))
    rows = [one for tweet in train for one in tweet.annotations] + [
        one.annotations[0] for one in test
    ]
    rows = [one | {"confidence": 0.5 + one.get("confidence", np.nan) / 10} for one in rows]
    dataset = crowds.dataset(rows, vaxx.CLASSES)
    is_test = np.char.startswith(dataset.tasks, "test")
    said = dataset.annotations.votes()[is_test].argmax(axis=1)
    assert score(auto(dataset)[is_test], said).accuracy > 0.99


@settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 60)))
@given(
    st.dictionaries(
        st.tuples(st.integers(0, 24), st.sampled_from("abmn")), st.sampled_from("xyz"), min_size=1
    ),
    st.dictionaries(st.integers(0, 24).map(str), st.sampled_from("xyz")),
    st.lists(st.sampled_from(Picked), min_size=1, max_size=3),
    st.sampled_from([(), ("m",), ("[mn]",), ("*",)]),
)
def test_any_small_dataset_gets_probabilities_and_a_report(votes, gold, picks, machines):
    rows = [{"task": str(t), "annotator": who, "label": one} for (t, who), one in votes.items()]
    dataset = crowds.dataset(rows, "xyz", gold)
    dataset = replace(
        dataset,
        annotations=replace(dataset.annotations, assumptions=Assumptions(machines)),
        picked=np.resize(picks, len(dataset.tasks)),
    )
    for table in (auto(dataset), untrained(dataset)):
        assert (table >= 0).all()
        np.testing.assert_allclose(table.sum(axis=1), 1)
    json.dumps(asdict(crowds.report_on(dataset)), allow_nan=False)
