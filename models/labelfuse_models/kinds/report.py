"""The report on a project of any kind, and on its annotators."""

from collections.abc import Collection
from dataclasses import replace
from typing import cast

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.data import NO_CLASS, Dataset, Floats, Indices, Mask
from labelfuse_models.core.model import Model, Predictor
from labelfuse_models.kinds.protocol import ModelPredictor, QuestionKind
from labelfuse_models.reports import agreement, building
from labelfuse_models.reports.copying import find_correlated_models
from labelfuse_models.reports.findings import (
    DoubtedGold,
    ProjectReport,
    Report,
)
from labelfuse_models.reports.judging import GROUPS, Judged
from labelfuse_models.reports.machines import compare_with_people
from labelfuse_models.reports.vectors import guessing_flags


def report(
    kind: QuestionKind,
    dataset: Dataset,
    predictor: Predictor,
    *,
    seconds: Floats,
    excluded: Collection[str] = (),
) -> Report:
    """The excluded and the machines are reported on, and have no say on anyone else."""
    if kind.labels_are_classes:  # which adds confusion matrices, and the honesty of confidences
        return building.report(dataset, predictor, seconds=seconds, excluded=excluded)
    given, model = dataset.annotations, cast(ModelPredictor, predictor).model
    included = np.array([name not in excluded for name in given.annotators], dtype=np.bool_)
    counted = given.where(included[given.annotator])
    is_random = selection.random_gold(replace(dataset, annotations=counted))
    fair, scored = dataset.hiding_gold(~is_random), selection.without_chosen_gold(dataset)
    heard = included & ~given.is_machine
    judged, estimates = _judge(kind, fair, model, heard)

    answers, words = kind.answers(judged.given).value, kind.habits(given)
    said = kind.as_seen(kind.certain_of(kind.as_values(answers)), answers)
    names = [words[one] for one in judged.given.label.tolist()]
    guessers = list(guessing_flags(judged, said, kind.as_seen(estimates, answers), names))
    guessers += [one for one in kind.habit_flags(given) if one[0] not in dict(guessers)]
    coarse = kind.as_classes(fair)
    flags = building.flags_of(coarse, judged, seconds, guessers)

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
        chosen_gold_tasks=int((dataset.has_gold & ~scored.has_gold).sum()),
        contradicted_gold=_contradicted_gold(kind, replace(dataset, annotations=counted)),
        machines=compare_with_people(
            counted, kind.backing, _on_gold(kind, replace(fair, annotations=counted))
        ),
        echoes=find_correlated_models(coarse.annotations.where(included[given.annotator])),
        rates=kind.rates(replace(fair, annotations=counted), model),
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
                building.of_annotators(
                    given, judged, flags, seconds, (backing, others), _on_gold(kind, scored), False
                )
            )
        ],
    )


def _on_gold(kind: QuestionKind, dataset: Dataset) -> Floats:
    given, truths = dataset.annotations, kind.truths(dataset)
    entries, right = np.flatnonzero(dataset.has_gold[given.task]), np.full(len(given), np.nan)
    values = kind.as_values(kind.answers(given).value[entries])
    right[entries] = kind.is_right(
        values, truths.value[truths.task.searchsorted(given.task[entries])]
    )
    return right


def _judge(
    kind: QuestionKind, dataset: Dataset, model: Model | None, heard: Mask
) -> tuple[Judged, Floats]:
    """Set each answer against its task's gold, or else against an estimate made without it."""
    given, predict = dataset.annotations, kind.answering(model)
    is_heard, has_gold = heard[given.annotator], dataset.gold != NO_CLASS
    others = np.bincount(given.task, is_heard, given.n_tasks)[given.task] - is_heard
    entries = np.flatnonzero((others > 0) | has_gold[given.task])
    group = (np.arange(len(given)) - given.starts[given.task]) % GROUPS
    gold = kind.certain_of(kind.truths(dataset).value)
    estimates = np.empty((len(entries), *gold.shape[1:]), gold.dtype)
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


def _contradicted_gold(kind: QuestionKind, dataset: Dataset) -> int:
    truths = kind.truths(dataset)
    given = dataset.annotations.take(truths.task)
    crowd, is_tie = kind.best(kind.baseline(given))
    return int((~kind.is_right(crowd, truths.value) & ~is_tie & (given.per_task > 0)).sum())


def _doubted_gold(kind: QuestionKind, dataset: Dataset) -> list[DoubtedGold]:
    """By the plain baseline, since a model has been trained to agree with the gold."""
    truths = kind.truths(dataset)
    given = dataset.annotations.take(truths.task)
    crowd, is_tie = kind.best(kind.baseline(given))
    answers = kind.as_values(posted := kind.answers(given).value)
    own, by_crowd, by_gold = (
        kind.as_seen(kind.certain_of(one), posted)
        for one in (answers, crowd[given.task], truths.value[given.task])
    )
    to_crowd, to_gold = (np.abs(own - one).sum(axis=1) for one in (by_crowd, by_gold))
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
