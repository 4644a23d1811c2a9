"""The arrays that every method reads."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]

NO_CLASS = -1
"""Stands for a missing second choice or missing gold."""


@dataclass(frozen=True)
class Annotations:
    """The current annotations of some tasks, one array entry per annotation.

    Entries are sorted by task and then annotator, and `classes` and `annotators` are sorted by
    name. That one canonical order is why arrival order cannot change a result. Use `build`,
    which does the sorting. A task may have no annotations.
    """

    classes: tuple[str, ...]
    annotators: tuple[str, ...]
    n_tasks: int
    task: Indices
    annotator: Indices
    label: Indices
    confidence: Floats
    """In [0, 1], or NaN where none was stated."""
    second_choice: Indices
    """Another class than the label, or NO_CLASS."""

    @classmethod
    def build(
        cls,
        *,
        classes: Sequence[str],
        annotators: Sequence[str],
        n_tasks: int,
        task: ArrayLike,
        annotator: ArrayLike,
        label: ArrayLike,
        confidence: ArrayLike | None = None,
        second_choice: ArrayLike | None = None,
    ) -> Self:
        """Sort columns that index `classes` and `annotators`. No task repeats an annotator."""
        sorted_classes, class_rank = sort_names(classes)
        sorted_annotators, annotator_rank = sort_names(annotators)
        tasks = np.asarray(task, dtype=np.intp)
        people = annotator_rank[np.asarray(annotator, dtype=np.intp)]
        order = np.argsort(tasks * len(annotators) + people, kind="stable")
        labels = class_rank[np.asarray(label, dtype=np.intp)[order]]
        seconds = np.full(len(order), NO_CLASS)
        if second_choice is not None:
            seconds = reindex(np.asarray(second_choice, dtype=np.intp)[order], class_rank)
            seconds[seconds == labels] = NO_CLASS
        confidences = np.full(len(order), np.nan)
        if confidence is not None:
            confidences = np.asarray(confidence, dtype=np.float64)[order]
        return cls(
            sorted_classes,
            sorted_annotators,
            n_tasks,
            tasks[order],
            people[order],
            labels,
            confidences,
            seconds,
        )

    def __len__(self) -> int:
        return len(self.task)

    @property
    def n_classes(self) -> int:
        return len(self.classes)

    @cached_property
    def per_task(self) -> Indices:
        """How many annotations each task has."""
        return np.bincount(self.task, minlength=self.n_tasks)

    def votes(self, weights: Floats | None = None) -> Floats:
        """Sum each task's votes by class: (tasks, classes)."""
        return tally(self.task, self.label, (self.n_tasks, self.n_classes), weights)

    def where(self, keep: Mask) -> Self:
        """Drop the annotations that are not marked. Every task keeps its index."""
        return replace(
            self,
            task=self.task[keep],
            annotator=self.annotator[keep],
            label=self.label[keep],
            confidence=self.confidence[keep],
            second_choice=self.second_choice[keep],
        )

    def of_tasks(self, keep: Mask) -> Self:
        """Keep the marked tasks alone, numbered from 0 in their present order."""
        kept = self.where(keep[self.task])
        return replace(kept, task=(np.cumsum(keep) - 1)[kept.task], n_tasks=int(keep.sum()))


@dataclass(frozen=True)
class History:
    """Everything a method may learn from."""

    tasks: Sequence[str]
    annotations: Annotations
    gold: Indices
    """Each task's true class as an index into `annotations.classes`, or NO_CLASS."""

    @classmethod
    def build(
        cls,
        *,
        classes: Sequence[str],
        tasks: Sequence[str],
        gold: Mapping[int, int],
        task: ArrayLike,
        **columns: Any,
    ) -> Self:
        """As `Annotations.build`, sorting the tasks by name too. `gold` maps task to class."""
        sorted_tasks, task_rank = sort_names(tasks)
        annotations = Annotations.build(
            classes=classes,
            n_tasks=len(tasks),
            task=task_rank[np.asarray(task, dtype=np.intp)],
            **columns,
        )
        truth = np.full(len(tasks), NO_CLASS)
        if gold:
            truth[task_rank[list(gold)]] = sort_names(classes)[1][list(gold.values())]
        return cls(sorted_tasks, annotations, truth)

    @cached_property
    def has_gold(self) -> Mask:
        """The tasks that can teach or test a model: those with both gold and annotations."""
        return np.asarray((self.gold != NO_CLASS) & (self.annotations.per_task > 0))

    def hiding_gold(self, hidden: Mask) -> Self:
        return replace(self, gold=np.where(hidden, NO_CLASS, self.gold))


def sort_names(names: Sequence[str]) -> tuple[tuple[str, ...], Indices]:
    """Return the names in code point order, and where each of them went.

    >>> sort_names(["dog", "cat", "eel"])
    (('cat', 'dog', 'eel'), array([1, 0, 2]))
    """
    order = sorted(range(len(names)), key=names.__getitem__)
    rank = np.empty(len(names), dtype=np.intp)
    rank[order] = np.arange(len(names))
    return tuple(names[index] for index in order), rank


def positions(names: Iterable[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}


def look_up(names: Sequence[str], known: Mapping[str, int], *, missing: int) -> Indices:
    return np.fromiter((known.get(name, missing) for name in names), np.intp, len(names))


def reindex(classes: Indices, new_index: Indices) -> Indices:
    """Map class indices through `new_index`, leaving NO_CLASS as it is."""
    return np.append(new_index, NO_CLASS)[classes]


def tally(
    rows: Indices, columns: Indices, shape: tuple[int, int], weights: ArrayLike | None = None
) -> Floats:
    """Add up weights (1 each by default) in a table."""
    cells = np.bincount(rows * shape[1] + columns, weights, shape[0] * shape[1])
    return cells.reshape(shape).astype(np.float64, copy=False)


def sum_rows(groups: Indices, values: Floats, n_groups: int) -> Floats:
    """Add up the rows of `values` by their group. `groups` must be sorted."""
    sums = np.zeros((n_groups, values.shape[1]))
    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    if len(starts):
        sums[groups[starts]] = np.add.reduceat(values, starts)
    return sums
