"""An annotator's accuracy where the truth is only probable."""

import numpy as np

from labelfuse_models.data import Floats, Indices, tally

_LEVELS = 50
_GRID = (np.arange(200) + 0.5) / 200
_ROWS_AT_ONCE = 5_000


def estimate(group: Indices, support: Floats, n_groups: int, n_classes: int) -> Floats:
    """(groups, 3): the posterior median of the accuracy, and the ends of its 95% interval.

    An annotator with accuracy a gives a label of probability s with chance as + (1-a)(1-s)/(K-1).
    So a task that the others leave open says little, and one with gold counts in full.

    >>> estimate(np.zeros(50, dtype=np.intp), np.repeat([1.0, 0.0], [45, 5]), 1, 2).round(2)
    array([[0.9 , 0.79, 0.96]])
    """
    counts = tally(group, np.rint(support * _LEVELS).astype(np.intp), (n_groups, _LEVELS + 1))
    level = np.linspace(0, 1, _LEVELS + 1)[:, None]
    log_chance = np.log(_GRID * level + (1 - _GRID) * (1 - level) / max(n_classes - 1, 1))
    jeffreys = -0.5 * np.log(_GRID * (1 - _GRID))
    result = np.empty((n_groups, 3))
    for start in range(0, n_groups, _ROWS_AT_ONCE):
        part = slice(start, start + _ROWS_AT_ONCE)
        log_posterior = counts[part] @ log_chance + jeffreys
        below = np.exp(log_posterior - log_posterior.max(axis=1, keepdims=True)).cumsum(axis=1)
        for column, share in enumerate((0.5, 0.025, 0.975)):
            result[part, column] = _GRID[(below < share * below[:, -1:]).sum(axis=1)]
    return result
