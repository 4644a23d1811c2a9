"""Annotator statistics as counts. They add over tasks, so a change is an undo and an add."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from numpy.typing import NDArray

from labelfuse_models.core import selection
from labelfuse_models.core.data import (
    NO_CLASS,
    Annotations,
    Dataset,
    Floats,
    Indices,
    distinct,
    look_up,
    positions,
    tally,
)

Counts = NDArray[np.int64]

_FEW_PAIRS = 50_000

FIELDS = (
    "given",
    "on_gold",
    "right_on_gold",
    "backed",
    "alone",
    "given_by_others",
    "pairs",
    "agreeing_pairs",
)


@dataclass(frozen=True)
class AnnotatorCounts:
    """Counts by annotator and class. A task is shared when it has two or more annotations.

    | field | for annotator a and class l, the number of |
    |---|---|
    | given | tasks where a gave l |
    | on_gold, right_on_gold | those that have gold, and those whose gold is l |
    | backed, alone | shared tasks where a gave l, and another did, or no other did |
    | given_by_others | a's tasks where another gave l |
    | pairs, agreeing_pairs | other annotations on the tasks where a gave l, and those saying l |
    """

    table: Counts
    """(annotators, classes, FIELDS)"""
    elsewhere: Floats | None = None
    """From a pool, each one's lead in skill over the crowd, and how many answers that is worth."""

    def __getitem__(self, field: str) -> Counts:
        return self.table[:, :, FIELDS.index(field)]


CountsSource = Callable[[Sequence[str]], AnnotatorCounts]
"""Gives the present counts of the named annotators, with classes in sorted order."""


def count(annotations: Annotations, gold: Indices) -> AnnotatorCounts:
    """Count from scratch, for each of `annotations.annotators`."""
    shape = (len(annotations.annotators), annotations.n_classes)
    columns = (annotations.task, annotations.annotator, annotations.label)
    return AnnotatorCounts(of_entries(*columns, gold, shape))


def of_entries(
    task: Indices, annotator: Indices, label: Indices, gold: Indices, shape: tuple[int, int]
) -> Counts:
    """Give a table of `shape` and FIELDS. An annotator of -1 votes, and is not counted."""
    n_tasks, n_classes = len(gold), shape[1]
    chosen, place = distinct(task * n_classes + label, below=n_tasks * n_classes)
    agreeing, others = np.bincount(place)[place] - 1, np.bincount(task)[task] - 1
    if annotator.min(initial=0) < 0:
        columns = (task, annotator, label, agreeing, others)
        task, annotator, label, agreeing, others = (one[annotator >= 0] for one in columns)
    answer, truth, is_alone = annotator * n_classes + label, gold[task], agreeing == 0
    weights = {
        "given": None,
        "on_gold": truth != NO_CLASS,
        "right_on_gold": truth == label,
        "backed": ~is_alone,
        "alone": is_alone & (others > 0),
        "given_by_others": -1 * is_alone,
        "pairs": others,
        "agreeing_pairs": agreeing,
    }
    table = np.empty((shape[0] * n_classes, len(FIELDS)), np.int64)
    for column, field in enumerate(FIELDS):
        table[:, column] = np.bincount(answer, weights[field], len(table))
    heard = _given_by_anyone(task, annotator, chosen, n_tasks, shape)
    table[:, FIELDS.index("given_by_others")] += heard.ravel()
    return table.reshape(*shape, len(FIELDS))


def _given_by_anyone(
    task: Indices, annotator: Indices, chosen: Indices, n_tasks: int, shape: tuple[int, int]
) -> Counts:
    """On how many of each annotator's tasks each class was given."""
    if len(task) * len(chosen) <= _FEW_PAIRS:  # building sparse tables would take longer
        entry, choice = np.nonzero(task[:, None] == chosen // shape[1])
        return tally(annotator[entry], chosen[choice] % shape[1], shape).astype(np.int64)
    from scipy.sparse import csr_array

    took_part = csr_array((np.ones_like(task), (annotator, task)), shape=(shape[0], n_tasks))
    given = csr_array((np.ones_like(chosen), np.divmod(chosen, shape[1])), (n_tasks, shape[1]))
    return np.asarray((took_part @ given).toarray(), np.int64)


def counts_in(dataset: Dataset) -> CountsSource:
    """Answer from a dataset in memory, which is counted when first asked.

    Chosen gold is not counted, since on it anyone can look bad or perfect.
    """
    rows = positions(dataset.annotations.annotators)

    @cache
    def table_with_empty_row() -> Counts:
        gold = selection.without_chosen_gold(dataset).gold
        return np.pad(count(dataset.annotations, gold).table, [(0, 1), (0, 0), (0, 0)])

    return lambda names: AnnotatorCounts(
        table_with_empty_row()[look_up(names, rows, missing=len(rows))]
    )
