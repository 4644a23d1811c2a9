"""Projects with one workforce, in which two experts are outnumbered by people who lean to `x`."""

import numpy as np
import pytest

from labelfuse_models.core.data import NO_CLASS, Annotations, Dataset, Picked

EXPERTS, LEANERS = 2, 6
ON_SQLITE_ALONE = pytest.mark.parametrize("service", ["sqlite"], indirect=True)


def member(n_tasks, seed, *, per_task=5, gold=True, people="person", share_of_y=0.5):
    """Give the dataset and its truth. A leaner says `x` to half of the tasks that are `y`."""
    random = np.random.default_rng(seed)
    truth = (random.random(n_tasks) < share_of_y).astype(np.intp)
    task = np.repeat(np.arange(n_tasks), per_task)
    annotator = random.random((n_tasks, EXPERTS + LEANERS)).argsort()[:, :per_task].ravel()
    slips = np.where((annotator >= EXPERTS) & (truth[task] == 1), 0.5, 0.02)
    annotations = Annotations.build(
        classes="xy",
        annotators=[f"{people}-{number}" for number in range(EXPERTS + LEANERS)],
        n_tasks=n_tasks,
        task=task,
        annotator=annotator,
        label=truth[task] ^ (random.random(len(task)) < slips),
    )
    known, picked = np.where(gold, truth, NO_CLASS), np.full(n_tasks, Picked.RANDOM.value)
    return Dataset(
        [f"t{number:04}" for number in range(n_tasks)], annotations, known, picked
    ), truth


def newcomer(n_tasks=200, seed=9, **options):
    return member(n_tasks, seed, **{"per_task": 3, "gold": False} | options)


def accuracy(probabilities, truth):
    return (np.argmax(probabilities, axis=1) == truth).mean()
