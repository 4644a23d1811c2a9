"""Turning scores into probabilities, and probabilities into labels."""

import numpy as np

from labelfuse_models.core.data import NO_CLASS, Floats, Indices, Mask

TIE_TOLERANCE = 1e-9
_SHORT_ROW = 12
_MANY_CELLS = 2_000


def normalise(scores: Floats) -> Floats:
    """Scale each row to sum to 1. A row of zeros becomes uniform."""
    totals = _across(np.add, scores)
    shares = np.full(scores.shape, 1 / scores.shape[-1])
    np.divide(scores, totals, out=shares, where=totals > 0)
    return shares


def softmax(logits: Floats) -> Floats:
    scores: Floats = logits - _across(np.maximum, logits)
    np.exp(scores, out=scores)
    scores /= _across(np.add, scores)
    return scores


def _across(operation: np.ufunc, table: Floats) -> Floats:
    """Reduce the last axis. Over many short rows, NumPy is several times faster by columns."""
    if table.shape[-1] > _SHORT_ROW or table.size < _MANY_CELLS:
        return np.asarray(operation.reduce(table, axis=-1, keepdims=True))
    result = table[..., 0].copy()
    for column in range(1, table.shape[-1]):
        operation(result, table[..., column], out=result)
    return result[..., None]


def set_to_gold(probabilities: Floats, gold: Indices) -> Floats:
    """Make the rows that have gold certain of it, in place."""
    known = np.flatnonzero(gold != NO_CLASS)
    probabilities[known] = 0
    probabilities[known, gold[known]] = 1
    return probabilities


def leaders(probabilities: Floats) -> Mask:
    """Mark each task's most likely classes, allowing for rounding error."""
    return np.asarray(probabilities >= _across(np.maximum, probabilities) - TIE_TOLERANCE)


def decide(probabilities: Floats) -> tuple[Indices, Mask]:
    """Return each task's label and whether it is a tie, which goes to the first class.

    >>> decide(np.array([[0.2, 0.4, 0.4], [0.1, 0.2, 0.7]]))
    (array([1, 2]), array([ True, False]))
    """
    leading = leaders(probabilities)
    return leading.argmax(axis=1), leading.sum(axis=1) > 1
