"""SuperLA's inputs, shared by training and serving."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import Annotations, Floats, Indices, look_up, positions

MAX_PADDED_CELLS = 2**17

Inputs = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class Encoder:
    """What a trained network needs in order to read annotations."""

    annotators: tuple[str, ...]
    accuracy: Floats
    """Each annotator's, and last the crowd's, for anyone else."""
    familiar_lengths: NDArray[Any]
    """The fewest and the most annotations per task that the network knows."""

    @cached_property
    def _rows(self) -> dict[str, int]:
        return positions(self.annotators)

    def logits(self, annotations: Annotations, run: Callable[[Inputs], NDArray[Any]]) -> Floats:
        rows = look_up(annotations.annotators, self._rows, missing=len(self.annotators))
        annotator = rows[annotations.annotator]
        accuracy = accuracy_vectors(annotations, self.accuracy[annotator])
        votes = annotator * annotations.n_classes + annotations.label
        logits = np.zeros((annotations.n_tasks, annotations.n_classes))
        for tasks, padded_votes, mask in padded_batches(annotations.per_task, votes):
            # The network knows only tasks as long as those it trained on, so any other is scaled
            # to such a length. A short one then gives back the confidence that this lent it.
            length = annotations.per_task[tasks, None]
            scale = (np.clip(length, *self.familiar_lengths) / length).astype(np.float32)
            inputs = {
                "accuracy": accuracy[tasks] * scale,
                "votes": padded_votes,
                "weights": mask * scale,
            }
            logits[tasks] = run(inputs) / np.maximum(scale, 1)
        return logits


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
