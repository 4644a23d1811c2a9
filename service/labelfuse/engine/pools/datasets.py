"""Reads the datasets of a pool's projects, and only a sample where they are many or large."""

import zlib
from collections.abc import Callable, Iterator, Sequence

from sqlalchemy import Connection

from labelfuse.engine.pools.store import Member
from labelfuse.engine.tasks import gold_store
from labelfuse.engine.tasks import states as task_states
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.datasets import assemble, dataset_in, with_texts
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse_models.core.data import Dataset

MOST_ANNOTATIONS = 300_000
"""With each counted once for every ten classes."""
_TASKS_AT_ONCE = 5_000


def read(
    snapshot: Connection, members: Sequence[Member], progress: Callable[[float], None], most: int
) -> dict[str, Dataset]:
    datasets, sizes = {}, [one.annotations for one in members]
    allowance = None
    for done, member in enumerate(members):
        progress(done / len(members))
        project = projects.by_id(snapshot, member.id)
        budget = most / max(len(project.classes) / 10, 1)
        allowance = allowance or fair_share(sizes, budget)
        if member.annotations <= allowance:
            datasets[member.name] = dataset_in(snapshot, project)
        else:
            datasets[member.name] = _sample(snapshot, project, allowance / member.annotations)
    return datasets


def fair_share(sizes: Sequence[int], budget: float) -> float:
    """The most that any one may take, when the small ones are taken whole.

    >>> fair_share([10, 500, 90], 100), fair_share([10, 20], 100)
    (45.0, 90.0)
    """
    share = budget
    for done, size in enumerate(sorted(sizes)):
        if size > (share := budget / (len(sizes) - done)):
            break
        budget -= size
    return share


def _sample(snapshot: Connection, project: Project, share: float) -> Dataset:
    """Gold teaches the most, so up to as many tasks again are taken for their gold."""
    gold = gold_store.of_project(snapshot, project.id)
    names = {task for task in _names(snapshot, project) if _luck(task) < share}
    names.update(sorted(gold, key=_luck)[: max(len(names), 1)])
    chosen, gold = sorted(names), {task: one for task, one in gold.items() if task in names}
    parts = (chosen[at : at + _TASKS_AT_ONCE] for at in range(0, len(chosen), _TASKS_AT_ONCE))
    votes = (
        task_states.read(snapshot, {project.id: one}, with_probabilities=True)[project.id].votes
        for one in parts
    )
    # The sample no longer shows how its gold was picked, so the project's own verdict is used.
    picked = {task: one.counts_as.value for task, one in gold.items()}
    dataset = assemble(project, votes, gold_store.labels_of(gold), picked)
    return with_texts(snapshot, project, dataset)


def _names(snapshot: Connection, project: Project) -> Iterator[str]:
    after = ""
    while names := tasks.names_page(snapshot, project.id, after=after, limit=_TASKS_AT_ONCE):
        yield from names
        after = names[-1]


def _luck(task: str) -> float:
    return zlib.crc32(task.encode()) / 2**32
