"""A vote on each tag, which is the baseline."""

import numpy as np

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats


def count_votes(answers: Answers) -> Floats:
    """How many answers give each tag: (tasks, tags)."""
    n_tags = answers.value.shape[1]
    answer, tag = np.nonzero(answers.value)
    counts = np.bincount(answers.task[answer] * n_tags + tag, minlength=answers.n_tasks * n_tags)
    return counts.reshape(answers.n_tasks, n_tags).astype(np.float64)


def vote(answers: Answers) -> Floats:
    """Each tag's share of a task's answers, and 0 where the task has none."""
    return count_votes(answers) / np.maximum(answers.per_task, 1)[:, None]
