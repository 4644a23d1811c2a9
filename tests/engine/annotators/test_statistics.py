"""After any sequence of changes, concurrent ones included, the statistics equal a recount."""

import random
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest.mock import patch

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from harness.project import ProjectClient
from labelfuse.engine.annotations import store as annotations
from labelfuse.engine.annotations.commit import Post, commit
from labelfuse.engine.annotators import statistics_updater
from labelfuse.engine.annotators import store as statistics
from labelfuse.engine.queues import outbox
from labelfuse.engine.tasks import states as task_states
from labelfuse.features.gold.schemas import Gold, GoldTask
from labelfuse.features.gold.service import GoldService
from labelfuse.projects.questions import Questions
from labelfuse.projects.service import ProjectService
from labelfuse_models.kinds.stored import Answer
from tests.support import reference
from tests.support.storage import count_everything, new_project, update_statistics

CLASSES, TASKS, ANNOTATORS = "zxy", "123456", "abcd"


def _answer(label, annotated_at):
    return Answer(label, annotated_at=annotated_at)


_task, _label = st.sampled_from(TASKS), st.integers(0, 2)
_batch = st.lists(
    st.tuples(
        st.tuples(_task, st.sampled_from(ANNOTATORS)),
        st.builds(_answer, st.none() | _label, st.none() | st.integers(0, 3)),
    ),
    min_size=1,
    max_size=8,
)
_changes = st.lists(
    st.tuples(st.just("commit"), st.lists(_batch, min_size=1, max_size=3))
    | st.tuples(st.just("commit together"), st.lists(_batch, min_size=1, max_size=3))
    | st.tuples(st.just("gold"), st.lists(st.tuples(_task, st.sampled_from(CLASSES)), max_size=3))
    | st.tuples(st.just("no gold"), st.lists(_task, max_size=2))
    | st.tuples(st.just("follow"), st.none()),
    max_size=12,
)


def apply(database, project, changes, sister=None):
    gold_service = GoldService(database, ProjectService(database))
    for kind, argument in changes:
        if kind.startswith("commit"):
            posts = [Post(project.id, batch) for batch in argument]
            posts += [Post(sister.id, argument[0])] if kind == "commit together" else []
            with database.write() as connection:
                commit(connection, posts)
        elif kind == "gold":
            items = [Gold(task=task, label=label) for task, label in argument]
            gold_service.set_gold(Questions([project]).split(items, "gold"))
        elif kind == "no gold":
            items = [GoldTask(task=task) for task in argument]
            gold_service.remove_gold(Questions([project]).split(items, "gold"))
        else:
            update_statistics(database)


def assert_statistics_equal_a_recount(database, project):
    count_everything(database)
    with database.read() as connection:
        assert outbox.backlog(connection, project.id) == 0
        states = task_states.read(connection, {project.id: list(TASKS)})[project.id]
        counts = statistics.counts(connection, project, ANNOTATORS)
        replayed = {}
        for task in TASKS:
            for entry in annotations.history_page(
                connection, project.id, task=task, annotator=None, after=None, limit=10_000
            ):
                if entry.action != "superseded":
                    was_empty = replayed.get((task, entry.annotator)) is None
                    is_timed_retraction = entry.label is None and entry.annotated_at is not None
                    assert is_timed_retraction or was_empty == (entry.action == "created")
                    replayed[task, entry.annotator] = entry.label
    labels = {(vote.task, vote.annotator): CLASSES[vote.label] for vote in states.votes}
    assert labels == {slot: CLASSES[k] for slot, k in replayed.items() if k is not None}
    gold = {task: CLASSES[label] for task, label in states.gold.items() if label is not None}
    kept = reference.nonzero_counts(counts, ANNOTATORS, sorted(CLASSES))
    assert kept == reference.recount(labels, gold)


@settings(max_examples=60)
@given(changes=_changes, round_size=st.sampled_from([1, 4, 5000]), at_once=st.sampled_from([3, 99]))
def test_any_sequence(database, changes, round_size, at_once):
    project, sister = new_project(database, CLASSES), new_project(database, CLASSES)
    sizes = {"TASKS_PER_ROUND": round_size, "FEW_TASKS": min(round_size, 200)}
    with patch.multiple(statistics_updater, COUNTS_AT_ONCE=at_once, **sizes):
        apply(database, project, changes, sister)
        assert_statistics_equal_a_recount(database, project)
        assert_statistics_equal_a_recount(database, sister)


@settings(max_examples=25)
@given(writers=st.lists(_changes, min_size=4, max_size=4))
@pytest.mark.slow
def test_concurrent_writers_and_updaters(database, writers):
    project, sister = new_project(database, CLASSES), new_project(database, CLASSES)
    scripts = [*writers, *[[("follow", None)] * 10] * 2]
    start = threading.Barrier(len(scripts))

    def run(changes):
        start.wait()
        apply(database, project, changes, sister)

    with ThreadPoolExecutor(len(scripts)) as pool:
        list(pool.map(run, scripts))
    assert_statistics_equal_a_recount(database, project)


@pytest.mark.slow
def test_batches_in_opposite_orders_do_not_deadlock(database):
    project, start = new_project(database), threading.Barrier(2)

    def write(label):
        # Each round has the slots of the round before, to be edited, and as many new ones.
        for round_ in range(4):
            slots = [(str(n), "a") for n in range(3000 * round_, 3000 * (round_ + 2))]
            batch = [(slot, Answer(label)) for slot in (slots[::-1] if label else slots)]
            start.wait(timeout=30)
            with database.write() as connection:
                (outcome,) = commit(connection, [Post(project.id, batch)])
            yield outcome["created"]

    with ThreadPoolExecutor(2) as pool:
        assert sum(pool.map(lambda label: sum(write(label)), (0, 1))) == 15_000
    count_everything(database)


@pytest.mark.slow
def test_overlapping_batches_through_every_replica(deployment, project):
    def write(seed):
        chance = random.Random(seed)
        mine = ProjectClient(deployment.client(replica=-(seed % 2)), project.name)
        for round_ in range(12):
            # New and existing slots together, in any order: the mix that invites a deadlock.
            slots = [
                {"task": chance.randrange(20 * (round_ + 1)), "annotator": chance.randrange(6)}
                for _ in range(150)
            ]
            posts = [slot | {"label": chance.choice("xyz")} for slot in slots]
            mine.post("annotations", annotations=posts)
            mine.post("annotations/retract", annotations=slots[:20])
            mine.post("gold", gold=[{"task": p["task"], "label": p["label"]} for p in posts[:20]])
            mine.post("gold/retract", gold=[{"task": slot["task"]} for slot in slots[10:30]])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(write, range(8)))

    stored = project.all_pages("tasks")
    counts = reference.recount(
        {(t["task"], one["annotator"]): one["label"] for t in stored for one in t["annotations"]},
        {task["task"]: task["gold"] for task in stored if task["gold"]},
    )
    reported = project.annotators()
    assert len(reported) == 6
    for name, record in reported.items():
        total = {
            field: sum(counts.get((name, label, field), 0) for label in "xyz")
            for field in ("given", "on_gold", "right_on_gold", "pairs", "agreeing_pairs")
        }
        assert record["annotations"] == total["given"]
        assert record["gold_annotations"] == total["on_gold"]
        assert record["gold_accuracy"] == total["right_on_gold"] / total["on_gold"]
        assert record["agreement"] == total["agreeing_pairs"] / total["pairs"]
