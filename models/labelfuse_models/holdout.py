"""Held-out scores, and the gate that keeps a worse model from going live.

One gold task in five is held out, chosen by its name, so the choice never shifts as data grows.
Each training run fits twice: the model, on all gold, and its twin, without the held-out gold.
No twin has ever seen that gold, so twins from different days can be compared on all of it.
"""

import hashlib
from dataclasses import dataclass

import numpy as np

from labelfuse_models import registry
from labelfuse_models.counts import counts_in
from labelfuse_models.data import History, Mask
from labelfuse_models.metrics import Scores, score
from labelfuse_models.model import Model, Training

ONE_IN = 5

# Two equally good fits never score quite alike. Within these margins the fresher one wins.
LOG_LOSS_MARGIN = 0.01
ACCURACY_MARGIN = 0.01


@dataclass(frozen=True)
class Candidate:
    model: Model
    twin: Model | None
    """None where no gold is held out, so that the model is its own twin."""


def is_held_out(task: str) -> bool:
    """Never change this: the twins that users have stored rely on it."""
    return int.from_bytes(hashlib.sha256(task.encode()).digest()[:8]) % ONE_IN == 0


def held_out_tasks(history: History) -> Mask:
    held_out = np.zeros(len(history.tasks), dtype=np.bool_)
    with_gold = np.flatnonzero(history.has_gold)
    held_out[with_gold] = [is_held_out(history.tasks[task]) for task in with_gold.tolist()]
    return held_out


def train_candidate(kind: str, history: History, training: Training) -> Candidate:
    held_out = held_out_tasks(history)
    if not held_out.any():
        return Candidate(registry.fit(kind, history, training), twin=None)
    model = registry.fit(kind, history, training.between(0, 0.5))
    # Straight to the method: the least gold is asked of the project, not of its four fifths.
    twin = registry.TRAINED[kind].fit(history.hiding_gold(held_out), training.between(0.5, 1))
    return Candidate(model, twin)


def score_held_out(twin: Model, history: History) -> Scores | None:
    held_out = held_out_tasks(history)
    if not held_out.any():
        return None
    probabilities = registry.load(twin, "cpu")(
        history.annotations.of_tasks(held_out), counts_in(history.hiding_gold(held_out))
    )
    return score(probabilities, history.gold[held_out])


def why_worse(candidate: Scores, live: Scores) -> str | None:
    """Say how the candidate falls short of the live model, if it does."""
    if candidate.accuracy < live.accuracy - ACCURACY_MARGIN:
        measure, ours, theirs = "accuracy", candidate.accuracy, live.accuracy
    elif candidate.log_loss > live.log_loss + LOG_LOSS_MARGIN:
        measure, ours, theirs = "log loss", candidate.log_loss, live.log_loss
    else:
        return None
    return (
        f"on {candidate.tasks} held-out gold tasks its {measure} is {ours:.3f}, "
        f"against {theirs:.3f} for the live model"
    )
