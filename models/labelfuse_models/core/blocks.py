"""One pass of EM over a large dataset, in blocks that fit the CPU's cache, on several cores."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from labelfuse_models.core.data import Floats

if TYPE_CHECKING:
    from scipy.sparse import csr_array

BLOCK_CELLS = 2**16
MAX_THREADS = 4

Update = Callable[[slice, Floats], Floats]
"""From a block's tasks and their summed log-likelihoods, to their new beliefs."""


class Expectation(NamedTuple):
    cells: Floats
    """The beliefs, summed by answer."""
    totals: Floats
    """The beliefs, summed over all tasks."""


class _Block(NamedTuple):
    tasks: slice
    gave: "csr_array"
    heard: "csr_array"


class Blocks:
    """The blocks depend on the data alone and are added in order, so cores cannot move a result."""

    def __init__(self, gave: "csr_array", width: int, weight: Floats | None = None) -> None:
        """An annotation's `weight` is its say on its task. In the counts it is a whole one."""
        n_tasks, n_answers = gave.shape
        # Each block yields a table of all the answers, which must not outweigh the block itself.
        size = max(BLOCK_CELLS // width, n_answers)
        spans = [slice(at, min(at + size, n_tasks)) for at in range(0, max(n_tasks, 1), size)]
        self._blocks = [_Block(tasks, part := gave[tasks], part) for tasks in spans]
        if weight is not None and (weight != 1).any():
            heard = type(gave)((weight, gave.indices, gave.indptr), shape=gave.shape)
            self._blocks = [one._replace(heard=heard[one.tasks]) for one in self._blocks]

    def expect(self, log_likelihoods: Floats, update: Update) -> Expectation:
        """`log_likelihoods` has a row per answer."""
        return self._added(lambda block: update(block.tasks, block.heard @ log_likelihoods))

    def count(self, beliefs: Callable[[slice], Floats]) -> Expectation:
        return self._added(lambda block: beliefs(block.tasks))

    def _added(self, beliefs: Callable[[_Block], Floats]) -> Expectation:
        def step(block: _Block) -> Expectation:
            belief = beliefs(block)
            return Expectation(block.gave.T @ belief, np.einsum("tc->c", belief))

        if len(self._blocks) == 1:
            return step(self._blocks[0])
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MAX_THREADS)) as pool:
            parts = pool.map(step, self._blocks)
            cells, totals = next(parts)
            for part in parts:
                cells += part.cells
                totals += part.totals
        return Expectation(cells, totals)
