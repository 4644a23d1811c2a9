"""Learns from random gold how the truth differs from the consensus, on the unit scale.

It is a Bayesian linear regression, averaged over a grid of its variances. With no gold it returns
its prior, which leaves the consensus as it is.
"""

from itertools import product
from typing import NamedTuple

import numpy as np

from labelfuse_models.core.data import Floats
from labelfuse_models.core.probability import softmax
from labelfuse_models.kinds.ratings.consensus import Reading

LEVEL_SPREAD, SHARED_SPREAD = 0.3, 0.5
"""As shares of an annotator's usual spread: how far the whole crowd is likely to be off, and the
error that all of a task's annotators are likely to share."""
FEATURE_SPREADS = (0.15, 0.5, 0.3)
"""Of the corrections to the weights of the reading's features."""
BOLDNESS = {0.4: 0.4, 1.0: 0.5, 3.0: 0.09, 10.0: 0.01}
"""Multiples of the corrections' spreads, with their prior probabilities."""
LOG_SHARED_GRID, LOG_SHARED_SPREAD = np.linspace(-3, 3, 25), 0.6
LOG_OWN_GRID, LOG_OWN_SPREAD = np.linspace(-2, 2, 5), 0.7


class Correction(NamedTuple):
    weights: Floats
    """What to add to the estimate: a constant, and a multiple of each of the features."""
    covariance: Floats
    """Of those weights."""
    own_factor: float
    """Multiplies the reading's variance."""
    shared_variance: float
    """Of the error that no number of ratings removes."""


def learn_correction(reading: Reading, truth: Floats, usual_noise: float) -> Correction:
    """`truth` is less the centre, and like `reading` it has an entry for each gold task."""
    spreads = np.array([LEVEL_SPREAD * usual_noise**0.5, *FEATURE_SPREADS])
    usual_shared = SHARED_SPREAD**2 * usual_noise
    if not len(truth):
        return Correction(0 * spreads, np.diag(spreads**2), 1.0, usual_shared)
    design = np.vstack([np.ones(len(truth)), reading.features]) * spreads[:, None]
    error = truth - reading.features[0]

    log_own, log_shared = np.array(list(product(LOG_OWN_GRID, LOG_SHARED_GRID))).T
    own, shared = np.exp(log_own), usual_shared * np.exp(2 * log_shared)
    gram, moment = np.empty((len(own), 4, 4)), np.empty((len(own), 4))
    misfit = (log_own / LOG_OWN_SPREAD) ** 2 + 4 * np.log1p(
        (log_shared / LOG_SHARED_SPREAD) ** 2 / 3
    )
    for point in range(len(own)):
        variance = own[point] * reading.variance + shared[point]
        weighted = design / variance
        gram[point], moment[point] = weighted @ design.T, weighted @ error
        misfit[point] += np.sum(error**2 / variance + np.log(variance))

    # The axes are boldness, the grid's points, and the weights.
    boldness, chance = np.array(list(BOLDNESS.items())).T[:, :, None]
    precision = gram + np.eye(4) / boldness[..., None, None] ** 2
    covariance = np.linalg.inv(precision)
    weights = np.einsum("bpij,pj->bpi", covariance, moment)
    complexity = np.linalg.slogdet(precision)[1] + 8 * np.log(boldness)
    evidence = np.log(chance) + (np.sum(weights * moment, axis=2) - misfit - complexity) / 2
    posterior = softmax(evidence.reshape(1, -1)).reshape(evidence.shape)
    return Correction(
        weights=np.einsum("bp,bpi->i", posterior, weights) * spreads,
        covariance=np.einsum("bp,bpij->ij", posterior, covariance) * np.outer(spreads, spreads),
        own_factor=float(np.exp(np.sum(posterior * log_own))),
        shared_variance=float(np.exp(np.sum(posterior * np.log(shared)))),
    )
