"""Makes the probabilities of parts and of whole tasks agree with random gold."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from labelfuse_models.core.data import Floats
from labelfuse_models.kinds.structured.ballot import Ballot

PRIOR_PRECISION = 4.0
NEWTON_STEPS = 25
_LEAST = 1e-12


class Calibration(NamedTuple):
    """The weights of two logistic regressions. A kind gives those that hold without gold."""

    of_parts: tuple[float, ...]
    of_tasks: tuple[float, ...] = (0.0, 1.0)


def part_features(ballot: Ballot, chances: Floats) -> Floats:
    """The model's certainty is flattened, since it takes shared errors for strong evidence."""
    against = np.maximum(ballot.heard[ballot.task] - ballot.support, 0)
    by_vote = np.log((ballot.support + 0.5) / (against + 0.5))
    return np.column_stack([np.ones(len(chances)), np.arcsinh(_log_odds(chances)), by_vote])


def task_features(chances: Floats) -> Floats:
    return np.column_stack([np.ones(len(chances)), _log_odds(chances)])


def fit(features: Floats, is_right: Floats, usual: tuple[float, ...]) -> tuple[float, ...]:
    """Newton's method, with the weights drawn towards the `usual` ones."""
    weights = np.array(usual)
    for _ in range(NEWTON_STEPS):
        chances = expit(features @ weights)
        gradient = features.T @ (is_right - chances) + PRIOR_PRECISION * (usual - weights)
        curvature = (features.T * chances * (1 - chances)) @ features
        step = np.linalg.solve(curvature + PRIOR_PRECISION * np.eye(len(usual)), gradient)
        weights += step / max(1, 2 * np.abs(step).max())  # a long step may overshoot
    return tuple(weights.tolist())


def _log_odds(chances: Floats) -> Floats:
    return np.asarray(np.log(np.maximum(chances, _LEAST) / np.maximum(1 - chances, _LEAST)))
