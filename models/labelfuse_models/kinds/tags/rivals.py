"""Tags that exclude each other, such as "none" and any other."""

import numpy as np
from scipy.sparse import csr_array

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats, Indices, Mask

LEAST_EXPECTED, MOST_TOGETHER = 8.0, 0.03
"""Two tags are rivals if so many answers were expected to have both, and at most this share did."""
LEAST_EXPECTED_ALONE = 5.0
"""A tag is every other's rival if so many answers were expected to pair it, and none did."""
MOST_PAIRS, ROUNDS = 2_000, 20


def find_rivals(answers: Answers, truths: Mask) -> Indices:
    """(pairs, 2). Unrelated tags would meet as often in one answer as in two answers to a task."""
    ticks = csr_array(answers.value, dtype=np.float64)
    places = (answers.task, np.arange(len(answers)))
    by_task = csr_array((np.ones(len(answers)), places), (answers.n_tasks, len(answers))) @ ticks
    shares = by_task.multiply(1 / np.maximum(answers.per_task, 1)[:, None])
    together, expected = (ticks.T @ ticks).toarray(), (by_task.T @ shares).toarray()
    are_rivals = (expected >= LEAST_EXPECTED) & (together <= MOST_TOGETHER * expected)
    # With few tasks no one pair shows it, but all of a tag's pairs together may.
    company, hoped_for = (one.sum(axis=1) - one.diagonal() for one in (together, expected))
    is_loner = (hoped_for >= LEAST_EXPECTED_ALONE) & (company <= MOST_TOGETHER * hoped_for)
    are_rivals |= (is_loner | is_loner[:, None]) & (together == 0)
    pairs = np.argwhere(np.triu(are_rivals & ~(truths.T @ truths), 1))
    return np.asarray(pairs[np.argsort(-expected[tuple(pairs.T)], kind="stable")[:MOST_PAIRS]])


def without_clashes(odds: Floats, rivals: Indices) -> Floats:
    """The log odds given that no two rivals both apply, by belief propagation."""
    sender, receiver = np.append(*rivals.T), np.append(*rivals.T[::-1])
    reply = np.roll(np.arange(len(sender)), len(rivals))
    inbox = csr_array(
        (np.ones(len(sender)), (np.arange(len(sender)), receiver)), (len(sender), odds.shape[1])
    )
    messages = np.zeros((len(odds), len(sender)))
    for _ in range(ROUNDS):
        alone = (odds - messages @ inbox)[:, sender] + messages[:, reply]
        messages += (np.logaddexp(0, alone) - messages) / 2
    return np.asarray(odds - messages @ inbox)
