"""The arrays that every method reads."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, Any, Self, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labelfuse_models.core.caching import cached_property

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]
Mask = NDArray[np.bool_]
Table: TypeAlias = "Floats | csr_array"
"""Sparse only in the models of datasets that `shortlists.is_wide`."""

Lapses: TypeAlias = Mapping[str, Sequence[tuple[float, float]]]
"""By annotator, the moments from which and until which they guessed."""

NO_CLASS = -1
"""Stands for a missing second choice or missing gold."""

NO_ROW = -1
"""Stands for an annotation that came without probabilities."""

CHUNK_CELLS = 2**20
_FEW_CELLS = 2**11


class Picked(IntEnum):
    """How a task came to have gold. The numbers are stored."""

    UNSTATED = 0
    RANDOM = 1
    CHOSEN = 2


@dataclass(frozen=True)
class Assumptions:
    """The project settings that bear on what an annotation means."""

    machines: tuple[str, ...] = ()
    """Shell-style patterns of the annotators that are models."""
    default_confidence: float = 1.0
    lapses: Lapses = field(default_factory=dict)
    """Those that have been noticed as the answers came in."""
    trust: Mapping[str, float] = field(default_factory=dict)
    """The weight of each annotator who has done badly on the project's other questions."""

    def are_machines(self, annotators: Sequence[str]) -> Mask:
        """
        >>> Assumptions(machines=("llm:*",)).are_machines(["ann", "llm:large"]).tolist()
        [False, True]
        """
        found = np.zeros(len(annotators), dtype=np.bool_)
        for pattern in self.machines:
            found |= np.array([fnmatchcase(name, pattern) for name in annotators], dtype=np.bool_)
        return found


@dataclass(frozen=True)
class Distributions:
    """The probabilities that some annotations give beside their label."""

    row: Indices
    """For each annotation, its row in `table`, or NO_ROW."""
    table: Floats
    """(rows, classes)"""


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
    distributions: Distributions | None = None
    assumptions: Assumptions = Assumptions()
    suggested: Indices | None = None
    """The class that the annotator was shown beforehand, or NO_CLASS. None if nobody was."""
    moment: Floats | None = None
    """When it was given, in microseconds, or NaN. None if no annotation says."""
    texts: NDArray[np.object_] | None = None
    """For each task, its text or None. Only a kind whose labels point into them has any."""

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
        distributions: Distributions | None = None,
        assumptions: Assumptions | None = None,
        suggested: ArrayLike | None = None,
        moment: ArrayLike | None = None,
    ) -> Self:
        """Sort columns that index `classes` and `annotators`. No task repeats an annotator."""
        sorted_classes, class_rank = sort_names(classes)
        sorted_annotators, annotator_rank = sort_names(annotators)
        tasks = np.asarray(task, dtype=np.intp)
        people = annotator_rank[np.asarray(annotator, dtype=np.intp)]
        order = np.argsort(tasks * len(annotators) + people)  # the keys are distinct
        labels = class_rank[np.asarray(label, dtype=np.intp)[order]]
        seconds = np.full(len(order), NO_CLASS)
        if second_choice is not None and np.any(np.not_equal(second_choice, NO_CLASS)):
            seconds = reindex(np.asarray(second_choice, dtype=np.intp)[order], class_rank)
            seconds[seconds == labels] = NO_CLASS
        confidences = np.full(len(order), np.nan)
        if confidence is not None and not np.isnan(confidence).all():
            confidences = np.asarray(confidence, dtype=np.float64)[order]
        if distributions is not None:
            distributions = Distributions(
                distributions.row[order], distributions.table[:, np.argsort(class_rank)]
            )
        shown = moments = None
        if suggested is not None and np.any(np.not_equal(suggested, NO_CLASS)):
            shown = reindex(np.asarray(suggested, dtype=np.intp)[order], class_rank)
        if moment is not None and not np.isnan(moment).all():
            moments = np.asarray(moment, dtype=np.float64)[order]
        return cls(
            sorted_classes,
            sorted_annotators,
            n_tasks,
            tasks[order],
            people[order],
            labels,
            confidences,
            seconds,
            distributions,
            assumptions or Assumptions(),
            shown,
            moments,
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

    @cached_property
    def starts(self) -> Indices:
        """Where each task's entries begin."""
        return np.cumsum(self.per_task) - self.per_task

    @cached_property
    def is_machine(self) -> Mask:
        """Mark the models among `annotators`."""
        return self.assumptions.are_machines(self.annotators)

    @cached_property
    def people_per_task(self) -> Indices:
        """How many of each task's annotations are not a model's."""
        if not self.assumptions.machines:
            return self.per_task
        return np.bincount(self.task[~self.is_machine[self.annotator]], minlength=self.n_tasks)

    @property
    def answer(self) -> Indices:
        """Who said what, as the one number `annotator * classes + label`."""
        return self.annotator * self.n_classes + self.label

    def votes(self, weights: Floats | None = None) -> Floats:
        """Sum each task's votes by class: (tasks, classes)."""
        return tally(self.task, self.label, (self.n_tasks, self.n_classes), weights)

    def without_noticed_lapses(self) -> Self:
        """Drop the lapses that the service noticed, so that only a model's own count."""
        return replace(self, assumptions=replace(self.assumptions, lapses={}))

    def where(self, keep: Mask | Indices) -> Self:
        """Keep only these entries. Every task keeps its index."""
        stated = self.distributions
        return replace(
            self,
            task=self.task[keep],
            annotator=self.annotator[keep],
            label=self.label[keep],
            confidence=self.confidence[keep],
            second_choice=self.second_choice[keep],
            distributions=stated and replace(stated, row=stated.row[keep]),
            suggested=None if self.suggested is None else self.suggested[keep],
            moment=None if self.moment is None else self.moment[keep],
        )

    def with_classes(self, classes: Sequence[str], new_index: Indices) -> Self:
        """Move each class to its `new_index`. No label may go to NO_CLASS."""
        stated = self.distributions
        if stated is not None:
            table = stated.table @ (new_index[:, None] == np.arange(len(classes)))
            stated = replace(stated, table=table / np.maximum(table.sum(axis=1)[:, None], 1e-300))
        return replace(
            self,
            classes=tuple(classes),
            label=new_index[self.label],
            second_choice=reindex(self.second_choice, new_index),
            distributions=stated,
            suggested=None if self.suggested is None else reindex(self.suggested, new_index),
        )

    def people_and_machines(self) -> tuple[Self, Self]:
        if not self.assumptions.machines:
            return self, self.where(np.empty(0, dtype=np.intp))
        by_machine = self.is_machine[self.annotator]
        return self.where(~by_machine), self.where(by_machine)

    def take(self, tasks: Indices) -> Self:
        """These tasks alone, numbered from 0 in the order given. A task may be taken twice."""
        lengths = self.per_task[tasks]
        kept = self.where(spans(self.starts[tasks], lengths))
        task, texts = np.repeat(np.arange(len(tasks)), lengths), self.texts
        return replace(
            kept, task=task, n_tasks=len(tasks), texts=texts if texts is None else texts[tasks]
        )

    def of_tasks(self, keep: Mask) -> Self:
        return self.take(np.flatnonzero(keep))

    def chunks(self, width: int = 0) -> Iterator[Self]:
        """Consecutive runs of tasks, each small enough to answer in a few hundred megabytes.

        `width` is the size of an estimate, where that is not the number of classes.
        """
        width = width or self.n_classes
        if (len(self) + 2 * self.n_tasks) * width <= CHUNK_CELLS:
            yield self
            return
        cells = np.cumsum((self.per_task + 2) * width)
        breaks = np.flatnonzero(np.diff(cells // CHUNK_CELLS)) + 1
        for tasks in np.split(np.arange(self.n_tasks), breaks):
            yield self.take(tasks)

    def random_arrival(self, random: np.random.Generator) -> Indices:
        """Each annotation's place, from 0, in a shuffle of its task's annotations."""
        place = np.empty(len(self), dtype=np.intp)
        shuffled = np.lexsort((random.random(len(self)), self.task))
        place[shuffled] = np.arange(len(self)) - self.starts[self.task]
        return place

    def summed(self, rows_of: Callable[[Indices], Floats], weight: Floats) -> Floats:
        """Add up, for each task, the weighted rows that a function gives for its answers."""
        if len(self) * self.n_classes <= _FEW_CELLS:  # building a sparse table would take longer
            return sum_rows(self.task, rows_of(self.answer) * weight[:, None], self.n_tasks)
        answers, gave = self.incidence()
        gave.data = weight
        return np.asarray(gave @ rows_of(answers))

    def incidence(self) -> tuple[Indices, "csr_array"]:
        """The answers that occur, and the 0/1 matrix of which task has which."""
        from scipy.sparse import csr_array  # here, so that the GPU check needs no SciPy

        answers, answer = distinct(self.answer, below=len(self.annotators) * self.n_classes)
        narrow = np.int32 if len(self) < 2**31 else np.intp
        layout = (answer.astype(narrow), np.append(self.starts, len(self)).astype(narrow))
        return answers, csr_array((np.ones(len(self)), *layout), shape=(self.n_tasks, len(answers)))


@dataclass(frozen=True)
class Dataset:
    """Some tasks with their annotations and gold, which is all that a method may learn from."""

    tasks: Sequence[str]
    annotations: Annotations
    gold: Indices
    """Each task's true class as an index into `annotations.classes`, or NO_CLASS."""
    picked: Indices | None = None
    """Each task's `Picked`, or None if no gold says."""

    @classmethod
    def build(
        cls,
        *,
        classes: Sequence[str],
        tasks: Sequence[str],
        gold: Mapping[int, int],
        task: ArrayLike,
        picked: Mapping[int, int] | None = None,
        **columns: Any,
    ) -> Self:
        """Sort the tasks by name, and build their `Annotations`. `gold` maps task to class."""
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
        picks = None
        if picked:
            picks = np.full(len(tasks), Picked.UNSTATED.value)
            picks[task_rank[list(picked)]] = list(picked.values())
        return cls(sorted_tasks, annotations, truth, picks)

    @cached_property
    def has_gold(self) -> Mask:
        """The tasks that can teach or test a model: those with both gold and annotations."""
        return np.asarray((self.gold != NO_CLASS) & (self.annotations.per_task > 0))

    @cached_property
    def informative(self) -> Mask:
        """The tasks that say something of their annotators. A lone vote only confirms itself."""
        return (self.annotations.per_task > 1) | self.has_gold

    @property
    def picks(self) -> Indices:
        """Each task's `Picked`, also where no gold says."""
        if self.picked is None:
            return np.full(len(self.gold), Picked.UNSTATED.value)
        return self.picked

    def gold_order(self, seed: int) -> Indices:
        """The tasks of `has_gold`, in a seeded order that depends on content and not on names."""
        tasks, random = np.flatnonzero(self.has_gold), np.random.default_rng(seed)
        answers, gave = self.annotations.take(tasks).incidence()
        by_content = np.lexsort((self.gold[tasks], gave @ random.random(len(answers))))
        return np.asarray(tasks[random.permutation(by_content)])

    def take(self, tasks: Indices) -> Self:
        """These tasks alone, numbered from 0 in the order given."""
        names, given = [self.tasks[one] for one in tasks.tolist()], self.annotations.take(tasks)
        picked = None if self.picked is None else self.picked[tasks]
        return type(self)(names, given, self.gold[tasks], picked)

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
    return tuple([names[index] for index in order]), rank


def sorted_order(
    tasks: Sequence[str], annotators: Sequence[str], task: ArrayLike, annotator: ArrayLike
) -> Indices:
    """The order into which `Dataset.build` puts these entries, for what goes along with them."""
    columns = ((annotators, annotator), (tasks, task))
    return np.lexsort([sort_names(names)[1][np.asarray(one, np.intp)] for names, one in columns])


def distinct(numbers: Indices, *, below: int) -> tuple[Indices, Indices]:
    """`np.unique` with its inverse, without a sort where there are many numbers in a small range.

    >>> distinct(np.array([3, 1, 3, 3]), below=4)
    (array([1, 3]), array([1, 0, 1, 1]))
    """
    if below > 4 * len(numbers):
        return np.unique(numbers, return_inverse=True)
    occurs = np.zeros(below, dtype=np.bool_)
    occurs[numbers] = True
    return np.flatnonzero(occurs), (np.cumsum(occurs) - 1)[numbers]


def positions(names: Iterable[str]) -> dict[str, int]:
    return {name: index for index, name in enumerate(names)}


def look_up(names: Sequence[str], known: Mapping[str, int], *, missing: int) -> Indices:
    return np.fromiter((known.get(name, missing) for name in names), np.intp, len(names))


def places_in(known: Iterable[str], names: Sequence[str]) -> Indices:
    """Give each name's place among the known ones, or -1.

    >>> places_in("abc", "cz").tolist()
    [2, -1]
    """
    return look_up(names, positions(known), missing=-1)


def reindex(classes: Indices, new_index: Indices) -> Indices:
    """Map class indices through `new_index`, leaving NO_CLASS as it is."""
    return np.append(new_index, NO_CLASS)[classes]


def spans(starts: Indices, lengths: Indices) -> Indices:
    """Several ranges, end to end.

    >>> spans(np.array([5, 0]), np.array([2, 3])).tolist()
    [5, 6, 0, 1, 2]
    """
    shifts = np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)
    return np.asarray(shifts + np.arange(len(shifts)))


def dense(table: Table) -> Floats:
    return table if isinstance(table, np.ndarray) else np.asarray(table.toarray())


def rows_at(keys: Indices, table: Table, wanted: Indices) -> Floats:
    """Look rows up by their sorted keys. A key that is absent gives zeros."""
    if not len(keys):
        return np.zeros((len(wanted), table.shape[1]))
    found = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.asarray(dense(table[found]) * (keys[found] == wanted)[:, None])


def tally(
    rows: Indices, columns: Indices, shape: tuple[int, int], weights: ArrayLike | None = None
) -> Floats:
    """Add up weights (1 each by default) in a table."""
    cells = np.bincount(rows * shape[1] + columns, weights, shape[0] * shape[1])
    return cells.reshape(shape).astype(np.float64, copy=False)


def sums(groups: Indices, values: ArrayLike | None = None, n_groups: int = 0) -> Floats:
    """Add up values (1 each by default) by their group."""
    return np.asarray(np.bincount(groups, values, n_groups), dtype=np.float64)


def sum_rows(groups: Indices, values: Table, n_groups: int) -> Floats:
    """Add up the rows of `values` by their group. `groups` must be sorted."""
    if not isinstance(values, np.ndarray):
        cells = values.tocoo()
        return tally(groups[cells.row], cells.col, (n_groups, values.shape[1]), cells.data)
    sums = np.zeros((n_groups, values.shape[1]))
    if len(groups):
        is_first = np.ones(len(groups), dtype=np.bool_)
        np.not_equal(groups[1:], groups[:-1], out=is_first[1:])
        starts = is_first.nonzero()[0]
        sums[groups[starts]] = np.add.reduceat(values, starts)
    return sums
