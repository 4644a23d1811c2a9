"""Models as annotators."""

from dataclasses import replace

import numpy as np
import pytest

from harness import designs
from labelfuse_models import model_file
from labelfuse_models.core import data
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import NO_ROW, Distributions
from labelfuse_models.core.metrics import score
from labelfuse_models.core.model import Training
from labelfuse_models.core.simulation import simulate_crowd
from labelfuse_models.kinds.classes import registry
from labelfuse_models.training import spending
from tests.support import crowds
from tests.support.crowds import label_all

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("without_superla")]

WEAK_COPIES = {"accuracy": 0.6, "copies": 5, "noise": 0.1, "seed": 1}
STRONG = {"accuracy": 0.96, "copies": 1, "noise": 0, "seed": 2}


def people(accuracy, classes="xyz", n_tasks=1000, per_task=3):
    accuracies = np.linspace(accuracy - 0.1, accuracy + 0.1, 12).tolist()
    return simulate_crowd(
        classes=classes, accuracies=accuracies, n_tasks=n_tasks, per_task=per_task
    )


def with_gold(crowd, count):
    return crowd.hiding_gold(np.arange(len(crowd.tasks)) >= count)


def accuracy(crowd, n_gold):
    table = label_all("auto", with_gold(crowd, n_gold), Training(), "cpu")
    return score(table[100:], crowd.gold[100:]).accuracy


@pytest.mark.parametrize("n_gold", [0, 50])
@pytest.mark.parametrize("classes", ["xy", "wxyz"])
def test_copies_of_a_weak_model_cost_at_most_a_point(classes, n_gold):
    crowd = people(0.78, classes)
    assert (
        accuracy(designs.with_model(crowd, **WEAK_COPIES), n_gold) > accuracy(crowd, n_gold) - 0.01
    )


@pytest.mark.parametrize(("n_gold", "least"), [(0, 0.9), (50, 0.945)])
def test_a_strong_model_is_not_drowned_by_a_weak_crowd_or_by_copies(n_gold, least):
    crowd = designs.with_model(designs.with_model(people(0.6), **STRONG), **WEAK_COPIES)
    assert accuracy(crowd, n_gold) > least


def test_before_training_copies_count_as_about_one():
    def confidence(copies):
        given = crowds.dataset("t:" + ",".join(f"llm{n}=x" for n in range(copies)))
        given = replace(given.annotations, assumptions=data.Assumptions(("llm*",)))
        return registry.UNTRAINED["auto"](given, None)[0, 0]

    assert confidence(1) < confidence(20) < confidence(1) + 0.05 < 0.9


def test_people_who_only_object_to_a_model_do_not_reverse_it():
    crowd = designs.with_model(people(0.88, "xy", per_task=1), **STRONG | {"accuracy": 0.85})
    given = crowd.annotations
    is_unanimous = (given.votes().max(axis=1) == 2)[given.task]
    reviewed = replace(
        crowd, annotations=given.where(~is_unanimous | given.is_machine[given.annotator])
    )
    assert accuracy(reviewed, 0) > 0.8


def stating(crowd, *, honestly):
    """The model is sure of some answers. Only an honest one is right more often on those."""
    given, random = crowd.annotations, np.random.default_rng(3)
    is_right = (
        given.label == crowd.gold[given.task] if honestly else random.random(len(given)) < 0.75
    )
    stated = np.where(random.random(len(given)) < np.where(is_right, 0.85, 0.1), 0.98, 0.55)
    table = np.where(given.label[:, None] == np.arange(2), stated[:, None], 1 - stated[:, None])
    rows = np.where(given.is_machine[given.annotator], np.arange(len(given)), NO_ROW)
    return replace(crowd, annotations=replace(given, distributions=Distributions(rows, table)))


def test_probabilities_count_as_far_as_they_hold():
    bare = designs.with_model(people(0.72, "xy", n_tasks=2000), **STRONG | {"accuracy": 0.75})
    assert accuracy(stating(bare, honestly=True), 100) > accuracy(bare, 100) + 0.02
    assert accuracy(stating(bare, honestly=False), 100) > accuracy(bare, 100) - 0.015


def test_a_stored_panel_answers_alike_alone_in_chunks_and_with_a_new_class(monkeypatch):
    crowd = stating(
        designs.with_model(people(0.7, "xy", n_tasks=200), **WEAK_COPIES), honestly=True
    )
    dataset, given = with_gold(crowd, 30), crowd.annotations
    stored = model_file.dump(registry.fit("auto", dataset, Training()))
    predictor = registry.load(model_file.parse(stored), "cpu")
    whole = predictor(given, counts_in(dataset))
    assert whole[30:] == pytest.approx(label_all("auto", dataset, Training(), "cpu")[30:])
    assert predictor(given.take(np.array([7])), counts_in(dataset))[0] == pytest.approx(whole[7])
    monkeypatch.setattr(data, "CHUNK_CELLS", 300)
    assert predictor(given, counts_in(dataset)) == pytest.approx(whole)

    stated = replace(given.distributions, table=np.pad(given.distributions.table, [(0, 0), (0, 1)]))
    wider = replace(given, classes=("x", "y", "z"), distributions=stated)
    assert predictor(wider, counts_in(replace(dataset, annotations=wider)))[:, :2] == pytest.approx(
        whole
    )


@pytest.mark.parametrize("n_gold", [0, 100])
def test_the_report_compares_models_with_people_and_finds_the_copies(n_gold):
    crowd = designs.with_model(people(0.8), **STRONG)
    crowd = designs.with_model(designs.with_model(crowd, **STRONG | {"seed": 4}), **WEAK_COPIES)
    made = crowds.report_on(with_gold(crowd, n_gold))
    verdicts = {one.annotator: one.against_people for one in made.project.machines}
    copies = {f"llm:{n}" for n in range(14, 19)}
    assert verdicts == {"llm:12": "better", "llm:13": "better"} | dict.fromkeys(copies, "worse")
    assert len(made.project.echoes) == 10
    assert {name for one in made.project.echoes for name in one.annotators} == copies
    # A copy agrees with the other copies, which must not pass for being right.
    assert all(
        one.estimated_accuracy.value < 0.6 for one in made.annotators if one.annotator in copies
    )


def test_the_replay_buys_people_only_where_the_model_is_not_enough():
    def at_target(crowd):
        outcomes = spending.simulate(crowds.kind_of(crowd), crowd, 1, None, Training()).by_target
        return next(one for one in outcomes if one.target == 0.9)

    bare = designs.with_model(
        people(0.8, "xy", n_tasks=300, per_task=5), **STRONG | {"accuracy": 0.8}
    )
    alone, helped = (
        at_target(people(0.8, "xy", n_tasks=300, per_task=5)),
        at_target(stating(bare, honestly=True)),
    )
    assert (alone.share_without_people, helped.share_without_people > 0.5) == (0, True)
    assert helped.annotations_per_task < alone.annotations_per_task / 2
    assert helped.done_accuracy > 0.9


def test_superla_is_no_obstacle_to_a_task_that_only_models_have_answered():
    crowd = designs.with_model(people(0.7, n_tasks=300), **STRONG)
    model = registry.fit("auto", with_gold(crowd, 200), Training(max_epochs=1))
    machines = crowd.annotations.people_and_machines()[1]
    table = registry.load(model, "cpu")(machines, counts_in(crowd))
    assert "superla_graph" in model.arrays
    assert (table.argmax(axis=1) == machines.label).all()
    assert table.max(axis=1).mean() == pytest.approx(STRONG["accuracy"], abs=0.04)
