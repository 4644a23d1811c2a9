"""Puts together the report on a project of any kind, and on its annotators."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Annotations, Dataset, Floats
from labelfuse_models.core.model import Predictor
from labelfuse_models.kinds.agreement import ordinal_alpha
from labelfuse_models.kinds.flags import LEAST_TO_JUDGE, Flag
from labelfuse_models.kinds.protocol import Estimates, ModelPredictor, QuestionKind
from labelfuse_models.reports import gold
from labelfuse_models.reports.annotators import of_annotators
from labelfuse_models.reports.copying import copy_flags, find_correlated_models
from labelfuse_models.reports.correlation import ByCorrelation
from labelfuse_models.reports.findings import ProjectReport, Report
from labelfuse_models.reports.guessing import AgainstChance
from labelfuse_models.reports.habits import change_flags, speed_flags
from labelfuse_models.reports.judging import Judge, Judged
from labelfuse_models.reports.machines import compare_with_people
from labelfuse_models.reports.rates import estimate_rates
from labelfuse_models.workforce import Workforce
from labelfuse_models.workforce.overlap import Overlap

MOST_HIDDEN_SHARE = 0.15

_ONLY_DISPUTES = (
    "Nearly all tasks with several annotations are disputes, as when a reviewer only leaves a mark "
    "to object. Agreement is therefore understated, and annotators are judged on random gold alone."
)


def report(
    kind: QuestionKind,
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
    fair, scored = selection.with_random_gold(dataset), selection.without_chosen_gold(dataset)
    counts = counts_in(fair_counted := replace(fair, annotations=counted))
    model = predictor.model if isinstance(predictor, ModelPredictor) else None

    def answer(asked: Annotations) -> Estimates:
        return predictor(asked, counts)

    only_disputes = kind.labels_are_classes and _records_only_disputes(counted)
    judge = Judge(kind, fair, trusted=included & (not only_disputes))
    test = (
        AgainstChance(judge.given) if kind.labels_are_classes else ByCorrelation(kind, judge.given)
    )
    judged = judge.judge(answer, test.observe)
    guessers = dict(kind.habit_flags(given)) | dict(test.flags(judged))
    coarse = kind.as_classes(fair)
    flags = _flags(coarse, judged, seconds, guessers)
    trusted = included.copy()
    trusted[list(guessers)] = False

    annotators = of_annotators(
        kind,
        given,
        judged,
        included=included,
        flags=flags,
        seconds=seconds,
        on_gold=gold.on_gold(kind, scored),
        traits=kind.traits(model, given.annotators) if model else {},
    )
    together = kind.agreement()
    together.add(counted)
    project = ProjectReport(
        int(np.count_nonzero(counted.per_task)),
        len(counted),
        int(included.sum()),
        int(dataset.has_gold.sum()),
        sum(bool(one.flags) for one in annotators),
        *together.result(),
        gold.doubted(kind, replace(dataset, annotations=given.where(trusted[given.annotator]))),
        ordinal_alpha=ordinal_alpha(counted, kind.answers(counted).value)
        if kind.has_scale
        else None,
        chosen_gold_tasks=int((dataset.has_gold & ~scored.has_gold).sum()),
        contradicted_gold=len(gold.contradicted(kind, replace(dataset, annotations=counted)).tasks),
        caveats=[_ONLY_DISPUTES] if only_disputes else [],
        machines=compare_with_people(counted, kind.backing, gold.on_gold(kind, fair_counted)),
        echoes=find_correlated_models(coarse.annotations.where(included[given.annotator])),
        rates=estimate_rates(kind, fair_counted, answer),
    )
    return Report(project, annotators)


def _records_only_disputes(given: Annotations) -> bool:
    is_enough = np.count_nonzero(given.per_task > 1) >= LEAST_TO_JUDGE
    return bool(is_enough and Overlap.of(given).hidden_share > MOST_HIDDEN_SHARE)


def _flags(
    as_classes: Dataset, judged: Judged, seconds: Floats, guessers: dict[int, Flag]
) -> list[list[Flag]]:
    """Give each annotator's flag for guessing, and then those for speed, change and copying."""
    given, workforce = as_classes.annotations, Workforce.learn(as_classes)
    flags = [[guessers[who]] if who in guessers else [] for who in range(len(given.annotators))]
    # Two people who always give the same label agree without copying.
    constant = {who for who, flag in guessers.items() if flag.kind == "constant"}
    copiers = (one for one in copy_flags(given) if one[0] not in constant)
    for who, flag in chain(
        speed_flags(given, seconds), change_flags(judged, workforce.lapses), copiers
    ):
        if judged.volume[who] >= LEAST_TO_JUDGE:
            flags[who].append(flag)
    return flags
