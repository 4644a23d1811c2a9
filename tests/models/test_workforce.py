"""Annotators who copy, collude and change, and judges that share a bias."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelfuse
from benchmarks import public
from benchmarks.comparisons import public_set
from benchmarks.crowd_data import read_set
from harness import designs
from harness.comparisons import biased_judges
from harness.workforces import spoil
from labelfuse_models import model_file
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.metrics import credit
from labelfuse_models.core.model import Training
from labelfuse_models.core.simulation import simulate_crowd
from labelfuse_models.kinds.classes import registry
from labelfuse_models.workforce import Workforce, lapses

pytestmark = [pytest.mark.usefixtures("without_superla"), pytest.mark.filterwarnings("ignore")]

CROWD = simulate_crowd(
    classes="xyz", accuracies=np.linspace(0.6, 0.85, 20).tolist(), n_tasks=1000, per_task=5
)


def accuracy(table, spoiled):
    return credit(table[spoiled.scored], CROWD.gold[spoiled.scored]).mean()


def flagged(dataset, kind):
    reports = public.as_json("report", dataset)["annotators"]
    return {
        one["annotator"]: flag["evidence"]
        for one in reports
        for flag in one["flags"]
        if flag["kind"] == kind
    }


@pytest.mark.parametrize(
    "design",
    ["suggestions", "suggestions, in the field alone", "pasters", "ring", "two rings", "turncoats"],
)
def test_it_beats_the_vote_and_is_right_where_it_is_sure(design):
    spoiled = spoil(CROWD, design, seed=0)
    table = public.probabilities(spoiled.dataset)
    assert accuracy(table, spoiled) > accuracy(spoiled.dataset.annotations.votes(), spoiled) + 0.02
    sure = replace(spoiled, scored=spoiled.scored & (table.max(axis=1) >= 0.9))
    assert (sure.scored.sum() > 20, accuracy(table, sure) > 0.9) == (True, True)


@pytest.mark.parametrize(
    ("design", "whom"), [("ring", None), ("suggestions, in the field alone", "the suggestions")]
)
def test_the_report_says_who_copies_whom(design, whom):
    spoiled = spoil(CROWD, design, seed=0)
    found = flagged(spoiled.dataset, "copies")
    assert found.keys() == spoiled.culprits
    assert all(one["whom"][0] in {whom, *([] if whom else found)} for one in found.values())


def test_the_report_says_who_changed_and_when():
    spoiled = spoil(CROWD, "turncoats", seed=0)
    found = flagged(spoiled.dataset, "changed")
    assert len(found.keys() - spoiled.culprits) <= 1
    turn = pd.Timestamp("2026-01-01", tz="UTC") + pd.Timedelta(seconds=600)
    assert all(
        abs(pd.Timestamp(found[who]["since"]) - turn).seconds < 100 for who in spoiled.culprits
    )


@pytest.mark.thorough
def test_honest_crowds_raise_few_alarms():
    accused = everyone = 0
    for seed in range(12):
        dataset = spoil(designs.varied_crowd(seed, n_tasks=400), "as it is", seed).dataset
        reports = public.as_json("report", dataset)["annotators"]
        kinds = [
            {flag["kind"] for flag in one["flags"]} for one in reports if one["annotations"] >= 20
        ]
        accused += sum(bool(one & {"copies", "changed"}) for one in kinds)
        everyone += len(kinds)
    assert accused <= everyone / 50


@pytest.mark.parametrize("design", ["ring", "a lapse that ends", "suggestions, in the field alone"])
def test_a_stored_model_weighs_a_task_alone_as_among_the_others(design):
    dataset = spoil(CROWD, design, seed=1).dataset
    model = model_file.parse(model_file.dump(registry.fit("auto", dataset, Training())))
    assert Workforce.stored_in(model).has_findings
    predictor, counts, tasks = registry.load(model, "cpu"), counts_in(dataset), np.arange(30)
    singly = [predictor(dataset.annotations.take(task), counts)[0] for task in tasks[:, None]]
    np.testing.assert_allclose(singly, predictor(dataset.annotations, counts)[tasks])


@given(st.lists(st.floats(-9, 9), min_size=1, max_size=8))
def test_the_runs_of_guessing_are_the_likeliest_path(evidence):
    def worth(path):
        return path @ evidence - lapses.SWITCH * np.abs(np.diff(path, prepend=0)).sum()

    found = np.zeros(len(evidence))
    for start, end in lapses._guessing_runs(evidence):
        found[start:end] = 1
    paths = np.arange(2 ** len(evidence))[:, None] >> np.arange(len(evidence)) & 1
    assert worth(found) == pytest.approx(max(map(worth, paths)))


@pytest.mark.thorough
def test_judges_that_share_a_bias_do_not_decide_a_ranking():
    def ranking(seed, share):
        table = labelfuse.estimates(
            biased_judges(seed, share, 0)[0], kind="comparison", machines="llm:*"
        )
        assert table.loc["B", "low"] < table.loc["A", "high"]
        return table.index[0]

    assert [ranking(seed, 0.2) for seed in range(8)].count("A") >= 6
    assert ranking(0, 0) == "B"


def test_a_share_that_the_models_get_wrong_is_corrected_by_a_few_people():
    crowd = simulate_crowd(classes="xy", accuracies=[0.9] * 5, n_tasks=1000, per_task=3)
    both = designs.with_model(crowd, accuracy=1, copies=1, noise=0, seed=0).annotations
    by_model = both.is_machine[both.annotator]
    biased = replace(both, label=np.where(by_model & (both.task % 2 == 0), 0, both.label))
    dataset = replace(crowd, annotations=biased.where(by_model | (both.task < 200)))
    rate = public.as_json("report", designs.without_gold(dataset))["project"]["rates"][1]
    assert rate["value"] == pytest.approx(crowd.gold.mean(), abs=0.07)
    assert rate["interval"][0] < crowd.gold.mean() < rate["interval"][1]


def test_none_and_a_tag_are_not_both_likely():
    random = np.random.default_rng(0)
    truth = random.choice(["none", "cat", "dog"], 300)
    rows = [
        (task, f"w{who}", [label if random.random() < 0.6 else random.choice(truth)])
        for task, label in enumerate(truth)
        for who in range(15)
    ]
    rows = [
        (task, who, [*tags, "big"] if tags != ["none"] and task % 2 else tags)
        for task, who, tags in rows
    ]
    rows += [(300, f"w{who}", [tag]) for who, tag in enumerate(["none"] * 7 + ["cat"] * 8)]
    table = labelfuse.probabilities(
        pd.DataFrame(rows, columns=["task", "worker", "label"]), kind="tags"
    )
    assert (table["none"] + table[["cat", "dog", "big"]].max(axis=1)).max() < 1.01
    assert (table["big"] + table["cat"]).max() > 1.9


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("name", "design"),
    [("trec", "44 of one class and 6 of another"), ("dog", "50 at random and 25 corrections")],
)
def test_undeclared_gold_does_not_harm_a_real_crowd(public_data, name, design):
    crowd = read_set(public_data / "crowd" / name).dataset
    blind = public.probabilities(designs.without_gold(crowd))
    shown, scored = designs.with_gold(crowd, design, blind, seed=0)
    tables = (blind, public.probabilities(designs.undeclared(shown)))
    before, after = (credit(one[scored], crowd.gold[scored]).mean() for one in tables)
    assert after > before - 0.02


def test_the_published_ranking_is_what_a_user_gets(public_data):
    assert public_set(public_data / "comparisons" / "light-fields") > 93
