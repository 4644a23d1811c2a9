"""Softmax regression with a Gaussian prior, which both of `auto`'s supervised steps are."""

from collections.abc import Callable

import numpy as np

from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.core.probability import softmax


def fit_softmax(
    logits: Callable[[Floats], Floats],
    gradient: Callable[[Floats], Floats],
    gold: Indices,
    *,
    row_weights: Floats,
    prior_mean: Floats,
    prior_precision: Floats | float,
    tolerance: float,
) -> Floats:
    """Return the most probable parameters.

    `logits` is affine in the parameters, and `gradient` is its transpose: it maps a derivative by
    the logits to one by the parameters.
    """
    from scipy.optimize import minimize

    rows = np.arange(len(gold))

    def loss(parameters: Floats) -> tuple[float, Floats]:
        residual = softmax(logits(parameters))
        pull = prior_precision * (parameters - prior_mean)
        value = pull @ (parameters - prior_mean) / 2
        value -= row_weights @ np.log(residual[rows, gold] + 1e-300)
        residual[rows, gold] -= 1
        return float(value), gradient(residual * row_weights[:, None]) + pull

    options = {"maxiter": 300, "ftol": tolerance, "maxcor": 10}
    return np.asarray(minimize(loss, prior_mean, jac=True, method="L-BFGS-B", options=options).x)
