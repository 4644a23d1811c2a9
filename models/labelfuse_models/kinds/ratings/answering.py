"""Answers each task from its own ratings, with a row of (estimate, spread of its error)."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats, sums
from labelfuse_models.core.model import Model
from labelfuse_models.kinds.ratings.consensus import Consensus
from labelfuse_models.kinds.ratings.correction import SHARED_SPREAD
from labelfuse_models.kinds.ratings.scale import BLIND_VARIANCE, Scale, to_rows, to_unit
from labelfuse_models.workforce import Workforce
from labelfuse_models.workforce.values import weighed

USUAL_NOISE, USUAL_NOISE_RATINGS = 0.2**2, 3.0
"""A guess at a rating's variance on the unit scale, and what it is worth against the task's own."""


def mean(answers: Answers, scale: Scale) -> Floats:
    """The plain mean, with a spread from the task's own disagreement."""

    def total(values: Floats | float) -> Floats:
        return sums(answers.task, answers.weights * values, answers.n_tasks)

    rating, counted = to_unit(answers.value, scale), np.maximum(total(1), 1e-9)
    squares, size = total((rating - (total(rating) / counted)[answers.task]) ** 2), counted.clip(1)
    noise = (squares + USUAL_NOISE * USUAL_NOISE_RATINGS) / (size - 1 + USUAL_NOISE_RATINGS)
    is_rated = answers.per_task > 0
    variance = np.where(is_rated, noise * (1 / counted + SHARED_SPREAD**2), BLIND_VARIANCE)
    # Taken again on the project's scale, where the mean of whole steps is exact.
    estimate = total(answers.value) / counted
    spread = np.sqrt(variance) * (scale[1] - scale[0])
    return to_rows(np.where(is_rated, estimate, sum(scale) / 2), spread, scale)


def load(model: Model | None, scale: Scale) -> Callable[[Answers], Floats]:
    """The predictor of a model, or the mean until there is one."""
    workforce = Workforce.stored_in(model)
    predict = partial(mean, scale=scale) if model is None else _Predictor(model, scale)
    return lambda answers: predict(weighed(answers, workforce))


class _Predictor:
    def __init__(self, model: Model, scale: Scale) -> None:
        arrays = model.arrays
        self._scale = scale
        self._trained_scale: Scale = tuple(arrays["scale"].tolist())
        self._consensus = Consensus(model.annotators, arrays)
        low, high = self._trained_scale
        weights, covariance = arrays["weights"], arrays["covariance"]
        self._level = low + (high - low) * float(self._consensus.centre + weights[0])
        self._weights = (high - low) * (weights[1:] + np.array([1, 0, 0]))
        self._own_factor = float(arrays["own_factor"])
        self._least_variance = float(arrays["shared_variance"] + covariance[0, 0])
        self._tilt, self._curve = 2 * covariance[0, 1], covariance[1, 1]

    def __call__(self, answers: Answers) -> Floats:
        rating = to_unit(answers.value, self._trained_scale)
        features, own_variance = self._consensus.read(answers, rating)
        # The further from the centre, the more it matters that the line's slope is not known.
        doubt = features[0] * (self._tilt + self._curve * features[0])
        variance = self._own_factor * own_variance + self._least_variance + doubt
        spread = np.sqrt(variance) * (self._trained_scale[1] - self._trained_scale[0])
        return to_rows(self._level + self._weights @ features, spread, self._scale)


def traits(model: Model, annotators: Sequence[str]) -> dict[str, Floats]:
    """Each annotator's `offset`, `scale_use` and `noise`, or NaN if the model does not know them.

    The offset is negative for the harsh, and like the noise it is in the scale's units. A
    `scale_use` of 1 is like the crowd's, 0 ignores the task, and a negative one is reversed.
    """
    arrays, width = model.arrays, np.ptp(model.arrays["scale"])
    return model.of_annotators(
        annotators,
        offset=arrays["offset"] * width,
        scale_use=arrays["scale_use"],
        noise=np.sqrt(arrays["noise"]) * width,
    )
