"""Sets each annotation against gold, or else against what the task's other annotations say."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import NO_CLASS, Annotations, Dataset, Floats, Indices, Mask, sums
from labelfuse_models.kinds.protocol import Estimates, QuestionKind

# A task's annotations are left out in so many groups. Up to this many, each is left out alone.
GROUPS = 6


@dataclass(frozen=True)
class Judged:
    """The annotations that gold or another annotation bears on. Nobody's own answer has a say."""

    given: Annotations
    on_gold: Mask
    matches: Floats
    """The credit against the gold or the others' label, from 0 to 1."""
    support: Floats
    """The chance that the answer is right."""
    likeliest: Indices
    """The likeliest class, where labels are classes."""

    def total(self, values: Floats | Mask) -> Floats:
        """Add up by annotator."""
        return sums(self.given.annotator, values, len(self.given.annotators))

    @cached_property
    def volume(self) -> Floats:
        return self.total(np.ones(len(self.given)))

    @cached_property
    def rows(self) -> list[Indices]:
        """Each annotator's places in `given`."""
        order = np.argsort(self.given.annotator, kind="stable")
        return np.split(order, np.cumsum(self.volume.astype(np.intp))[:-1])


class Judge:
    """Hears only the `trusted` annotators. Models repeat each other, so none judges another."""

    def __init__(self, kind: QuestionKind, dataset: Dataset, trusted: Mask) -> None:
        self._kind, self._dataset, self._trusted = kind, dataset, trusted
        given = dataset.annotations
        is_heard, by_machine = trusted[given.annotator], given.is_machine[given.annotator]
        heard, people = (
            sums(given.task, one, given.n_tasks)[given.task]
            for one in (is_heard, is_heard & ~by_machine)
        )
        others = np.where(by_machine, people, heard - is_heard)
        self._is_judged = (others > 0) | (dataset.gold[given.task] != NO_CLASS)
        self.given = given.where(self._is_judged)

    def judge(
        self,
        answer: Callable[[Annotations], Estimates],
        observe: Callable[[Indices, Estimates], None],
    ) -> Judged:
        """`observe` sees the estimates for some of `given` at a time, as all may not fit."""
        kind, size = self._kind, len(self.given)
        said = kind.as_values(kind.answers(self.given).value)
        matches, support, likeliest = np.zeros(size), np.zeros(size), np.zeros(size, np.intp)
        for at, estimates in self._left_out(answer):
            best = kind.best(estimates)[0]
            matches[at] = kind.likeness(said[at], best)
            support[at] = kind.expected_likeness(estimates, said[at])
            if kind.labels_are_classes:
                likeliest[at] = best
            observe(at, estimates)
        on_gold = self._dataset.gold[self.given.task] != NO_CLASS
        return Judged(self.given, on_gold, matches, np.where(on_gold, matches, support), likeliest)

    def _left_out(
        self, answer: Callable[[Annotations], Estimates]
    ) -> Iterator[tuple[Indices, Estimates]]:
        """Give places in `given`, sorted by annotator, with estimates that did not hear them."""
        kind, dataset = self._kind, self._dataset
        place, first_task, first_entry = np.cumsum(self._is_judged) - 1, 0, 0
        for part in dataset.annotations.chunks(max(len(kind.question.classes), 1)):
            group = (np.arange(len(part)) - part.starts[part.task]) % GROUPS
            group[dataset.annotations.is_machine[part.annotator]] = GROUPS
            is_judged = self._is_judged[first_entry : first_entry + len(part)]
            for number in np.unique(group[is_judged]).tolist():
                mine = np.flatnonzero(is_judged & (group == number))
                mine = mine[np.argsort(part.annotator[mine], kind="stable")]
                tasks, row = np.unique(part.task[mine], return_inverse=True)
                rest = part.where((group != number) & self._trusted[part.annotator]).take(tasks)
                asked = Dataset((), rest, dataset.gold[first_task + tasks])
                yield place[first_entry + mine], kind.with_gold(asked, answer(rest))[row]
            first_task, first_entry = first_task + part.n_tasks, first_entry + len(part)
