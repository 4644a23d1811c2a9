"""SuperLA's inputs, shared by training and serving."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from labelfuse_models.data import Annotations, Floats, Indices

MAX_PADDED_CELLS = 2**17


def accuracy_vectors(annotations: Annotations, accuracy: Floats) -> NDArray[np.float32]:
    """Sum each task's accuracy vectors, given each annotation's accuracy: (tasks, classes + 1)."""
    n_classes = annotations.n_classes
    elsewhere = (1 - accuracy) / max(n_classes - 1, 1)
    vectors = np.empty((annotations.n_tasks, n_classes + 1), dtype=np.float32)
    everywhere = np.bincount(annotations.task, elsewhere, annotations.n_tasks)
    vectors[:, :n_classes] = annotations.votes(accuracy - elsewhere) + everywhere[:, None]
    deviation = np.sqrt(accuracy * (1 - accuracy))
    vectors[:, n_classes] = np.bincount(annotations.task, deviation, annotations.n_tasks)
    return vectors


def padded_batches(
    per_task: Indices, votes: Indices
) -> Iterator[tuple[Indices, NDArray[np.int64], NDArray[np.float32]]]:
    """Yield (tasks, votes, mask) for the tasks that have annotations, padded to one width.

    Tasks of like length go together, so one long task does not widen all the others.
    """
    starts = np.cumsum(per_task) - per_task
    pending = np.argsort(-per_task, kind="stable")[: np.count_nonzero(per_task)]
    while len(pending):
        width = int(per_task[pending[0]])
        size = max(1, MAX_PADDED_CELLS // width)
        tasks, pending = pending[:size], pending[size:]
        mask = np.arange(width) < per_task[tasks, None]
        cells = np.where(mask, starts[tasks, None] + np.arange(width), 0)
        yield tasks, votes[cells].astype(np.int64), mask.astype(np.float32)
