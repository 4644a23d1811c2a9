"""The gold that is held out to score a new model, and the two fits that this takes.

One gold task in five is held out. It is chosen by its name, so the choice never shifts as the data
grows. Each training run fits twice: the model sees all the gold, and the hold-out model does not
see the held-out part. Hold-out models from different days can therefore be compared on that part.
Only the random gold among it is scored.
"""

import hashlib
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from labelfuse_models.core.data import Dataset, Mask
from labelfuse_models.core.model import Model, Training
from labelfuse_models.kinds.protocol import QuestionKind

ONE_IN = 5


@dataclass(frozen=True)
class CandidateModel:
    model: Model
    holdout_model: Model | None
    """None where no gold is held out, since the model itself then serves."""


def is_held_out(task: str) -> bool:
    """Never change this: the hold-out models that users have stored rely on it."""
    return int.from_bytes(hashlib.sha256(task.encode()).digest()[:8]) % ONE_IN == 0


def held_out_tasks(dataset: Dataset) -> Mask:
    held_out = np.zeros(len(dataset.tasks), dtype=np.bool_)
    with_gold = np.flatnonzero(dataset.has_gold)
    held_out[with_gold] = [is_held_out(dataset.tasks[task]) for task in with_gold.tolist()]
    return held_out


def train_candidate(
    kind: QuestionKind,
    method: str,
    dataset: Dataset,
    training: Training,
    with_more: Callable[[Dataset], Dataset] = lambda own: own,
) -> CandidateModel:
    """`with_more` adds what is borrowed from a pool. Only the project's own gold is held out."""
    held_out = held_out_tasks(dataset)
    if not held_out.any():
        return CandidateModel(kind.train(method, with_more(dataset), training), holdout_model=None)
    model = kind.train(method, with_more(dataset), training.between(0, 0.5))
    rest = with_more(dataset.hiding_gold(held_out))
    return CandidateModel(
        model, kind.train(method, rest, training.between(0.5, 1), as_holdout=True)
    )
