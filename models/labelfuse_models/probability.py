"""Turning scores into probabilities, and probabilities into labels."""

import numpy as np

from labelfuse_models.data import Floats, Indices, Mask

TIE_TOLERANCE = 1e-9


def normalise(scores: Floats) -> Floats:
    """Scale each row to sum to 1. A row of zeros becomes uniform."""
    totals = scores.sum(axis=-1, keepdims=True)
    shares = np.full(scores.shape, 1 / scores.shape[-1])
    np.divide(scores, totals, out=shares, where=totals > 0)
    return shares


def softmax(logits: Floats) -> Floats:
    scores: Floats = np.exp(logits - logits.max(axis=-1, keepdims=True))
    scores /= scores.sum(axis=-1, keepdims=True)
    return scores


def leaders(probabilities: Floats) -> Mask:
    """Mark each task's most likely classes, allowing for rounding error."""
    return np.asarray(probabilities >= probabilities.max(axis=1, keepdims=True) - TIE_TOLERANCE)


def decide(probabilities: Floats) -> tuple[Indices, Mask]:
    """Return each task's label and whether it is a tie, which goes to the first class.

    >>> decide(np.array([[0.2, 0.4, 0.4], [0.1, 0.2, 0.7]]))
    (array([1, 2]), array([ True, False]))
    """
    leading = leaders(probabilities)
    return leading.argmax(axis=1), leading.sum(axis=1) > 1
