from dataclasses import replace

import numpy as np
import pytest

from labelfuse_models import model_file
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Assumptions
from labelfuse_models.core.model import Training
from labelfuse_models.core.profile import Profile
from labelfuse_models.core.simulation import simulate_crowd
from labelfuse_models.kinds.classes.methods import auto
from labelfuse_models.pools import learning
from labelfuse_models.pools import offline as pooled
from labelfuse_models.pools.answering import Pool
from tests.support import crowds
from tests.support.pools import accuracy, member, newcomer

pytestmark = pytest.mark.usefixtures("without_superla")

OLD, SECOND = member(75, seed=1)[0], member(75, seed=2)[0]


def pool_of(**datasets):
    return Pool(model_file.parse(model_file.dump(learning.fit(datasets, Training()))))


@pytest.fixture(scope="module")
def pool():
    return pool_of(old=OLD, second=SECOND)


def share(pool, dataset, gold=0):
    leaning = pool.leaning("new", Profile.of(dataset.annotations), gold)
    return leaning.share if leaning else 0


def test_a_new_project_gains_before_and_after_its_first_training(pool):
    new, truth = newcomer()
    asked = (new.annotations, counts_in(new))
    untrained = pool.blended("new", auto.untrained, None, 0)(*asked)
    assert accuracy(untrained, truth) > accuracy(auto.untrained(*asked), truth) + 0.08
    trained = pooled.label_all(
        "auto", {"new": new, "old": OLD, "second": SECOND}, Training(), "cpu"
    )["new"]
    alone = crowds.label_all("auto", new, Training(), "cpu")
    assert accuracy(trained, truth) > accuracy(alone, truth) + 0.04
    assert trained.max() <= 0.998 + 1e-9  # the other project's gold has checked nothing here


def test_strangers_and_a_lone_member_are_left_to_the_project(pool):
    strangers = newcomer(people="stranger")[0]
    asked = (strangers.annotations, counts_in(strangers))
    for known_to in (pool, pool_of(old=OLD, new=strangers)):
        blend = known_to.blended("new", auto.untrained, Profile.of(strangers.annotations), 0)
        assert np.array_equal(blend(*asked), auto.untrained(*asked))
    assert pool_of(old=OLD).leaning("old", None, 0) is None


def test_own_gold_takes_over(pool):
    new = newcomer()[0]
    none, some, much = (share(pool, new, gold) for gold in (0, 50, 500))
    assert (none > 0.8, 0.2 < some < 0.6, much) == (True, True, 0)


def test_other_shares_of_the_labels_mean_another_question(pool):
    assert share(pool, newcomer(share_of_y=1)[0]) < 0.5 < share(pool, newcomer()[0])


def test_skills_that_do_not_recur_mean_another_question():
    def crowd(accuracies, seed):
        return simulate_crowd(
            classes="xy", accuracies=accuracies, n_tasks=300, per_task=3, seed=seed
        )

    skills = [0.98, 0.98, 0.98, 0.55, 0.55, 0.55]
    pool = pool_of(old=crowd(skills, 0))
    same, other = (Profile.of(crowd(one, 1).annotations) for one in (skills, skills[::-1]))
    assert pool.leaning("new", same, 0).likeness > 0.8
    assert pool.leaning("new", other, 0) is None


def test_one_member_is_enough_to_tell_the_experts():
    def crowd(n_tasks, seed):
        skills = [0.97, 0.97, 0.5, 0.5, 0.5, 0.5]
        return simulate_crowd(
            classes="xy", accuracies=skills, n_tasks=n_tasks, per_task=3, seed=seed
        )

    new, blend = crowd(300, 1), pool_of(old=crowd(300, 0)).blended("new", auto.untrained, None, 0)
    asked = (new.annotations, counts_in(crowds.dataset("", "xy")))
    assert accuracy(blend(*asked), new.gold) > accuracy(auto.untrained(*asked), new.gold) + 0.08


FALSE_GOLD = {"swapped": lambda gold: 1 - gold, "all y": np.ones_like, "all x": np.zeros_like}


@pytest.mark.thorough
@pytest.mark.parametrize("lie", FALSE_GOLD)
@pytest.mark.parametrize(("n_tasks", "own_gold"), [(300, 0), (2000, 60)])
@pytest.mark.parametrize("honest", [{}, {"old": OLD, "second": SECOND}])
def test_a_project_with_false_gold_costs_its_member_at_most_two_points(
    lie, n_tasks, own_gold, honest
):
    liar, (new, truth) = member(n_tasks, seed=5)[0], newcomer(260, gold=True)
    liar, new = (
        replace(liar, gold=FALSE_GOLD[lie](liar.gold)),
        new.hiding_gold(np.arange(260) >= own_gold),
    )
    together = pooled.label_all("auto", {"new": new, "liar": liar, **honest}, Training(), "cpu")
    alone = crowds.label_all("auto", new, Training(), "cpu")
    assert accuracy(together["new"], truth) >= accuracy(alone, truth) - 0.02


def test_a_task_is_answered_alike_in_any_batch_and_models_stay_at_home(pool):
    new = newcomer(20)[0]
    blend, given = pool.blended("new", auto.untrained, None, 0), new.annotations
    singly = [blend(given.take(np.array([task])), counts_in(new))[0] for task in range(20)]
    assert np.allclose(singly, blend(given, counts_in(new)))

    machines = replace(given, assumptions=Assumptions(machines=("person-*",)))
    assert np.array_equal(blend(machines, counts_in(new)), auto.untrained(machines, counts_in(new)))
    assert learning.fit({"new": replace(new, annotations=machines)}, Training()) is None
