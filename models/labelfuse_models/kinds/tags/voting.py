"""What needs no model: a vote on each tag, and how much one more answer would tell."""

import numpy as np

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats, Indices, tally


def vote(answers: Answers) -> Floats:
    """Each tag's share of a task's answers, and 0 where the task has none."""
    answer, tag = np.nonzero(answers.value)
    counts = tally(answers.task[answer], tag, (answers.n_tasks, answers.value.shape[1]))
    return counts / np.maximum(answers.per_task, 1)[:, None]


def expected_gain(rows: Floats, n_answers: Indices) -> Floats:
    """For each task, a figure from 0 to 1 that rises with the doubt in its set of tags.

    The doubt is the chance that two sets drawn from the probabilities differ. It is discounted by
    the answers so far, since doubt that has outlasted many of them will outlast the next.
    """
    doubt = 1 - np.prod(1 - 2 * rows * (1 - rows), axis=1)
    return np.asarray(doubt / np.sqrt(1 + n_answers), dtype=np.float64)
