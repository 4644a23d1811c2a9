"""Some tasks' candidates, with what each answer says about each of them."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import Floats, Indices, Mask, sums
from labelfuse_models.kinds.structured.estimate import Parts
from labelfuse_models.kinds.structured.rivals import Rivals

SAME = 0
"""The shape of a mark that lies just where the candidate does. A kind numbers its other shapes."""
MOST_ANSWERS, MOST_MARKS, LEAST_ANSWERS = 30, 6_000, 3
"""A task is worked out from so many answers, so that none can hold up the others for long."""


class Proposal(NamedTuple):
    """One task's candidates. A *mark* is a part of an answer, numbered through all answers.

    Both lists are flat, with three numbers for each entry, since tuples take twice the time.
    """

    candidates: list[int]
    """The start, end and class of each, sorted by start. Those that overlap are rivals."""
    votes: list[int]
    """For each, a candidate, a mark that could be meant for it, and its shape. An answer has at
    most one for each candidate, and is silent on the rest. They are sorted by candidate."""


Proposing = Callable[[Sequence[Parts]], Proposal]


@dataclass(frozen=True)
class Ballot:
    answers: Answers
    marks: list[Any]
    mark_answer: Indices
    mark_class: Indices
    task: Indices
    """This and the next two go by candidate."""
    class_: Indices
    rivals: Rivals
    candidate: Indices
    """This and the next two go by vote."""
    mark: Indices
    shape: Indices

    @classmethod
    def of(cls, answers: Answers, propose: Proposing) -> "Ballot":
        values, edges = answers.value.tolist(), [0, *np.cumsum(answers.per_task).tolist()]
        proposals = [propose(values[start:end]) for start, end in pairwise(edges)]
        marks = list(chain.from_iterable(values))
        mark_answer = np.repeat(np.arange(len(values)), [len(one) for one in values])
        task, (start, end, class_) = _columns([one.candidates for one in proposals])
        on, (candidate, mark, shape) = _columns([one.votes for one in proposals])
        return cls(
            answers,
            marks,
            mark_answer,
            np.fromiter(map(attrgetter("column"), marks), np.intp, len(marks)),
            task,
            class_,
            Rivals.of(task, start, end),
            candidate + task.searchsorted(on),
            mark + answers.task[mark_answer].searchsorted(on),
            shape,
        )

    def __len__(self) -> int:
        return len(self.task)

    @cached_property
    def answer(self) -> Indices:
        """Each vote's."""
        return self.mark_answer[self.mark]

    @cached_property
    def is_for(self) -> Mask:
        """Mark the votes that give the very candidate."""
        is_alike = self.mark_class[self.mark] == self.class_[self.candidate]
        return np.asarray(is_alike & (self.shape == SAME))

    @cached_property
    def heard(self) -> Floats:
        """The weight of each task's answers."""
        return sums(self.answers.task, self.answers.weights, self.answers.n_tasks)

    @cached_property
    def support(self) -> Floats:
        """The weight of the answers that give each candidate."""
        return sums(self.candidate, self.answers.weights[self.answer] * self.is_for, len(self))

    def backers(self, candidates: Indices) -> Iterable[list[int]]:
        """For each of these, the marks that give it."""
        owner, marks = self.candidate[self.is_for], self.mark[self.is_for].tolist()
        edges = (owner.searchsorted(candidates + step).tolist() for step in (0, 1))
        return (marks[start:end] for start, end in zip(*edges, strict=True))


Learned = Mapping[str, Any]
"""The arrays that only one kind's model has. There are none before training."""


class Hearing(NamedTuple):
    """A ballot, with what the model knows of those who cast it."""

    ballot: Ballot
    who: Indices
    """Each answer's row in arrays that go by annotator, which is -1 for a stranger."""
    merit: Floats
    """Each answer's."""
    learned: Learned


def within_limits(answers: Answers, merit: Floats) -> Answers:
    """Of a task with too many answers or marks, keep the answers with the most `merit`."""
    sizes = np.array([len(one) for one in answers.value.tolist()], np.intp)
    if answers.per_task.max(initial=0) <= MOST_ANSWERS and sizes.sum() <= MOST_MARKS:
        return answers
    order, first = np.lexsort((-merit, answers.task)), answers.task.searchsorted(answers.task)
    place, so_far = np.arange(len(order)) - first, np.cumsum(sizes[order])
    so_far -= (so_far - sizes[order])[first]
    fits = (place < LEAST_ANSWERS) | ((place < MOST_ANSWERS) & (so_far <= MOST_MARKS))
    return answers.where(np.sort(order[fits]))


def _columns(by_task: Sequence[list[int]]) -> tuple[Indices, Indices]:
    """Give each entry's task, and its three numbers as columns."""
    task = np.repeat(np.arange(len(by_task)), [len(one) // 3 for one in by_task])
    return task, np.fromiter(chain.from_iterable(by_task), np.intp, 3 * len(task)).reshape(-1, 3).T
