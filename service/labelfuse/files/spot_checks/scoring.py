"""Scores a filled sheet against the labels that it was drawn from."""

import unicodedata
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from labelfuse.errors import BadFile, LabelfuseError
from labelfuse.files.options import Kind, Note
from labelfuse.files.spot_checks.answers import Answers, match_answers
from labelfuse.files.spot_checks.labels import Labels, read_labels
from labelfuse.files.spot_checks.sheet import FilledSheet
from labelfuse.files.spot_checks.tables import ClassNames
from labelfuse.limits import MAX_GROUPS
from labelfuse_models import spot_checks
from labelfuse_models.core.data import NO_CLASS, Indices
from labelfuse_models.spot_checks.other_kinds import (
    RIGHT,
    SampledLabels,
)


def labels_drawn_from(
    path: Path,
    sheet: FilledSheet,
    *,
    gold: Path | None,
    by: str | None,
    encoding: str | None,
    note: Note,
) -> Labels:
    draw, name = sheet.draw, sheet.table.name
    if draw.has_gold_file != (gold is not None):
        how = "with --gold; give the same file" if gold is None else "without --gold; leave it out"
        raise BadFile(f"{name}: it was drawn {how}")
    labels = read_labels(path, encoding=encoding, note=note, status=draw.status, gold=gold, by=by)
    if labels.fingerprint != draw.fingerprint or draw.size > len(labels.tasks):
        raise BadFile(
            f"{name} was not drawn from {labels.name}{f' with {gold}' if gold else ''}: the tasks, "
            "labels, confidences or gold differ; give the labels as they were at the draw"
        )
    return labels


def score(
    labels: Labels,
    sheet: FilledSheet,
    *,
    more_classes: Sequence[str],
    by: str | None,
    width: float | None,
    tolerance: float | None,
    note: Note,
) -> dict[str, Any]:
    """The findings, shaped like the API's reply."""
    if (tolerance is None) == (labels.kind is Kind.RATING):
        raise LabelfuseError(
            "--tolerance is only for ratings"
            if tolerance
            else "give --tolerance, which is how far a right rating may be from the expert's"
        )
    sample = sheet.draw.sample(labels)
    more_classes = more_classes if labels.kind.has_classes else ()
    names = ClassNames(list(dict.fromkeys([*labels.classes, *more_classes])))
    answers = match_answers(sheet, labels, sample.tasks.tolist(), names, note)
    n_known, others = int(labels.known.sum()), None
    if labels.kind is Kind.CLASS:
        known = np.pad(labels.known, (0, len(names.classes) - len(labels.classes)))
        truth = np.array([NO_CLASS if one is None else one for one in answers.given], np.intp)
    else:
        given = [labels.given[one] for one in sample.tasks]
        known_tags = np.array([labels.known_tags.get(one, 0) for one in names.classes], np.intp)
        others = SampledLabels(given, answers.given, tolerance, names.classes, known_tags, n_known)
        as_one = replace(sample.strata, label=np.full(len(sample.strata.label), RIGHT))
        sample = replace(sample, strata=as_one)
        known, truth = np.array([n_known, 0]), others.verdicts()
    design = sample.strata, sample.stratum
    found = spot_checks.estimate(*design, truth, known=known)
    by_class = (
        others.by_tag(*design)
        if others
        else zip(found.share, found.precision, found.recall, strict=True)
    )
    needed = (
        spot_checks.size_for_width_after(*design, truth, known=known, width=width)
        if width
        else None
    )
    return {
        "size": len(sample.tasks),
        "answered": int((truth != NO_CLASS).sum()),
        "population": len(labels.tasks) + n_known,
        "accuracy": asdict(found.accuracy),
        "measures": {n: asdict(one) for n, one in others.measures(*design).items()}
        if others
        else {},
        "classes": {
            name: {"share": asdict(share), "precision": asdict(precision), "recall": asdict(recall)}
            for name, (share, precision, recall) in zip(names.classes, by_class, strict=True)
        },
        "groups": _groups(labels, sample, answers, truth, by) if by else None,
        "size_for_width": needed,
        "warnings": _warnings(sample, answers, truth, known),
    }


def _groups(
    labels: Labels, sample: spot_checks.Sample, answers: Answers, truth: Indices, by: str
) -> list[dict[str, Any]]:
    if any(labels.groups):
        every, drawn = labels.groups, [labels.groups[one] for one in sample.tasks]
    elif any(answers.groups):
        every = drawn = answers.groups
    else:
        raise LabelfuseError(
            f"--by: no task has a value for {by!r}, in a column of either file or in its metadata"
        )
    values = sorted(set(map(_composed, set(every))), key=lambda value: (value is None, value))
    if len(values) > MAX_GROUPS:
        raise LabelfuseError(
            f"--by: {by!r} has {len(values):,} different values, and the limit is {MAX_GROUPS:,}"
        )
    numbers = {value: number for number, value in enumerate(values)}
    group = np.array([numbers[_composed(value)] for value in drawn])
    counts = np.bincount(group[truth != NO_CLASS], minlength=len(values)).tolist()
    accuracies = spot_checks.accuracy_by_group(
        sample.strata, sample.stratum, truth, group, len(values)
    )
    return [
        {"value": value, "answered": count, "accuracy": asdict(accuracy)}
        for value, count, accuracy in zip(values, counts, accuracies, strict=True)
    ]


def _composed(value: str | None) -> str | None:
    return value and unicodedata.normalize("NFC", value)


def _warnings(
    sample: spot_checks.Sample, answers: Answers, truth: Indices, known: Indices
) -> list[str]:
    """Stopping early biases nothing, but passing over a task may."""
    is_answered = truth != NO_CLASS
    if not is_answered.any():
        return ["no task is answered yet; fill in the sheet's label column from the top"]
    is_passed = np.arange(len(is_answered)) < np.flatnonzero(is_answered)[-1]
    is_skipped = ~is_answered & (is_passed | answers.is_declined)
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
