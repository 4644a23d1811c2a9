"""What training learns apart from the scores: how items spread and how annotators answer."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit

from labelfuse_models.core.data import Floats, places_in
from labelfuse_models.core.model import Model

LOGISTIC_AS_NORMAL = np.pi / 8
"""The mean of expit(x) for a normal x is near expit(mean / sqrt(1 + this * variance))."""

ITEM_VARIANCE = 2.0
TASK_VARIANCE = 4.0
"""Large, so that a task follows its own answers until overlap shows that the scores know better."""


@dataclass(frozen=True)
class Parameters:
    """An annotator prefers the left item with log-odds `sharpness * its lead + bias`."""

    item_variance: float
    """Of the prior on scores."""
    task_variance: float
    """Of a task's true lead around the difference of its items' scores."""
    sharpness: Floats
    """For each annotator. It is 1 for a typical one, and negative for one who answers reversed."""
    bias: Floats

    @classmethod
    def untrained(cls, n_annotators: int) -> Self:
        return cls(ITEM_VARIANCE, TASK_VARIANCE, np.ones(n_annotators), np.zeros(n_annotators))

    @classmethod
    def of(cls, model: Model, annotators: Sequence[str]) -> Self:
        """Read the parameters of these annotators, with the prior's for strangers."""
        known, arrays = places_in(model.annotators, annotators), model.arrays
        return cls(
            float(arrays["item_variance"]),
            float(arrays["task_variance"]),
            np.append(arrays["sharpness"], 1.0)[known],
            np.append(arrays["bias"], 0.0)[known],
        )

    def arrays(self) -> dict[str, Floats]:
        return {name: np.asarray(value) for name, value in vars(self).items()}


def traits(model: Model, annotators: Sequence[str]) -> dict[str, Floats]:
    """Each annotator's `reliability` and `left_bias`, or NaN for a stranger.

    `reliability` is the chance of naming the true winner of a random pair, ties and sides apart:
    0.5 is guessing, and less is answering in reverse. `left_bias` is the chance of choosing left
    minus that of choosing right when the items are equal, from -1 to 1.
    """
    learned = Parameters.of(model, model.annotators)
    spread = np.sqrt(2 * learned.item_variance + learned.task_variance)
    right = 0.5 + np.arctan(learned.sharpness * spread * np.sqrt(LOGISTIC_AS_NORMAL)) / np.pi
    return model.of_annotators(annotators, reliability=right, left_bias=2 * expit(learned.bias) - 1)
