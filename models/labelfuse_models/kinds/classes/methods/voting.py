"""`majority` and `weighted`: each class gets its share of the votes."""

import numpy as np

from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import Annotations, Floats
from labelfuse_models.core.probability import normalise


def majority(annotations: Annotations, _counts: CountsSource) -> Floats:
    return normalise(annotations.votes())


def weighted(annotations: Annotations, _counts: CountsSource) -> Floats:
    """Weigh each vote by its stated confidence, or 1. Votes that all weigh 0 count alike."""
    weights = annotations.votes(np.nan_to_num(annotations.confidence, nan=1.0))
    return normalise(np.where(weights.any(axis=1, keepdims=True), weights, annotations.votes()))
