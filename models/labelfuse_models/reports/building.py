"""Puts a report together."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace
from itertools import chain

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import NO_CLASS, Annotations, Dataset, Floats, Indices, Mask
from labelfuse_models.core.metrics import accuracy_interval
from labelfuse_models.core.model import Predictor
from labelfuse_models.core.probability import leaders, normalise
from labelfuse_models.reports import agreement
from labelfuse_models.reports.copying import copy_flags, find_correlated_models
from labelfuse_models.reports.findings import (
    LEAST_TO_JUDGE,
    Accuracy,
    AnnotatorReport,
    Confusion,
    Flag,
    Honesty,
    ProjectReport,
    Report,
)
from labelfuse_models.reports.guessing import guessing_flags
from labelfuse_models.reports.habits import change_flags, speed_flags
from labelfuse_models.reports.judging import Judged
from labelfuse_models.reports.machines import compare_with_people
from labelfuse_models.reports.rates import estimate_rates
from labelfuse_models.workforce import Workforce
from labelfuse_models.workforce.overlap import Overlap

HONEST_WITHIN = 0.05
MOST_HIDDEN_SHARE = 0.15

_ONLY_DISPUTES = (
    "Nearly all tasks with several annotations are disputes, as when a reviewer only leaves a mark "
    "to object. Agreement is therefore understated, and annotators are judged on random gold alone."
)


def report(
    dataset: Dataset,
    predictor: Predictor,
    *,
    seconds: Floats | None = None,
    excluded: Collection[str] = (),
) -> Report:
    """`seconds` goes with the annotations, and is NaN where unknown.

    The excluded are reported on, and have no say on anyone or anything else. Only random gold
    is held against anyone, and `gold_accuracy` counts all gold that is not known to be chosen.
    """
    given = dataset.annotations
    seconds = np.full(len(given), np.nan) if seconds is None else seconds
    included = np.array([name not in excluded for name in given.annotators], dtype=np.bool_)
    counted = given.where(included[given.annotator])
    fair = selection.with_random_gold(replace(dataset, annotations=counted))
    only_disputes = (
        np.count_nonzero(counted.per_task > 1) >= LEAST_TO_JUDGE
        and Overlap.of(counted).hidden_share > MOST_HIDDEN_SHARE
    )
    heard = included & (not only_disputes)
    counts = counts_in(fair)
    judged = Judged.of(replace(fair, annotations=given), predictor, counts, heard)

    guessers = list(guessing_flags(judged)) if len(judged.given) else []
    flags = flags_of(replace(fair, annotations=given), judged, seconds, guessers)

    trusted = included.copy()
    trusted[[who for who, _ in guessers]] = False

    scored, fair_tasks = selection.without_chosen_gold(dataset), np.flatnonzero(fair.has_gold)
    truths = (fair_tasks, np.eye(given.n_classes)[fair.gold[fair_tasks]])

    def estimator(asked: Annotations) -> tuple[Floats, Floats]:
        # Labels, since damped probabilities would draw every share toward an even one.
        return normalise(
            leaders(chances := predictor(asked, counts)).astype(np.float64)
        ), chances * (1 - chances)

    table = agreement.coincidences(counted)
    backing, others = _backing(counted, included)
    project = ProjectReport(
        int(np.count_nonzero(counted.per_task)),
        len(counted),
        int(included.sum()),
        int(dataset.has_gold.sum()),
        sum(map(bool, flags)),
        float(backing.sum() / others.sum()) if others.any() else None,
        *agreement.alpha(table),
        agreement.confused_classes(table, given.classes),
        agreement.doubted_gold(dataset, trusted),
        chosen_gold_tasks=int((dataset.has_gold & (scored.gold != dataset.gold)).sum()),
        contradicted_gold=agreement.contradicted_gold(replace(dataset, annotations=counted)),
        caveats=[_ONLY_DISPUTES] if only_disputes else [],
        machines=compare_with_people(
            counted,
            lambda one: _backing(one, np.ones_like(included))[0],
            _on_gold(counted, fair.gold),
        ),
        echoes=find_correlated_models(counted),
        rates=estimate_rates(given.classes, counted, estimator, truths),
    )
    peers, on_gold = _backing(given, included), _on_gold(given, scored.gold)
    return Report(project, of_annotators(given, judged, flags, seconds, peers, on_gold))


def _on_gold(given: Annotations, gold: Indices) -> Floats:
    truth = gold[given.task]
    return np.where(truth == NO_CLASS, np.nan, truth == given.label)


def flags_of(
    as_classes: Dataset, judged: Judged, seconds: Floats, guessers: list[tuple[int, Flag]]
) -> list[list[Flag]]:
    """For each annotator, those of the kind of question and then those that every kind has."""
    given, workforce = as_classes.annotations, Workforce.learn(as_classes)
    flags: list[list[Flag]] = [[] for _ in given.annotators]
    # Two people who always give the same label agree without copying.
    constant = {who for who, flag in guessers if flag.kind == "constant"}
    copiers = (one for one in copy_flags(given) if one[0] not in constant)
    others = chain(speed_flags(given, seconds), change_flags(judged, workforce.lapses), copiers)
    for who, flag in chain(
        guessers, (one for one in others if judged.volume[one[0]] >= LEAST_TO_JUDGE)
    ):
        flags[who].append(flag)
    return flags


def _backing(given: Annotations, included: Mask) -> tuple[Floats, Floats]:
    """For each annotation, how many others on its task agree with it, and how many there are."""
    if not len(given):
        return np.zeros(0), np.zeros(0)
    own = included[given.annotator]
    counted = given.where(own)
    alike = agreement.sparse_votes(counted)[given.task, given.label]
    return alike - own, (counted.per_task[given.task] - own).astype(float)


def of_annotators(
    given: Annotations,
    judged: Judged,
    flags: list[list[Flag]],
    seconds: Floats,
    peers: tuple[Floats, Floats],
    on_gold: Floats,
    has_classes: bool = True,
) -> list[AnnotatorReport]:
    """`peers` has, for each annotation, how many others agree with it and how many there are.

    `on_gold` is 1 for a right one, 0 for a wrong one and NaN without gold.
    """
    size = len(given.annotators)
    volume = np.bincount(given.annotator, minlength=size)
    backing, others = (np.bincount(given.annotator, one, size) for one in peers)
    estimates = _accuracies(judged, np.ones(len(judged.given), dtype=np.bool_))
    checked, right = (
        np.bincount(given.annotator, one, size) for one in (on_gold >= 0, on_gold == 1)
    )
    honesty = _honesty(judged)
    times = np.split(seconds[np.argsort(given.annotator, kind="stable")], np.cumsum(volume)[:-1])
    return [
        AnnotatorReport(
            name,
            "flagged" if flags[who] else "unknown" if judged.volume[who] < LEAST_TO_JUDGE else "ok",
            int(volume[who]),
            _counted(right[who], int(checked[who])),
            estimates[who],
            float(backing[who] / others[who]) if others[who] else None,
            float(np.median(spent)) if len(spent := times[who][times[who] > 0]) else None,
            _confusion(judged, rows[judged.on_gold[rows]]) if has_classes else {},
            _confusion(judged, rows) if has_classes else {},
            honesty[who],
            flags[who],
            machine=bool(given.is_machine[who]),
        )
        for who, (name, rows) in enumerate(zip(given.annotators, judged.rows, strict=False))
    ]


def _counted(right: float, n: int) -> Accuracy | None:
    return Accuracy(n, float(right / n), accuracy_interval(float(right / n), n)) if n else None


def _accuracies(judged: Judged, rows: Mask) -> list[Accuracy | None]:
    """On gold it is the plain share. Elsewhere it lies between two figures that err opposite ways.

    Matching the others' likeliest label overstates it, since people share their errors. That
    label's probability understates it, since it leaves the annotator's own evidence out.
    """
    sums = (judged.total(rows * one).tolist() for one in (judged.support, judged.matches))
    found: list[Accuracy | None] = []
    for n, *both in zip(judged.total(rows).astype(int).tolist(), *sums, strict=True):
        if n:
            low, high = (min(one / n, 1) for one in sorted(both))
            interval = (accuracy_interval(low, n)[0], accuracy_interval(high, n)[1])
        found.append(Accuracy(n, (low + high) / 2, interval) if n else None)
    return found


def _honesty(judged: Judged) -> list[Honesty | None]:
    confidence = judged.given.confidence
    is_stated = ~np.isnan(confidence)
    if not is_stated.any():
        return [None] * len(judged.given.annotators)
    mean = judged.total(np.nan_to_num(confidence)) / np.maximum(judged.total(is_stated), 1)
    is_surer = confidence > mean[judged.given.annotator] + 1e-9
    parts = (_accuracies(judged, rows) for rows in (is_stated, is_surer, is_stated & ~is_surer))
    found: list[Honesty | None] = []
    for stated, overall, surer, less in zip(mean.tolist(), *parts, strict=True):
        if overall is None:
            found.append(None)
            continue
        honesty = Honesty("honest", stated, overall, surer, surer and less)
        if overall.answers < LEAST_TO_JUDGE:
            honesty = replace(honesty, verdict="unknown")
        elif stated > overall.interval[1] + HONEST_WITHIN:
            honesty = replace(honesty, verdict="overconfident")
        # Not the interval's own lower end, which is as modest as the model that gave it.
        elif stated < accuracy_interval(overall.value, overall.answers)[0] - HONEST_WITHIN:
            honesty = replace(honesty, verdict="underconfident")
        found.append(honesty)
    return found


def _confusion(judged: Judged, rows: Indices) -> Confusion:
    classes, table = judged.given.classes, Confusion()
    pairs = Counter(
        zip(judged.likeliest[rows].tolist(), judged.given.label[rows].tolist(), strict=True)
    )
    for (truth, label), count in sorted(pairs.items()):
        table.setdefault(classes[truth], {})[classes[label]] = count
    return table
