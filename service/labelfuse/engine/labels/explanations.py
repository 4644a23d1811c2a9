"""Why a task has its label."""

import math
from bisect import bisect_right
from typing import Any

import numpy as np

from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.labels.schemas import Effect, TextEffect
from labelfuse.engine.tasks.store import TaskNotFound
from labelfuse_models.core.data import NO_CLASS, Dataset, Floats
from labelfuse_models.core.explanation import without_each
from labelfuse_models.core.metrics import LOG_LOSS_FLOOR


def explain_text(labelled: LabelledTasks) -> TextEffect | None:
    """What the classifier adds to the label of the one task, if it has a prediction for it."""
    if labelled.classifier is None or not labelled.classifier.evidence.has_prediction[0]:
        return None
    kind, without = labelled.project.question_kind, labelled.from_annotations
    (estimate,) = labelled.estimates.values()
    predicted = kind.decide(
        labelled.dataset, labelled.classifier.evidence.predictions, gold_wins=False
    )
    (said,) = kind.describe(labelled.dataset, predicted)
    return TextEffect(
        model_version=labelled.classifier.version,
        label=said["label"],
        probabilities=said["probabilities"],
        moved=estimate["confidence"] - kind.support(without, labelled.probabilities[:1])[0],
        label_without=_labels(labelled, without)[0],
    )


def explain_annotations(
    labelled: LabelledTasks, task: str, *, after: str, limit: int
) -> list[Effect]:
    """For each annotation, what it adds to the estimated label given all the others."""
    if task not in labelled.estimates:
        raise TaskNotFound(labelled.project.name, [task])
    kind, given = labelled.project.question_kind, labelled.dataset.annotations
    entries = np.arange(bisect_right(given.annotators, after), len(given))[:limit]
    without = without_each(labelled.model.predictor, given, labelled.counts, entries)
    if labelled.classifier is not None:
        without = labelled.classifier.evidence.join(without, given.per_task - 1)
    then = kind.support(without, labelled.probabilities[:1])
    now = labelled.estimates[task]["confidence"]
    return [
        Effect(
            annotator=given.annotators[given.annotator[entry]],
            label=kind.label_at(given, given.label[entry]),
            confidence=None if np.isnan(stated := given.confidence[entry]) else stated,
            second_choice=None
            if (second := given.second_choice[entry]) == NO_CLASS
            else given.classes[second],
            moved=now - before,
            log_odds=_log_odds(now) - _log_odds(before),
            label_without=label,
        )
        for entry, before, label in zip(entries, then, _labels(labelled, without), strict=True)
    ]


def _labels(labelled: LabelledTasks, estimates: Floats) -> list[Any]:
    """Give the label that the one task would have under each of these estimates."""
    kind, dataset = labelled.project.question_kind, labelled.dataset
    same = np.zeros(len(estimates), dtype=np.intp)
    unanswered = dataset.annotations.where(same[:0])
    copies = Dataset([*dataset.tasks] * len(same), unanswered.take(same), dataset.gold[same])
    return list(map(kind.decode_label, kind.decide(copies, estimates, gold_wins=False).label))


def _log_odds(probability: float) -> float:
    return math.log(max(probability, LOG_LOSS_FLOOR) / max(1 - probability, LOG_LOSS_FLOOR))
