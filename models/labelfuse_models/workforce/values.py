"""The workforce behind ratings, tags and comparisons, whose answers are values."""

from collections.abc import Callable
from dataclasses import replace
from glob import escape
from itertools import compress
from typing import NamedTuple

import numpy as np

from labelfuse_models.core.answers import Answers, Truths, Values
from labelfuse_models.core.data import NO_CLASS, Annotations, Assumptions, Dataset, Indices
from labelfuse_models.errors import TooLittleData
from labelfuse_models.workforce.weights import Workforce


class Coarsening(NamedTuple):
    """Sorts a project's values into a few classes, which is enough to see who agrees."""

    n_classes: int
    class_of: Callable[[Values], Indices]


def as_classes(answers: Answers, gold: Truths, coarsening: Coarsening) -> Dataset:
    n_classes, class_of = coarsening
    given = _annotations(answers, n_classes, class_of(answers.value))
    if answers.suggested is not None:
        is_shown, value = answers.suggested
        given = replace(given, suggested=np.where(is_shown, class_of(value), NO_CLASS))
    truth, picked = np.full(answers.n_tasks, NO_CLASS), np.zeros(answers.n_tasks, dtype=np.intp)
    truth[gold.task], picked[gold.task] = class_of(gold.value), gold.picked
    return Dataset((), given, truth, picked)


def weighed(answers: Answers, workforce: Workforce, alike: Indices | None = None) -> Answers:
    """Copies have equal `alike`. Without it they may differ, as copies of a rating do."""
    has_more = (
        answers.lapses or answers.trust or answers.suggested is not None or answers.is_machine.any()
    )
    if not (has_more or workforce.has_findings):
        return answers
    given = _annotations(answers, 1, np.zeros(len(answers), dtype=np.intp))
    if answers.suggested is not None:
        is_shown, value = answers.suggested
        accepts = is_shown & (value == answers.value).reshape(len(answers), -1).all(axis=1)
        given = replace(given, suggested=np.where(accepts, 0, NO_CLASS))
    return replace(answers, weight=workforce.weights(given, alike))


def weighed_for_training(
    answers: Answers, gold: Truths, coarsening: Coarsening, alike: Indices | None = None
) -> tuple[Answers, Workforce]:
    """Learn the workforce, and weigh by that alone. Lapses that were noticed earlier are moot."""
    if not len(answers):
        raise TooLittleData("training needs at least one annotation, and there are none")
    workforce = Workforce.learn(as_classes(answers, gold, coarsening))
    return weighed(replace(answers, lapses={}), workforce, alike), workforce


def independent(answers: Answers) -> Answers:
    """Keep as many of each task's answers as they weigh, for a fit that knows no weights.

    Copies that stayed together would pass for annotators who are never wrong.
    """
    if answers.weight is None or not len(light := np.flatnonzero(answers.weight < 1)):
        return answers
    task, weight = answers.task[light], answers.weight[light]
    order = np.lexsort((np.random.default_rng(0).exponential(1 / weight), task))
    place = np.arange(len(light)) - task.searchsorted(task)
    is_kept = np.ones(len(answers), dtype=np.bool_)
    is_kept[light[order]] = place < np.bincount(task, weight).round()[task]
    return replace(answers.where(is_kept), weight=None)


def _annotations(answers: Answers, n_classes: int, label: Indices) -> Annotations:
    machines = (escape(one) for one in compress(answers.annotators, answers.is_machine))
    return Annotations(
        tuple(map(str, range(n_classes))),
        answers.annotators,
        answers.n_tasks,
        answers.task,
        answers.annotator,
        label,
        confidence=np.broadcast_to(np.nan, len(answers)),
        second_choice=np.broadcast_to(NO_CLASS, len(answers)),
        assumptions=Assumptions(tuple(machines), lapses=answers.lapses, trust=answers.trust),
        moment=answers.moment,
    )
