"""The report on a project of ratings, tags or comparisons, and on its annotators."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any, Protocol

import numpy as np

from labelfuse.kinds.agreement import OfValues
from labelfuse_models import picking
from labelfuse_models.answers import Answers, Truths, Values
from labelfuse_models.data import NO_CLASS, Annotations, Dataset, Floats, Indices, Mask
from labelfuse_models.model import Model
from labelfuse_models.reports import agreement, building
from labelfuse_models.reports.findings import (
    LEAST_TO_JUDGE,
    DoubtedGold,
    Flag,
    ProjectReport,
    Report,
)
from labelfuse_models.reports.habits import drop_flags, speed_flags
from labelfuse_models.reports.judging import GROUPS, Judged
from labelfuse_models.reports.vectors import guessing_flags


class Reportable(Protocol):
    def answers(self, given: Annotations) -> Answers: ...
    def truths(self, dataset: Dataset) -> Truths: ...
    def as_classes(self, dataset: Dataset) -> Dataset: ...
    def answering(self, model: Model | None) -> Callable[[Annotations], Floats]: ...
    def baseline(self, given: Annotations) -> Floats: ...
    def best(self, estimates: Floats) -> tuple[Values, Mask]: ...
    def certain_of(self, truth: Values) -> Floats: ...
    def chance_of(self, estimates: Floats, values: Values) -> Floats: ...
    def is_right(self, values: Values, truth: Values) -> Mask: ...
    def stored(self, values: Values, given: Annotations) -> list[str]: ...
    def decode_label(self, stored: Any) -> Any: ...
    def backing(self, given: Annotations) -> Floats: ...
    def agreement(self) -> OfValues: ...
    def as_values(self, answers: Values) -> Values: ...
    def as_seen(self, estimates: Floats, answers: Values) -> Floats: ...
    def wordings(self, given: Annotations) -> list[str]: ...
    def traits(self, model: Model, annotators: Sequence[str]) -> dict[str, Floats]: ...


def report(
    kind: Reportable,
    dataset: Dataset,
    model: Model | None,
    *,
    seconds: Floats,
    moments: Floats,
    excluded: Collection[str] = (),
) -> Report:
    """The excluded and the machines are reported on, and have no say on anyone else."""
    given = dataset.annotations
    included = np.array([name not in excluded for name in given.annotators], dtype=np.bool_)
    counted = given.where(included[given.annotator])
    is_random = picking.random_gold(kind.as_classes(replace(dataset, annotations=counted)))
    heard = included & ~given.is_machine
    judged, estimates = _judge(kind, dataset.hiding_gold(~is_random), model, heard)

    answers, words = kind.answers(judged.given).value, kind.wordings(given)
    said = kind.as_seen(kind.certain_of(kind.as_values(answers)), answers)
    names = [words[one] for one in judged.given.label.tolist()]
    guessers = list(guessing_flags(judged, said, kind.as_seen(estimates, answers), names))
    flags: list[list[Flag]] = [[] for _ in given.annotators]
    for who, flag in chain(guessers, speed_flags(given, seconds), drop_flags(judged, moments)):
        if judged.volume[who] >= LEAST_TO_JUDGE:
            flags[who].append(flag)
    heard[[who for who, _ in guessers]] = False

    together = kind.agreement()
    together.add(counted)
    project = ProjectReport(
        int(np.count_nonzero(counted.per_task)),
        len(counted),
        int(included.sum()),
        int(dataset.has_gold.sum()),
        sum(map(bool, flags)),
        *together.result(),
        _doubted_gold(kind, replace(dataset, annotations=given.where(heard[given.annotator]))),
        chosen_gold_tasks=int((dataset.has_gold & ~is_random).sum()),
        contradicted_gold=_contradicted_gold(kind, replace(dataset, annotations=counted)),
    )
    backing, others = np.zeros((2, len(given)))
    backing[included[given.annotator]] = kind.backing(counted)
    others[included[given.annotator]] = counted.per_task[counted.task] - 1
    traits = kind.traits(model, given.annotators) if model else {}
    return Report(
        project,
        [
            replace(one, traits={n: float(v[who]) for n, v in traits.items() if v[who] == v[who]})
            for who, one in enumerate(
                building.of_annotators(given, judged, flags, seconds, (backing, others), False)
            )
        ],
    )


def _judge(
    kind: Reportable, dataset: Dataset, model: Model | None, heard: Mask
) -> tuple[Judged, Floats]:
    """Set each answer against its task's gold, or else against an estimate made without it."""
    given, predict = dataset.annotations, kind.answering(model)
    is_heard, has_gold = heard[given.annotator], dataset.gold != NO_CLASS
    others = np.bincount(given.task, is_heard, given.n_tasks)[given.task] - is_heard
    entries = np.flatnonzero((others > 0) | has_gold[given.task])
    group = (np.arange(len(given)) - given.starts[given.task]) % GROUPS
    gold = kind.certain_of(kind.truths(dataset).value)
    estimates = np.empty((len(entries), gold.shape[1]))
    for number in np.unique(group[entries]).tolist():
        rows = predict(given.where(is_heard & (group != number)))
        rows[has_gold] = gold
        mine = group[entries] == number
        estimates[mine] = rows[given.task[entries[mine]]]

    part = given.where(entries)
    values, on_gold = kind.as_values(kind.answers(part).value), has_gold[part.task]
    matches = kind.is_right(values, kind.best(estimates)[0])
    support = np.where(on_gold, matches, kind.chance_of(estimates, values))
    likeliest, unused = np.where(matches, part.label, NO_CLASS), [np.empty(0)] * 4
    return Judged(part, entries, on_gold, likeliest, support, *unused), estimates


def _contradicted_gold(kind: Reportable, dataset: Dataset) -> int:
    truths = kind.truths(dataset)
    given = dataset.annotations.take(truths.task)
    crowd, is_tie = kind.best(kind.baseline(given))
    return int((~kind.is_right(crowd, truths.value) & ~is_tie & (given.per_task > 0)).sum())


def _doubted_gold(kind: Reportable, dataset: Dataset) -> list[DoubtedGold]:
    """By the plain baseline, since a model has been trained to agree with the gold."""
    truths = kind.truths(dataset)
    given = dataset.annotations.take(truths.task)
    crowd, is_tie = kind.best(kind.baseline(given))
    answers = kind.as_values(kind.answers(given).value)
    to_crowd, to_gold = (
        np.abs(kind.certain_of(answers) - kind.certain_of(one)[given.task]).sum(axis=1)
        for one in (crowd, truths.value)
    )
    sides = (to_crowd < to_gold) & ~kind.is_right(answers, truths.value[given.task])
    against: Indices = np.bincount(given.task[sides], minlength=given.n_tasks)
    differs = ~kind.is_right(crowd, truths.value) & ~is_tie
    gold, said = (kind.stored(one, given) for one in (truths.value, crowd))
    return [
        DoubtedGold(
            dataset.tasks[truths.task[row]],
            kind.decode_label(gold[row]),
            kind.decode_label(said[row]),
            int(against[row]),
            int(given.per_task[row]),
        )
        for row in agreement.most_doubted(differs, against, given.per_task)
    ]
