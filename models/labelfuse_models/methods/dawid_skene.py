"""`dawid_skene`: a confusion matrix per annotator, fitted by EM (Dawid and Skene, 1979).

A matrix is kept only in the columns its annotator has used, so memory follows the data and not
annotators x classes x classes.
"""

import numpy as np

from labelfuse_models.data import (
    Annotations,
    Floats,
    History,
    look_up,
    positions,
    rows_at,
    sum_rows,
)
from labelfuse_models.model import Device, Model, Predictor, Training
from labelfuse_models.probability import normalise, softmax

MAX_ITERATIONS = 100
TOLERANCE = 1e-6

# Every row of a confusion matrix starts from half an annotation by someone who is right four
# times in five. That keeps logarithms finite, and is all that is assumed of a newcomer.
PRIOR_STRENGTH = 0.5
PRIOR_ACCURACY = 0.8


def _pseudo_counts(n_classes: int) -> Floats:
    wrong = (1 - PRIOR_ACCURACY) / max(n_classes - 1, 1)
    return PRIOR_STRENGTH * normalise(np.where(np.eye(n_classes), PRIOR_ACCURACY, wrong))


def fit(history: History, training: Training) -> Model:
    informative = history.informative
    annotations = history.annotations.of_tasks(informative)
    n_classes, n_annotators = annotations.n_classes, len(annotations.annotators)
    clamped = np.flatnonzero(history.has_gold[informative])
    truth = np.eye(n_classes)[history.gold[informative][clamped]]

    answers, gave = annotations.incidence()
    annotator, label = np.divmod(answers, n_classes)
    pseudo_counts = _pseudo_counts(n_classes)[label]

    posterior = normalise(annotations.votes())
    posterior[clamped] = truth
    for iteration in range(MAX_ITERATIONS):
        # M step
        expected = gave.T @ posterior
        row_totals = sum_rows(annotator, expected, n_annotators) + PRIOR_STRENGTH
        log_confusion = np.log((expected + pseudo_counts) / row_totals[annotator])
        log_prior = np.log(normalise(posterior.sum(axis=0) + 1))
        # E step
        previous, posterior = posterior, softmax(gave @ log_confusion + log_prior)
        posterior[clamped] = truth
        training.progress((iteration + 1) / MAX_ITERATIONS)
        if np.abs(posterior - previous).max(initial=0) < TOLERANCE:
            break

    arrays = {
        "answers": answers,
        "expected": expected,
        "row_totals": row_totals,
        "log_prior": log_prior,
    }
    return Model("dawid_skene", annotations.classes, annotations.annotators, arrays)


def load(model: Model, _device: Device) -> Predictor:
    n_classes = len(model.classes)
    rows = positions(model.annotators)
    pseudo_counts = _pseudo_counts(n_classes)
    # A last row for the annotators that training never saw.
    row_totals = np.vstack([model.arrays["row_totals"], np.full(n_classes, PRIOR_STRENGTH)])

    def posterior(annotations: Annotations) -> Floats:
        annotator = look_up(annotations.annotators, rows, missing=len(rows))[annotations.annotator]
        answer = annotator * n_classes + annotations.label
        seen = rows_at(model.arrays["answers"], model.arrays["expected"], answer)
        log_confusion = np.log((seen + pseudo_counts[annotations.label]) / row_totals[annotator])
        log_likelihood = sum_rows(annotations.task, log_confusion, annotations.n_tasks)
        return softmax(log_likelihood + model.arrays["log_prior"])

    return lambda annotations, _counts: np.concatenate(list(map(posterior, annotations.chunks())))
