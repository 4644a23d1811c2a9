"""Takes some of the tasks, so that work on a large project needs little memory."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Indices

BLOCK_CELLS = 2_000_000
"""Answers times tags."""
SAMPLE_COST, CELL_COST = 300_000, 0.25
"""A tick or an answer costs 1, and each tag of a task costs `CELL_COST`."""


def of_tasks(answers: Answers, tasks: Indices) -> Answers:
    """The answers to these tasks, which must be in order. The tasks are numbered anew."""
    is_kept = np.zeros(answers.n_tasks, dtype=np.bool_)
    is_kept[tasks] = True
    kept = answers.where(is_kept[answers.task])
    return replace(kept, n_tasks=len(tasks), task=np.searchsorted(tasks, kept.task))


def sample(answers: Answers, seed: int) -> Indices:
    """Random tasks, in order, that are quick to fit many times over. It may be all of them."""
    cells = answers.n_tasks * answers.value.shape[1]
    cost = len(answers) + np.count_nonzero(answers.value) + CELL_COST * cells
    size = int(answers.n_tasks * (SAMPLE_COST / max(cost, SAMPLE_COST)))
    return np.sort(np.random.default_rng(seed).permutation(answers.n_tasks)[: max(size, 1)])


def blocks(answers: Answers) -> Iterator[tuple[slice, Answers]]:
    """Runs of whole tasks, each with its answers."""
    starts = np.unique(np.append(0, answers.task[:: BLOCK_CELLS // answers.value.shape[1] + 1][1:]))
    for start, end in zip(starts.tolist(), [*starts[1:].tolist(), answers.n_tasks], strict=True):
        rows = slice(*np.searchsorted(answers.task, [start, end]))
        block = answers.where(rows)
        yield slice(start, end), replace(block, n_tasks=end - start, task=block.task - start)
