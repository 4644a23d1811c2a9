"""Each annotator's figures: accuracy, agreement, confusions and the honesty of their confidence."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from statistics import median

import numpy as np

from labelfuse_models.core.data import Annotations, Floats, Indices, Mask, sums
from labelfuse_models.core.metrics import accuracy_interval
from labelfuse_models.kinds.flags import LEAST_TO_JUDGE, Flag
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.reports.findings import Accuracy, AnnotatorReport, Confusion, Honesty
from labelfuse_models.reports.judging import Judged

HONEST_WITHIN = 0.05


def of_annotators(
    kind: QuestionKind,
    given: Annotations,
    judged: Judged,
    *,
    included: Mask,
    flags: list[list[Flag]],
    seconds: Floats,
    on_gold: Floats,
    traits: Mapping[str, Floats],
) -> list[AnnotatorReport]:
    """`seconds` and `on_gold` go by annotation, and the others by annotator."""
    size = len(given.annotators)
    volume = np.bincount(given.annotator, minlength=size)
    backing, others = (sums(given.annotator, one, size) for one in _peers(kind, given, included))
    checked, right = (
        sums(given.annotator, one, size) for one in (on_gold >= 0, np.nan_to_num(on_gold))
    )
    estimates = _accuracies(judged, np.ones(len(judged.given), dtype=np.bool_))
    low = {who: [flag] for who, flag in _far_below(estimates)}
    flags = [theirs or low.get(who, []) for who, theirs in enumerate(flags)]
    honesty = _honesty(judged)
    times = np.split(seconds[np.argsort(given.annotator, kind="stable")], np.cumsum(volume)[:-1])
    return [
        AnnotatorReport(
            name,
            "flagged" if flags[who] else "unknown" if judged.volume[who] < LEAST_TO_JUDGE else "ok",
            int(volume[who]),
            Accuracy.of(right[who], int(checked[who])),
            estimates[who],
            float(backing[who] / others[who]) if others[who] else None,
            float(np.median(spent)) if len(spent := times[who][times[who] > 0]) else None,
            _confusion(judged, rows[judged.on_gold[rows]]) if kind.labels_are_classes else {},
            _confusion(judged, rows) if kind.labels_are_classes else {},
            honesty[who],
            flags[who],
            machine=bool(given.is_machine[who]),
            traits={n: float(one[who]) for n, one in traits.items() if not np.isnan(one[who])},
        )
        for who, (name, rows) in enumerate(zip(given.annotators, judged.rows, strict=False))
    ]


def _far_below(estimates: Sequence[Accuracy | None]) -> Iterator[tuple[int, Flag]]:
    """The other flags need a pattern, and someone can be nearly always wrong without one."""
    known = {who: it for who, it in enumerate(estimates) if it and it.answers >= LEAST_TO_JUDGE}
    usual = median([one.value for one in known.values()] or [0])
    for who, one in known.items():
        if one.interval[1] < usual / 2:
            reason = (
                f"about {one.value:.0%} of their {one.answers} answers are right, where the median "
                f"annotator has {usual:.0%}"
            )
            evidence = {"answers": one.answers, "accuracy": one.value, "usual": usual}
            yield who, Flag("inaccurate", reason, evidence)


def _peers(kind: QuestionKind, given: Annotations, included: Mask) -> tuple[Floats, Indices]:
    """For each answer, count the included others who match it, and all the included others."""
    counts, backing = included[given.annotator], kind.backing(given)
    counted = given.where(counts)
    if not counts.all():
        backing[counts] = kind.backing(counted)
        backing[~counts] -= kind.backing(given.where(~counts))
    return backing, counted.per_task[given.task] - counts


def _accuracies(judged: Judged, rows: Mask) -> list[Accuracy | None]:
    """Estimate accuracy: the plain share on gold, and elsewhere the mean of two biased figures.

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
