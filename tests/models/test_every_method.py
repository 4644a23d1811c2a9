"""One suite that every method passes."""

import random

import numpy as np
import pytest

from labelfuse.methods import Method
from labelfuse_models import model_file
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.model import Training
from labelfuse_models.core.probability import decide
from labelfuse_models.core.simulation import simulate_crowd
from labelfuse_models.kinds.classes import registry
from tests.support import crowds
from tests.support.crowds import label_all

NEED_NO_GOLD = [one.value for one in Method if one != Method.SUPERLA]


def answers(method, annotations, classes="xy", gold=None):
    """{task: (label, tie, probabilities)} from a fit on these annotations alone."""
    dataset = crowds.dataset(annotations, classes, gold)
    return described(dataset, label_all(method, dataset, Training(), "cpu"))


def described(dataset, table):
    assert np.isfinite(table).all()
    assert (table >= 0).all()
    np.testing.assert_allclose(table.sum(axis=1), 1)
    names = dataset.annotations.classes
    return {
        task: (names[label], tie, dict(zip(names, row, strict=True)))
        for task, label, tie, row in zip(dataset.tasks, *decide(table), table.tolist(), strict=True)
    }


def test_users_can_choose_every_method():
    assert {one.value for one in Method} == {*registry.UNTRAINED, *registry.TRAINED}


@pytest.mark.parametrize("method", NEED_NO_GOLD)
class TestSmallInputs:
    def test_lone_annotations_keep_their_labels(self, method):
        result = answers(method, "t1:a=x t2:b=y")
        assert (result["t1"][:2], result["t2"][:2]) == (("x", False), ("y", False))

    def test_a_rare_label_survives_one_annotation_per_task(self, method):
        common = " ".join(f"t{n}:a=x" for n in range(30))
        assert answers(method, f"{common} rare:b=y")["rare"][0] == "y"

    def test_two_against_one(self, method):
        assert answers(method, "t1:a=x,b=y,c=y")["t1"][0] == "y"

    def test_a_tie_goes_to_the_first_class_in_any_order(self, method):
        forwards = answers(method, "t1:a=x,b=y")["t1"]
        assert forwards[:2] == ("x", True)
        assert answers(method, "t1:b=y,a=x", classes="yx")["t1"] == forwards

    @pytest.mark.parametrize("classes", ["x", "xy"])
    def test_everyone_says_the_same(self, method, classes):
        result = answers(method, "t1:a=x,b=x t2:a=x,c=x t3:b=x", classes)
        assert {label for label, _, _ in result.values()} == {"x"}

    def test_task_names_do_not_matter(self, method):
        first = answers(method, "0:a=x,b=y,c=x 900:a=y,b=y")
        renamed = answers(method, "q:a=x,b=y,c=x p:a=y,b=y")
        assert first["0"][2] == pytest.approx(renamed["q"][2])
        assert first["900"][2] == pytest.approx(renamed["p"][2])

    def test_an_unused_class_keeps_its_own_column(self, method):
        result = answers(method, "t1:a=x,b=x t2:a=z,b=z", "xyz")
        assert list(result["t2"][2]) == ["x", "y", "z"]
        assert (result["t1"][0], result["t2"][0]) == ("x", "z")

    def test_two_thousand_annotators_agree(self, method):
        crowd = " ".join(f"{k}:" + ",".join(f"a{n}={k}" for n in range(2000)) for k in "xy")
        result = answers(method, crowd)
        assert (result["x"][0], result["y"][0]) == ("x", "y")

    def test_a_task_with_only_gold_is_answered(self, method):
        label, tie, _ = answers(method, "t1:a=x,b=x t2:a=y,b=y", gold={"t3": "y"})["t3"]
        assert (label, tie) == (("y", False) if method == "auto" else ("x", True))


@pytest.fixture(scope="module")
def crowd():
    return simulate_crowd(classes="xyz", accuracies=[0.8] * 12, n_tasks=400, per_task=5)


@pytest.fixture(
    scope="module", params=[*registry.UNTRAINED, *(f"trained {one}" for one in registry.TRAINED)]
)
def ask(request, crowd):
    """Answers new tasks with a method that was trained on the crowd, stored and read back."""
    predictor = registry.UNTRAINED.get(request.param)
    if predictor is None:
        stored = model_file.dump(registry.fit(request.param.split()[1], crowd, Training()))
        predictor = registry.load(model_file.parse(stored), "cpu")

    def ask(annotations, classes="xyz"):
        dataset = crowds.dataset(annotations, classes)
        known = crowds.dataset(crowds.as_rows(crowd)[0], classes)
        return described(dataset, predictor(dataset.annotations, counts_in(known)))

    return ask


@pytest.mark.slow
class TestAfterTraining:
    @pytest.mark.parametrize("count", [1, 2, 40, 2000])
    @pytest.mark.parametrize("label", "xyz")
    def test_unknown_annotators_who_agree_are_believed(self, ask, count, label):
        assert ask("t:" + ",".join(f"new{n}={label}" for n in range(count)))["t"][0] == label

    def test_the_last_of_forty_annotations_counts(self, ask):
        split = "t:" + ",".join(f"new{n:02}={'xy'[n % 2]}" for n in range(38))
        for_x, for_y = (ask(f"{split},y={k},z={k}")["t"][2] for k in "xy")
        assert for_x["x"] > for_y["x"]

    def test_a_task_is_answered_alone_and_in_any_order(self, ask, crowd):
        annotations = crowds.as_rows(crowd)[0][:100] + crowds.rows("long:a=x,b=x,c=y,d=z,e=x,f=x")
        together = ask(random.Random(0).sample(annotations, len(annotations)))
        for task in ("task-000007", "long"):
            alone = ask([one for one in annotations if one["task"] == task])
            assert alone[task][2] == pytest.approx(together[task][2], abs=1e-6)

    def test_a_class_added_later_can_win(self, ask):
        result = ask("t1:a=new,b=new,c=new,d=new,e=x t2:a=y,b=y//new", ["x", "y", "z", "new"])
        assert (result["t1"][0], result["t2"][0]) == ("new", "y")
