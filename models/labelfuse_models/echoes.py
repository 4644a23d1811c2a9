"""How far annotators make the same mistakes, beyond what their accuracy explains."""

from typing import NamedTuple

import numpy as np

from labelfuse_models.data import Annotations, Floats, Indices, distinct, tally

LEAST_SHARED_TASKS = 30


class Pairs(NamedTuple):
    """Each field is (annotators, annotators), over the tasks that both have answered."""

    tasks: Floats
    agreement: Floats
    kappa: Floats


def most_active(given: Annotations, most: int) -> Indices:
    """The annotators with the most annotations, in the order of their names."""
    work = np.bincount(given.annotator, minlength=len(given.annotators))
    return np.sort(np.argsort(-work, kind="stable")[: min(most, np.count_nonzero(work))])


def compare(given: Annotations, annotators: Indices) -> Pairs:
    """`annotators` must be sorted."""
    given, column = _only(given, annotators)
    tasks = _co_occurrence(given.task, column, len(annotators))
    agreement = _co_occurrence(given.task * given.n_classes + given.label, column, len(annotators))
    agreement /= np.maximum(tasks, 1)
    habits = tally(column, given.label, (len(annotators), given.n_classes))
    habits /= np.maximum(habits.sum(axis=1, keepdims=True), 1)
    by_chance = habits @ habits.T
    return Pairs(tasks, agreement, (agreement - by_chance) / np.maximum(1 - by_chance, 1e-9))


def error_correlation(given: Annotations, annotators: Indices, truth: Indices) -> Floats:
    """The correlation of two annotators' being wrong, less two standard errors.

    It is taken within each true class, so that sharing a weak class is no echo.
    """
    given, column = _only(given, annotators)
    size, true_class = len(annotators), truth[given.task]
    is_wrong = given.label != true_class
    shape = (size, given.n_classes)
    rates = tally(column, true_class, shape, is_wrong) / np.maximum(
        tally(column, true_class, shape), 1
    )
    surprise = is_wrong - rates[column, true_class]
    tasks = _co_occurrence(given.task, column, size)
    together = _co_occurrence(given.task, column, size, surprise, surprise)
    spread = _co_occurrence(given.task, column, size, surprise**2)
    correlation = together / np.sqrt(np.maximum(spread * spread.T, 1e-9))
    np.fill_diagonal(tasks, 0)
    return np.where(tasks >= LEAST_SHARED_TASKS, correlation - 2 / np.sqrt(tasks + 1), 0)


def _only(given: Annotations, annotators: Indices) -> tuple[Annotations, Indices]:
    given = given.where(np.isin(given.annotator, annotators))
    return given, np.searchsorted(annotators, given.annotator)


def _co_occurrence(
    keys: Indices,
    column: Indices,
    size: int,
    left: Floats | None = None,
    right: Floats | None = None,
) -> Floats:
    """For each two columns, the sum of `left` times `right` over the keys that both have."""
    from scipy.sparse import csr_array

    found, row = distinct(keys, below=int(keys.max(initial=0)) + 1)
    one, other = (
        csr_array(
            (np.ones(len(row)) if values is None else values, (row, column)), (len(found), size)
        )
        for values in (left, right)
    )
    return np.asarray((one.T @ other).toarray())
