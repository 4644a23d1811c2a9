"""Scores a filled sheet against the labels that it was drawn from."""

import unicodedata
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from labelfuse.errors import LabelfuseError
from labelfuse.files.spot_checks.labels import Labels
from labelfuse.files.spot_checks.sheet import Answer, FilledSheet
from labelfuse.files.spot_checks.spelling import LabelReader
from labelfuse.limits import MAX_GROUPS
from labelfuse_models.spot_checks import Sample
from labelfuse_models.spot_checks.scoring import GroupFindings, Scoring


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
    reader, covered = LabelReader(kind, classes, tolerance), labels.coverage
    sample = covered.draw(sheet.draw.size, sheet.draw.seed)
    drawn = [labels.rows[one] for one in sample.tasks]
    answers, encode = sheet.answers(drawn, reader), reader.kind.encode_label
    sampled = [
        (encode(row.label), None if answer.label is None else encode(answer.label))
        for row, answer in zip(drawn, answers, strict=True)
    ]
    known = dict(zip(labels.classes, covered.known_by_class.tolist(), strict=True))
    scoring = Scoring(reader.kind, sample.strata, sample.stratum, sampled, known, covered.n_known)
    groups = _groups(labels, sample, answers, scoring, by) if by else None
    return {
        "size": len(drawn),
        "answered": int(scoring.is_answered.sum()),
        "population": len(covered),
        "accuracy": asdict(scoring.accuracy),
        "measures": {name: asdict(one) for name, one in scoring.measures().items()},
        "classes": {name: asdict(one) for name, one in scoring.by_class().items()},
        "groups": groups and list(map(asdict, groups)),
        "size_for_width": width and scoring.size_for_width(width),
        "warnings": _warnings(answers, scoring),
    }


def _groups(
    labels: Labels, sample: Sample, answers: list[Answer], scoring: Scoring, by: str
) -> list[GroupFindings]:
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
    return scoring.by_group(drawn, values)


def _composed(value: str | None) -> str | None:
    return value and unicodedata.normalize("NFC", value)


def _warnings(answers: list[Answer], scoring: Scoring) -> list[str]:
    """Stopping early biases nothing, but passing over a task may."""
    is_answered = scoring.is_answered
    if not is_answered.any():
        return ["no task is answered yet; fill in the sheet's label column from the top"]
    is_passed = np.arange(len(is_answered)) < np.flatnonzero(is_answered)[-1]
    is_skipped = ~is_answered & (is_passed | [one.is_declined for one in answers])
    if not is_skipped.any():
        return []
    return [
        f"{is_skipped.sum():,} of the tasks were skipped in the drawn order, which biases the "
        "result if they are the hard ones; if all their labels are wrong, accuracy is "
        f"{scoring.accuracy_if_wrong(is_skipped).estimate:.1%}"
    ]
