"""Weighs the scores into probabilities.

A score's weight is `a + b / annotations`, the same for every class, and each class has a bias.
So few parameters can be fitted on fifty gold tasks, with a pull toward default weights.
"""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache
from importlib.resources import files
from typing import Self

import numpy as np

from labelfuse_models.auto.evidence import SATURATION, SCORES
from labelfuse_models.auto.regression import fit_softmax
from labelfuse_models.data import Floats, Indices

WEIGHT_PRECISION = 30
BIAS_PRECISION = 6
SOME_GOLD, MUCH_GOLD = 50, 1000
GROWTH = 0.3


@dataclass(frozen=True)
class Examples:
    scores: Floats
    per_task: Indices
    gold: Indices
    row_weights: Floats
    """The rows of one task add up to 1."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.concatenate([getattr(p, one.name) for p in parts]) for one in fields(cls)))

    def design(self) -> Floats:
        """(rows, classes, 2 * SCORES), to be multiplied by flattened weights."""
        return np.concatenate([self.scores, self.scores / self.per_task[:, None, None]], axis=2)


@dataclass(frozen=True)
class Stack:
    weights: Floats
    """(2, SCORES): the a and the b of each."""
    bias: Floats

    def logits(self, scores: Floats, per_task: Indices) -> Floats:
        both = scores @ self.weights.T
        return np.asarray(
            both[..., 0] + both[..., 1] / np.maximum(per_task, 1)[:, None] + self.bias
        )


@dataclass(frozen=True)
class Defaults:
    """Weights that suit crowds in general, for four situations."""

    no_gold_two_classes: Floats
    no_gold: Floats
    some_gold: Floats
    much_gold: Floats

    def weights(self, n_classes: int, n_gold: int) -> Floats:
        """Interpolate between the situations."""
        none = self.no_gold_two_classes if n_classes == 2 else self.no_gold
        if n_gold <= SOME_GOLD:
            return none + (self.some_gold - none) * n_gold / SOME_GOLD
        share = min(math.log(n_gold / SOME_GOLD, MUCH_GOLD / SOME_GOLD), 1)
        return self.some_gold + (self.much_gold - self.some_gold) * share

    def as_json(self) -> str:
        situations = {
            one.name: dict(zip(SCORES, getattr(self, one.name).T.round(4).tolist(), strict=True))
            for one in fields(self)
        }
        return json.dumps(situations, indent=1) + "\n"


@cache
def shipped_defaults() -> Defaults:
    """`python -m benchmarks.auto --write-defaults` writes the file."""
    situations = json.loads(files(__package__).joinpath("defaults.json").read_text())
    return Defaults(
        **{name: np.array([one[score] for score in SCORES]).T for name, one in situations.items()}
    )


def grown(scores: Floats, per_task: Indices) -> Floats:
    """Past SATURATION annotations the scores stand still, and this lets them grow slowly on."""
    if per_task.max(initial=0) <= SATURATION:
        return scores
    factor = 1 + GROWTH * np.log(np.maximum(per_task / SATURATION, 1))
    return np.asarray(scores * factor[:, None, None])


def caution(n_gold: float) -> float:
    """A handful of gold tasks is mostly luck, so priors are made this many times stronger."""
    return max(SOME_GOLD / max(n_gold, 1), 1.0)


def fit_stack(
    examples: Examples | None,
    default_weights: Floats,
    n_classes: int,
    default_bias: Floats | None = None,
) -> Stack:
    default_bias = np.zeros(n_classes) if default_bias is None else default_bias
    if examples is None:
        return Stack(default_weights, default_bias)
    n_weights = default_weights.size
    design = examples.design().reshape(-1, n_weights)
    precision = np.repeat([WEIGHT_PRECISION, BIAS_PRECISION], [n_weights, n_classes])
    fitted = fit_softmax(
        lambda flat: (design @ flat[:n_weights]).reshape(-1, n_classes) + flat[n_weights:],
        lambda residual: np.append(residual.ravel() @ design, residual.sum(axis=0)),
        examples.gold,
        row_weights=examples.row_weights,
        prior_mean=np.append(default_weights, default_bias),
        prior_precision=caution(examples.row_weights.sum()) * precision,
        tolerance=1e-9,
    )
    return Stack(fitted[:n_weights].reshape(default_weights.shape), fitted[n_weights:])
