"""How much one more answer would tell."""

import numpy as np

from labelfuse_models.core.data import Floats, Indices


def expected_gain(rows: Floats, n_answers: Indices) -> Floats:
    """For each task, a figure from 0 to 1 that rises with the doubt in its set of tags.

    The doubt is the chance that two sets drawn from the probabilities differ. It is discounted by
    the answers so far, since doubt that has outlasted many of them will outlast the next.
    """
    doubt = 1 - np.prod(1 - 2 * rows * (1 - rows), axis=1)
    return np.asarray(doubt / np.sqrt(1 + n_answers), dtype=np.float64)
