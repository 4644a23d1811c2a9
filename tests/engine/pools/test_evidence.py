"""What projects with the same classes learn from each other, and how it leaves them."""

import numpy as np
import pytest
from sqlalchemy import event

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.pools import datasets, schedule
from labelfuse.engine.pools import store as pool_store
from labelfuse.engine.pools.store import Group, Member, PoolModel
from labelfuse_models.core import clock
from labelfuse_models.core.model import Training
from labelfuse_models.pools import learning, offline
from tests.support.crowds import rows
from tests.support.pools import ON_SQLITE_ALONE, accuracy, member, newcomer

OLD, OTHER = member(100, seed=1)[0], member(60, seed=2, people="other")[0]
SECOND = member(100, seed=3)[0]
NEW, TRUTH = newcomer(100)


def answers(project, method="auto"):
    project.caught_up()
    return np.array(project.probabilities(NEW.tasks, "xy", method))


@pytest.mark.thorough
@ON_SQLITE_ALONE
def test_a_project_starts_from_its_pool_and_ends_as_the_library_does(pool):
    old, second, alone = pool.project(OLD), pool.project(SECOND), pool.project(NEW, pool=None)
    old.caught_up(), second.caught_up()
    new = pool.project(NEW)
    assert np.array_equal(answers(new), answers(alone))
    assert pool.run_jobs() == ["pool"]  # creating it was enough
    assert accuracy(answers(new), TRUTH) > accuracy(answers(alone), TRUTH) + 0.08
    label = new.label("t0000")
    assert (label["model_version"], label["calibration"]) == (None, "unchecked")

    pool.train(new)
    expected = offline.label_all(
        "auto", {old.name: OLD, second.name: SECOND, new.name: NEW}, Training(), "cpu"
    )
    assert np.allclose(answers(new), expected[new.name])
    (version,) = (one for one in new.get("models")["models"] if one["kind"] == "auto")
    assert (version["annotations"], version["gold_tasks"]) == (300, 0)

    asked = []

    def note(_connection, _cursor, statement, *_rest):
        asked.append(statement)

    event.listen(pool.database._engine, "before_cursor_execute", note)
    new.label("t0001")
    event.remove(pool.database._engine, "before_cursor_execute", note)
    assert asked
    assert not [one for one in asked if "pool_models.question" in one]


@pytest.mark.thorough
@pytest.mark.parametrize(
    ("service", "way"),
    [("sqlite", "departed"), pytest.param("postgres", "deleted", marks=pytest.mark.slow)],
    indirect=["service"],
)
def test_a_project_takes_its_evidence_with_it(pool, way):
    old, other, new = pool.project(OLD), pool.project(OTHER), pool.project(NEW)
    alone = pool.project(NEW, pool=None)
    pool.train(old, "pool")
    assert not np.allclose(answers(new), answers(alone))
    if way == "deleted":
        old.http.delete(old.path, params={"confirm": old.name}).raise_for_status()
    else:
        assert old.change(pool=None)["pool"] is None
    assert pool.view()["models"][0]["stale"]
    pool.run_jobs()
    assert np.array_equal(answers(new), answers(alone))
    (model,) = pool.view()["models"]
    assert (model["projects"], model["stale"]) == (sorted([other.name, new.name]), False)


@pytest.mark.thorough
@ON_SQLITE_ALONE
def test_a_model_with_no_other_source_goes_at_once(pool):
    old = pool.project(OLD)
    pool.train(old, "pool")
    new, alone = pool.project(NEW), pool.project(NEW, pool=None)
    assert not np.allclose(answers(new), answers(alone))
    old.change(pool=f"{pool.name}-b")
    assert np.array_equal(answers(new), answers(alone))


@pytest.mark.thorough
def test_a_fit_that_read_a_departed_project_is_not_published(pool, monkeypatch):
    new, old = pool.project(NEW), pool.project(OLD)
    fit, seen = learning.fit, []

    def fit_while_it_leaves(read, training):
        seen.append((len(read), pool.view()["models"]))
        old.change(pool=None)
        return fit(read, training)

    monkeypatch.setattr(learning, "fit", fit_while_it_leaves)
    pool.train(new, "pool")
    (first, _), (second, (meanwhile,)) = seen[0], seen[-1]
    assert (first, second, meanwhile["projects"]) == (2, 1, [])
    assert pool.view()["models"][0]["projects"] == [new.name]


@pytest.mark.thorough
@ON_SQLITE_ALONE
def test_a_cancelled_job_comes_back(pool, monkeypatch):
    new, old = pool.project(NEW), pool.project(OLD)
    pool.train(new, "pool")
    monkeypatch.setattr(schedule, "RETRY_SECONDS", 0)
    old.change(pool=None)
    new.post(f"jobs/{new.get('jobs')['jobs'][0]['id']}/cancel")
    schedule.queue_due_jobs(pool.database)
    assert "pool" in pool.run_jobs()
    assert pool.view()["models"][0]["projects"] == [new.name]


@pytest.mark.thorough
@ON_SQLITE_ALONE
def test_other_classes_share_no_evidence(pool):
    pool.train(pool.project(OLD))
    wider, alone = pool.project(NEW, "xyz"), pool.project(NEW, "xyz", pool=None)
    assert np.array_equal(answers(wider), answers(alone))
    for project in (wider, alone):
        project.post("classes/merge", classes=["z"], into="y")
    assert not np.allclose(answers(wider), answers(alone))
    assert alone.send("jobs", kind="pool").status_code == 422


@ON_SQLITE_ALONE
def test_a_large_pool_is_sampled_with_its_gold(pool):
    large = pool.project(member(300, seed=3, gold=np.arange(300) < 20)[0])
    small = pool.project(newcomer(10)[0])
    for project in (large, small):
        project.caught_up()
    with pool.database.snapshot() as snapshot:
        members = pool_store.members(snapshot, Group(pool.name, ("x", "y")))
        read = datasets.read(snapshot, members, lambda _done: None, most=330)
    assert len(read[small.name].annotations) == 30
    assert 250 < len(read[large.name].annotations) < 500
    assert read[large.name].has_gold.sum() == 20


@pytest.mark.thorough
@ON_SQLITE_ALONE
def test_an_automatic_job_puts_a_small_change_off(pool):
    old = pool.project(OLD)
    old.caught_up()
    pool.train(old, "pool")
    (before,) = pool.view()["models"]
    old.post("annotations", annotations=rows("more:a=x"))
    old.caught_up()
    with pool.database.write() as connection:
        jobs.add(connection, old.http.get(old.path).json()["id"], "auto", {}, automatic=True)
    pool.run_jobs()
    assert pool.view()["models"] == [before | {"stale": True}]


def test_a_pool_is_trained_again_as_it_grows():
    stored = PoolModel("p", "xy", ["a"], 1_000_000, 1_000, clock.now(), None, "sha")
    sizes = [(1_090_000, 1_090), (1_100_000, 1_000), (1_000_000, 1_100), (900_000, 1_000)]
    grown = [schedule.has_grown(stored, [Member(1, "a", *one, 0)]) for one in sizes]
    assert grown == [False, True, True, True]
    assert schedule.due_after_small_change(stored, [Member(1, "a", 1, 1, 0)]) is None


@pytest.mark.slow
@ON_SQLITE_ALONE
def test_superla_trains_on_the_pool_and_forgets_a_departed_project(pool):
    old, new = pool.project(OLD), pool.project(NEW)
    pool.train(new, "superla", max_epochs=100)
    assert (
        accuracy(answers(new, "superla"), TRUTH) > accuracy(answers(new, "majority"), TRUTH) + 0.08
    )
    assert new.get("models")["models"][0]["gold_tasks"] == 0

    new.post("jobs", kind="superla", options={"alone": True})
    old.change(pool=None)
    with pytest.raises(AssertionError, match="superla needs"):
        pool.run_jobs()
    assert new.get("models")["models"] == []
