"""Fits `auto`'s default weights on some of the sets, so that the others can be scored fairly."""

from collections.abc import Mapping, Sequence

import numpy as np

from labelfuse_models.auto.evidence import SCORES
from labelfuse_models.auto.stack import Defaults, Examples
from labelfuse_models.data import Floats
from labelfuse_models.probability import softmax

SITUATIONS = ("none", "50 tasks", "three folds")
PRECISION = 3e-3

# With no gold the other scores only repeat these three.
_WITHOUT_GOLD = [SCORES.index(name) for name in ("consensus", "mean_likelihood", "class_prior")]

SetExamples = Mapping[str, Examples]
"""One set's scored tasks, by situation."""


def fit_defaults(sets: Sequence[SetExamples], start: Defaults | None = None) -> Defaults:
    """Every set counts alike, whatever its size. `start` only saves steps."""
    every = list(range(2 * len(SCORES)))
    none = [one["none"] for one in sets]
    groups = {
        "no_gold_two_classes": ([one for one in none if one.scores.shape[1] == 2], _WITHOUT_GOLD),
        "no_gold": ([one for one in none if one.scores.shape[1] > 2], _WITHOUT_GOLD),
        "some_gold": ([one["50 tasks"] for one in sets], every),
        "much_gold": ([one["three folds"] for one in sets], every),
    }
    return Defaults(
        **{
            name: _newton(examples, free, getattr(start, name, None))
            for name, (examples, free) in groups.items()
        }
    )


def _newton(sets: Sequence[Examples], free: list[int], start: Floats | None) -> Floats:
    weights = np.zeros(len(free)) if start is None else start.ravel()[free]
    problems = [(one.design()[..., free], one) for one in sets]
    for _ in range(50):
        gradient, hessian = PRECISION * weights, PRECISION * np.eye(len(free))
        for design, one in problems:
            share = one.row_weights / one.row_weights.sum() / len(sets)
            probabilities = softmax(design @ weights)
            mean = np.einsum("rk,rkf->rf", probabilities, design)
            scaled = (design * np.sqrt(probabilities * share[:, None])[..., None]).reshape(
                -1, len(free)
            )
            gradient += share @ (mean - design[np.arange(len(mean)), one.gold])
            hessian += scaled.T @ scaled - (mean.T * share) @ mean
        step = np.linalg.solve(hessian, gradient)
        weights = weights - step / max(1, np.abs(step).max())
        if np.abs(step).max() < 1e-3:
            break
    full = np.zeros(2 * len(SCORES))
    full[free] = weights
    return full.reshape(2, -1)
