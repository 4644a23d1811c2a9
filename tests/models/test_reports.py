import json
from dataclasses import asdict

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness import designs
from labelfuse_models.core import data
from labelfuse_models.core.model import Training
from labelfuse_models.core.simulation import simulate_crowd
from labelfuse_models.kinds.classes import registry
from labelfuse_models.kinds.classes.kind import SingleClass
from labelfuse_models.kinds.question import Question
from labelfuse_models.reports.building import report
from tests.support import crowds
from tests.support.crowds import trained_on

N_TASKS = 200


def plainly(*arguments, **options):
    return crowds.report_on(crowds.dataset(*arguments, **options))


def test_alpha_on_worked_cases():
    assert plainly("t1:a=x,b=x t2:a=y,b=y t3:a=x,b=y t4:a=x").project.alpha == pytest.approx(4 / 9)
    same = plainly("t1:a=x,b=x t2:a=x,b=x").project
    assert (same.agreement, same.alpha) == (1, None)
    assert "only one class" in same.why_no_alpha
    assert "no task has two" in plainly("t1:a=x t2:b=y").project.why_no_alpha


def test_alpha_on_krippendorffs_own_example():
    coders = {"A": "123321412...", "B": "1233224125.3", "C": ".3332342251.", "D": "12332441251."}
    answers = [
        {"task": str(unit), "annotator": coder, "label": label}
        for coder, labels in coders.items()
        for unit, label in enumerate(labels)
        if label != "."
    ]
    assert plainly(answers, "12345").project.alpha == pytest.approx(0.743, abs=5e-4)


@pytest.fixture(scope="module")
def answers():
    """Six honest annotators and some who are not, all on every task, in the tasks' order."""
    random = np.random.default_rng(0)
    truth = random.integers(3, size=N_TASKS)

    def right(rate):
        return (truth + (random.random(N_TASKS) > rate) * random.integers(1, 3, N_TASKS)) % 3

    labels = {f"honest{n}": right(rate) for n, rate in enumerate([0.9, 0.9, 0.85, 0.8, 0.7, 0.55])}
    labels |= {
        "random": random.integers(3, size=N_TASKS),
        "constant": np.zeros(N_TASKS, int),
        "reversed": (right(0.9) + 1) % 3,
        "too_fast": right(0.8),
        "changed": right(np.where(np.arange(N_TASKS) < 150, 0.95, 0.4)),
        "newcomer": (truth[:3] + 1) % 3,
    }
    rows = [
        {"task": f"t{n:03}", "annotator": who, "label": "xyz"[label], "annotated_at": 1e9 + n}
        | {"seconds": random.lognormal(-1 if who in ("too_fast", "newcomer") else 2, 0.4)}
        | {"confidence": {"honest0": 0.9, "honest1": 0.6, "honest5": 0.99}.get(who, np.nan)}
        for who, given in labels.items()
        for n, label in enumerate(given)
    ]
    return rows, {f"t{n:03}": "xyz"[label] for n, label in enumerate(truth)}


@pytest.fixture(scope="module")
def n_gold(request):
    return request.param


@pytest.mark.thorough
@pytest.mark.parametrize("n_gold", [0, 60], indirect=True)
def test_a_report_from_a_file(answers, n_gold, command, tmp_path):
    rows, truth = answers
    gold = dict(list(truth.items())[:n_gold])
    crowds.write_csv(
        tmp_path / "in.csv", [one | {"gold": gold.get(one["task"])} for one in rows[::-1]]
    )
    reports = {
        one["annotator"]: one
        for one in json.loads(command("report", "in.csv", "--json", "--picked", "random").out)[
            "annotators"
        ]
    }

    flagged = {
        who: [flag["kind"] for flag in one["flags"]] for who, one in reports.items() if one["flags"]
    }
    assert flagged == {
        kind: [kind] for kind in ("random", "constant", "reversed", "too_fast", "changed")
    }
    assert reports["newcomer"]["standing"] == "unknown"
    assert [reports[f"honest{n}"]["confidence"]["verdict"] for n in (0, 1, 5)] == [
        "honest",
        "underconfident",
        "overconfident",
    ]
    for who, one in reports.items():
        theirs = [row for row in rows if row["annotator"] == who]
        low, high = one["estimated_accuracy"]["interval"]
        assert low - 1e-9 <= np.mean([row["label"] == truth[row["task"]] for row in theirs]) <= high
        on_gold = [row["label"] == gold[row["task"]] for row in theirs if row["task"] in gold]
        assert (one["gold_accuracy"] or {}).get("value") == (np.mean(on_gold) if on_gold else None)
        assert sum(row.get(name, 0) for name, row in one["gold_confusion"].items()) == sum(on_gold)

    assert "200 of 200 answers are 'x'" in command("report", "in.csv").out
    assert "gold or others \\ said" in command("report", "in.csv", "--annotator", "random").out


def test_it_is_the_same_in_chunks(answers, monkeypatch):
    dataset = crowds.dataset(answers[0], "xyz", dict(list(answers[1].items())[::5]))
    predictor = trained_on(dataset, "dawid_skene", Training(), "cpu")
    whole = crowds.report_on(dataset, predictor)
    monkeypatch.setattr(data, "CHUNK_CELLS", 500)
    for one, other in zip(
        whole.annotators, crowds.report_on(dataset, predictor).annotators, strict=True
    ):
        assert (one.confusion, one.standing) == (other.confusion, other.standing)
        assert one.estimated_accuracy.value == pytest.approx(other.estimated_accuracy.value)


def test_nobody_is_judged_by_their_own_answer_or_by_the_excluded():
    dataset = crowds.dataset("t:a=x,b=y u:a=x")
    a, b = crowds.report_on(dataset).annotators
    assert (a.confusion, b.confusion) == ({"y": {"x": 1}}, {"x": {"y": 1}})
    a, b = crowds.report_on(dataset, excluded={"b"}).annotators
    assert (a.estimated_accuracy, a.agreement, b.agreement) == (None, None, 0)


def test_confused_classes_and_gold_in_doubt():
    found = plainly("t:a=y,b=y,c=y,d=x u:a=y,b=y v:a=x,b=z", "xyz", {"t": "x", "u": "x"}).project
    assert [(one.classes, one.share) for one in found.confused_classes] == [
        (("x", "y"), 0.5),
        (("x", "z"), 0.5),
    ]
    assert [tuple(vars(one).values()) for one in found.doubted_gold] == [("t", "x", "y", 3, 4)]


@settings(max_examples=60)
@given(
    st.dictionaries(st.tuples(st.integers(0, 30), st.sampled_from("abc")), st.sampled_from("xy")),
    st.dictionaries(st.integers(0, 30).map(str), st.sampled_from("xy")),
    st.sets(st.sampled_from("abc")),
)
def test_any_history_gives_valid_json(votes, gold, excluded):
    rows = [{"task": str(t), "annotator": who, "label": one} for (t, who), one in votes.items()]
    made = crowds.report_on(crowds.dataset(rows, gold=gold), excluded=excluded)
    json.dumps(asdict(made), allow_nan=False)
    assert sum(one.annotations for one in made.annotators) == len(rows)


def test_nobody_is_flagged_because_reviewers_only_object():
    crowd = simulate_crowd(classes="xy", accuracies=[0.85] * 8, n_tasks=1500, per_task=3)
    dataset = designs.without_gold(designs.with_overlap(crowd, "review", seed=0))
    made = crowds.report_on(dataset)
    assert {one.standing for one in made.annotators} == {"unknown"}
    assert "only leaves a mark to object" in made.project.caveats[0]


def test_a_project_with_merged_classes_is_reported_on_in_the_present_ones():
    dataset = crowds.dataset("t:a=x,b=x,c=x,d=y", gold={"t": "y"})
    kind = SingleClass(Question(("y", "old", "x"), merged={"old": "x"}))
    made = report(kind, dataset, registry.UNTRAINED["auto"])
    assert [one.agreement for one in made.annotators] == [2 / 3] * 3 + [0]
    assert [(one.gold, one.crowd) for one in made.project.doubted_gold] == [("y", "x")]
