"""What the models, the people and random gold each say of a task, as numbers to be averaged."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from hashlib import blake2b
from typing import Literal, Self

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.answers import Values
from labelfuse_models.core.data import (
    NO_ROW,
    Annotations,
    Dataset,
    Floats,
    Indices,
    Mask,
    sum_rows,
)
from labelfuse_models.errors import ModelError
from labelfuse_models.kinds.protocol import QuestionKind

Verdict = Callable[[Annotations], Floats]
"""Turns people's answers into (tasks, columns)."""

_FIRST_ITEMS_SCORE = np.array([[1.0], [0.0], [0.5]])
"""By a comparison's outcome. A tie is half a win."""


class NoSummary(ModelError):
    pass


@dataclass(frozen=True)
class Measure:
    """What a kind of question is summarised by."""

    field: Literal["mean", "shares", "win_rates"]
    columns: Sequence[str]
    lowest: float = 0
    highest: float = 1

    @classmethod
    def of(cls, kind: QuestionKind) -> Self:
        if kind.has_sides:
            return cls("win_rates", ["win rate"])
        if not (names := kind.rate_names()):
            raise NoSummary(
                f"a question of the kind {kind.name!r} has no summary; classes, tags, ratings and "
                "comparisons have one"
            )
        if kind.has_scale:
            return cls("mean", names, *(kind.question.scale or (0, 1)))
        return cls("shares", names)

    @property
    def is_share(self) -> bool:
        return self.field != "mean"

    @property
    def slip(self) -> float:
        """The size of one error: a wrong class, or one step on a scale of five."""
        return 1 if self.is_share else (self.highest - self.lowest) / 4


@dataclass(frozen=True)
class Observations:
    """An entry for each task. The opinions are (tasks, columns), and 0 where absent."""

    task: Indices
    """A hash of its name, and so a lot that has nothing to do with its answers."""
    prompt: Indices
    """A hash too. A task with no prompt has its own."""
    models: Floats
    people: Floats
    first_person: Floats
    """The vote of the earliest answers, which are all of them where no time is known."""
    gold: Floats
    has_models: Mask
    n_people: Indices
    has_gold: Mask
    doubt: Floats
    """How far the models are from one sure answer."""
    weight: Floats
    """How many tasks it stands for."""

    def __len__(self) -> int:
        return len(self.task)

    @property
    def has_people(self) -> Mask:
        return self.n_people > 0

    def take(self, rows: Indices | Mask) -> Self:
        return type(self)(*(getattr(self, one.name)[rows] for one in fields(self)))

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        columns = ([getattr(part, one.name) for part in parts] for one in fields(cls))
        return cls(*map(np.concatenate, columns))

    def of_the_other_side(self) -> Self:
        return replace(
            self,
            models=self.has_models[:, None] - self.models,
            people=self.has_people[:, None] - self.people,
            first_person=self.has_people[:, None] - self.first_person,
            gold=self.has_gold[:, None] - self.gold,
        )


def observe(
    kind: QuestionKind, dataset: Dataset, prompts: Sequence[str | None], verdict: Verdict
) -> Observations:
    people, machines = dataset.annotations.people_and_machines()
    said = _answers(kind, machines)
    models = _mean(said, machines)
    squares = _mean(said**2, machines) if kind.has_scale else models
    truths, gold = kind.truths(selection.with_random_gold(dataset)), np.zeros_like(models)
    gold[truths.task] = _as_numbers(kind, truths.value)
    task = _hashes(dataset.tasks, b"task")
    prompt = task.copy()
    if named := {at: one for at, one in enumerate(prompts) if one is not None}:
        prompt[list(named)] = _hashes(list(named.values()), b"prompt")
    by_all, by_first = (
        verdict(one) * (one.per_task > 0)[:, None] for one in (people, _earliest(people))
    )
    return Observations(
        task,
        prompt,
        models,
        by_all,
        by_first,
        gold,
        machines.per_task > 0,
        people.per_task,
        np.isin(np.arange(len(task)), truths.task),
        (squares - models**2).sum(axis=1).round(9),
        np.ones(len(task)),
    )


def _hashes(names: Sequence[str], of: bytes) -> Indices:
    digests = (blake2b(one.encode(), digest_size=8, person=of).digest() for one in names)
    return np.frombuffer(b"".join(digests), "<i8").astype(np.intp)


def _as_numbers(kind: QuestionKind, values: Values) -> Floats:
    if kind.has_sides:
        return np.asarray(_FIRST_ITEMS_SCORE[values])
    if kind.labels_are_classes:
        values = values[:, None] == np.arange(len(kind.rate_names()))
    return values.reshape(len(values), len(kind.rate_names())).astype(np.float64)


def _answers(kind: QuestionKind, given: Annotations, *, stated: bool = True) -> Floats:
    """Give a row for each answer, which holds the probabilities that came with it, if any."""
    rows = _as_numbers(kind, kind.as_values(kind.values(given)[given.label]))
    if stated and (distributions := given.distributions):
        has_them = distributions.row != NO_ROW
        rows[has_them] = distributions.table[distributions.row[has_them]]
    return rows


def _mean(rows: Floats, given: Annotations) -> Floats:
    return sum_rows(given.task, rows, given.n_tasks) / np.maximum(given.per_task, 1)[:, None]


def _earliest(given: Annotations) -> Annotations:
    if given.moment is None:
        return given
    first = np.full(given.n_tasks, np.inf)
    np.fmin.at(first, given.task, given.moment)
    return given.where(~(given.moment > first[given.task]))


def plain_verdict(kind: QuestionKind, people: Annotations) -> Floats:
    """Take the vote, since people's slips would draw a mean of their answers toward even shares."""
    mean = _mean(_answers(kind, people, stated=False), people)
    if kind.has_scale:
        return mean
    if not kind.labels_are_classes:
        return np.asarray((1 + np.sign(mean - 0.5)) / 2)
    leads = (mean == mean.max(axis=1, keepdims=True)) & (mean > 0)
    return np.asarray(leads / np.maximum(leads.sum(axis=1, keepdims=True), 1))
