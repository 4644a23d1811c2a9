"""Scores a filled sheet against the labels that it was drawn from."""

import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from labelfuse.errors import LabelfuseError
from labelfuse.files.spot_checks.labels import Labels
from labelfuse.files.spot_checks.sheet import Answer, FilledSheet
from labelfuse.files.spot_checks.spelling import LabelReader
from labelfuse.limits import MAX_GROUPS
from labelfuse_models import spot_checks
from labelfuse_models.core.data import NO_CLASS, Indices, look_up, positions
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.spot_checks import Estimate, Sample
from labelfuse_models.spot_checks.other_kinds import RIGHT, WRONG, SampledLabels, TagSet
from labelfuse_models.spot_checks.parts import SampledParts

_BY_CLASS = ("share", "precision", "recall")


def score(
    labels: Labels,
    sheet: FilledSheet,
    *,
    more_classes: Sequence[str],
    by: str | None,
    width: float | None,
    tolerance: float | None,
) -> dict[str, Any]:
    """Give the findings in the shape of the API's reply."""
    if (tolerance is None) == (kind := labels.kind).has_scale:
        raise LabelfuseError(
            "give --tolerance, which is how far a right rating may be from the expert's"
            if kind.has_scale
            else "--tolerance is only for ratings"
        )
    classes = list(dict.fromkeys([*labels.classes, *more_classes])) if kind.least_classes else []
    classes = sorted(classes) if kind.has_parts else classes  # as the kind counts its parts
    reader, sample = LabelReader(kind, classes, tolerance), sheet.draw.sample(labels)
    drawn = [labels.rows[one] for one in sample.tasks]
    answers = sheet.answers(drawn, reader)
    given, expert = [row.label for row in drawn], [one.label for one in answers]
    if kind.labels_are_classes:
        known = np.pad(labels.known, (0, len(classes) - len(labels.classes)))
        truth = look_up(expert, positions(classes), missing=NO_CLASS)
    else:  # all labels then count as one class, and a wrong one's truth as another
        as_one = replace(sample.strata, label=np.full(len(sample.strata.label), RIGHT))
        sample, known = replace(sample, strata=as_one), np.array([len(labels.gold), 0])
        verdicts = (
            NO_CLASS if theirs is None else RIGHT if reader.is_right(ours, theirs) else WRONG
            for ours, theirs in zip(given, expert, strict=True)
        )
        truth = np.fromiter(verdicts, np.intp)
    design = sample.strata, sample.stratum
    found = spot_checks.estimate(*design, truth, known=known)
    by_class: Iterable[tuple[Estimate, ...]] = zip(
        found.share, found.precision, found.recall, strict=True
    )
    measures: dict[str, Estimate] = {}
    if not kind.labels_are_classes:
        values = _as_values(reader.kind, labels, given, expert, classes, tolerance)
        by_class, measures = values.by_tag(*design), values.measures(*design)
    return {
        "size": len(drawn),
        "answered": int((truth != NO_CLASS).sum()),
        "population": len(labels.rows) + len(labels.gold),
        "accuracy": asdict(found.accuracy),
        "measures": {name: asdict(one) for name, one in measures.items()},
        "classes": {
            name: dict(zip(_BY_CLASS, map(asdict, estimates), strict=True))
            for name, estimates in zip(classes, by_class, strict=False)
        },
        "groups": _groups(labels, sample, answers, truth, by) if by else None,
        "size_for_width": width
        and spot_checks.size_for_width_after(*design, truth, known=known, width=width),
        "warnings": _warnings(sample, answers, truth, known),
    }


def _as_values(
    kind: QuestionKind,
    labels: Labels,
    given: list[Any],
    expert: list[Any],
    tags: list[str],
    tolerance: float | None,
) -> SampledLabels | SampledParts:
    """Ratings have their errors measured, and tags and parts are scored one by one."""
    uses = Counter(tag for one in labels.gold for tag in kind.classes_in(one))
    known = np.array([uses[tag] for tag in tags], np.intp)
    if kind.has_parts:
        said = [None if one is None else str(kind.encode_label(one)) for one in expert]
        stored = [str(kind.encode_label(one)) for one in given]
        return SampledParts(kind, stored, said, known, len(labels.gold))
    if not labels.kind.cells.is_multi_label:
        return SampledLabels(given, expert, tolerance, [], np.zeros(0, np.intp), len(labels.gold))
    ours, theirs = ([it if it is None else TagSet(it) for it in one] for one in (given, expert))
    return SampledLabels(ours, theirs, None, tags, known, len(labels.gold))


def _groups(
    labels: Labels, sample: Sample, answers: list[Answer], truth: Indices, by: str
) -> list[dict[str, Any]]:
    every = [_composed(row.group) for row in labels.rows]
    drawn = [every[one] for one in sample.tasks]
    if not any(every):
        every = drawn = [_composed(one.group) for one in answers]
    if not any(every):
        raise LabelfuseError(
            f"--by: no task has a value for {by!r}, in a column of either file or in its metadata"
        )
    values = sorted(set(every), key=lambda value: (value is None, value))
    if len(values) > MAX_GROUPS:
        raise LabelfuseError(
            f"--by: {by!r} has {len(values):,} different values, and the limit is {MAX_GROUPS:,}"
        )
    group = np.array(list(map(values.index, drawn)))
    counts = np.bincount(group[truth != NO_CLASS], minlength=len(values)).tolist()
    found = spot_checks.accuracy_by_group(sample.strata, sample.stratum, truth, group, len(values))
    return [
        {"value": value, "answered": count, "accuracy": asdict(accuracy)}
        for value, count, accuracy in zip(values, counts, found, strict=True)
    ]


def _composed(value: str | None) -> str | None:
    return value and unicodedata.normalize("NFC", value)


def _warnings(sample: Sample, answers: list[Answer], truth: Indices, known: Indices) -> list[str]:
    """Stopping early biases nothing, but passing over a task may."""
    is_answered = truth != NO_CLASS
    if not is_answered.any():
        return ["no task is answered yet; fill in the sheet's label column from the top"]
    is_passed = np.arange(len(is_answered)) < np.flatnonzero(is_answered)[-1]
    is_skipped = ~is_answered & (is_passed | [one.is_declined for one in answers])
    if not is_skipped.any():
        return []
    all_wrong = np.where(is_skipped, len(known), truth)  # a class that no label has
    worst = spot_checks.estimate(
        sample.strata, sample.stratum, all_wrong, known=np.append(known, 0)
    )
    return [
        f"{is_skipped.sum():,} of the tasks were skipped in the drawn order, which biases the "
        "result if they are the hard ones; if all their labels are wrong, accuracy is "
        f"{worst.accuracy.estimate:.1%}"
    ]
