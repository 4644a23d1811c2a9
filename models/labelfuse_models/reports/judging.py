"""Sets each annotation against gold, or else against what the task's other annotations say."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import (
    NO_CLASS,
    Annotations,
    Dataset,
    Floats,
    Indices,
    Mask,
    sum_rows,
)
from labelfuse_models.core.model import Predictor
from labelfuse_models.core.probability import normalise, set_to_gold

# A task's annotations are left out in so many groups. Up to this many, each is left out alone.
GROUPS = 6


@dataclass(frozen=True)
class Judged:
    """The annotations that gold or another annotation bears on. Nobody's own answer has a say."""

    given: Annotations
    entries: Indices
    """Their places among all of the dataset's annotations."""
    on_gold: Mask
    likeliest: Indices
    support: Floats
    """The probability of the label that was given."""
    by_chance: Floats
    """The mean of `support`, had the annotator drawn from their own labels at random."""
    chance_variance: Floats
    truth_sums: Floats
    """(annotators, classes): the classes' probabilities, summed over each one's tasks."""
    truth_squares: Floats

    @classmethod
    def of(
        cls, dataset: Dataset, predictor: Predictor, counts: CountsSource, trusted: Mask
    ) -> Self:
        """Only the annotators marked as `trusted` are heard on others' answers.

        Models repeat each other, so none has a say on another.
        """
        everything = dataset.annotations
        is_heard, by_machine = (
            trusted[everything.annotator],
            everything.is_machine[everything.annotator],
        )
        heard, people = (
            np.bincount(everything.task, one, everything.n_tasks)[everything.task]
            for one in (is_heard, is_heard & ~by_machine)
        )
        others = np.where(by_machine, people, heard - is_heard)
        entries = np.flatnonzero((others > 0) | (dataset.gold[everything.task] != NO_CLASS))
        given = everything.where(entries)
        habits = normalise(label_counts(given))
        likeliest, numbers = np.zeros(len(given), dtype=np.intp), np.zeros((3, len(given)))
        sums = np.zeros((2, *habits.shape))
        first_task = first_entry = 0
        for part in everything.chunks():
            group = (np.arange(len(part)) - part.starts[part.task]) % GROUPS
            group[everything.is_machine[part.annotator]] = GROUPS
            place = np.searchsorted(entries, first_entry + np.arange(len(part)))
            is_judged = np.append(entries, -1)[place] == first_entry + np.arange(len(part))
            for number in np.unique(group[is_judged]).tolist():
                mine = np.flatnonzero(is_judged & (group == number))
                mine = mine[np.argsort(part.annotator[mine], kind="stable")]
                tasks, row = np.unique(part.task[mine], return_inverse=True)
                rest = part.where((group != number) & trusted[part.annotator]).take(tasks)
                truth = set_to_gold(predictor(rest, counts), dataset.gold[first_task + tasks])[row]
                habit, at = habits[part.annotator[mine]], place[mine]
                likeliest[at] = truth.argmax(axis=1)
                numbers[0, at] = truth[np.arange(len(mine)), part.label[mine]]
                numbers[1, at] = chance = (habit * truth).sum(axis=1)
                numbers[2, at] = (habit * truth**2).sum(axis=1) - chance**2
                for power, total in enumerate(sums, start=1):
                    total += sum_rows(part.annotator[mine], truth**power, len(habits))
            first_task, first_entry = first_task + part.n_tasks, first_entry + len(part)
        return cls(given, entries, dataset.gold[given.task] != NO_CLASS, likeliest, *numbers, *sums)

    def total(self, values: Floats | Mask) -> Floats:
        """For each annotator."""
        return np.bincount(self.given.annotator, values, len(self.given.annotators)).astype(float)

    @cached_property
    def matches(self) -> Mask:
        return np.asarray(self.given.label == self.likeliest)

    @cached_property
    def volume(self) -> Floats:
        return self.total(np.ones(len(self.given)))

    @cached_property
    def rows(self) -> list[Indices]:
        """Each annotator's."""
        order = np.argsort(self.given.annotator, kind="stable")
        return np.split(order, np.cumsum(self.volume.astype(np.intp))[:-1])


def label_counts(given: Annotations, weights: Floats | None = None) -> Floats:
    """(annotators, classes)"""
    shape = (len(given.annotators), given.n_classes)
    return np.bincount(given.answer, weights, shape[0] * shape[1]).reshape(shape).astype(float)
