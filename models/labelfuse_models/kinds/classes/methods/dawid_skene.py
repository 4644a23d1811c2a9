"""`dawid_skene`: a confusion matrix per annotator, fitted by EM (Dawid and Skene, 1979).

A matrix is kept only in the columns its annotator has used, so memory follows the data and not
annotators x classes x classes.
"""

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.blocks import Blocks, Expectation
from labelfuse_models.core.data import (
    Annotations,
    Dataset,
    Floats,
    Indices,
    Table,
    look_up,
    positions,
    rows_at,
    sum_rows,
    tally,
)
from labelfuse_models.core.model import Device, Model, Predictor, Training
from labelfuse_models.core.probability import normalise, set_to_gold, softmax
from labelfuse_models.core.shortlists import Shortlists, is_wide

_Fit = tuple[Indices, Table, Floats, Floats]

TOLERANCE = 1e-6

# Every row of a confusion matrix starts from half an annotation by someone who is right four
# times in five. That keeps logarithms finite, and is all that is assumed of a newcomer.
PRIOR_STRENGTH = 0.5
PRIOR_ACCURACY = 0.8


def _pseudo_counts(n_classes: int) -> Floats:
    wrong = (1 - PRIOR_ACCURACY) / max(n_classes - 1, 1)
    return PRIOR_STRENGTH * normalise(np.where(np.eye(n_classes), PRIOR_ACCURACY, wrong))


def fit(dataset: Dataset, training: Training) -> Model:
    # Chosen gold may replace a guess. On a lone annotation it would add a biased task to the fit.
    is_fair = selection.random_gold(dataset) | (dataset.annotations.per_task > 1)
    dataset = dataset.hiding_gold(~is_fair)
    annotations, gold = dataset.annotations, dataset.gold
    if not dataset.informative.all():
        annotations, gold = annotations.of_tasks(dataset.informative), gold[dataset.informative]
    em = _shortlisted_em if is_wide(annotations) and annotations.n_tasks else _em
    names = ("answers", "expected", "row_totals", "log_prior")
    arrays = dict(zip(names, em(annotations, gold, training), strict=True))
    return Model("dawid_skene", annotations.classes, annotations.annotators, arrays)


def _em(annotations: Annotations, gold: Indices, training: Training) -> _Fit:
    n_classes, n_annotators = annotations.n_classes, len(annotations.annotators)
    answers, gave = annotations.incidence()
    annotator, label = np.divmod(answers, n_classes)
    pseudo_counts = _pseudo_counts(n_classes)[label]

    posterior = set_to_gold(normalise(annotations.votes()), gold)
    following = Expectation(gave.T @ posterior, posterior.sum(axis=0))
    blocks = Blocks(gave, n_classes)
    changes: list[float] = []
    del gave

    def e_step(tasks: slice, log_likelihood: Floats) -> Floats:
        belief = set_to_gold(softmax(log_likelihood + log_prior), gold[tasks])
        changes.append(np.abs(belief - posterior[tasks]).max(initial=0))
        posterior[tasks] = belief
        return belief

    for iteration in range(training.max_iterations):
        # M step
        expected, class_sizes = following
        row_totals = sum_rows(annotator, expected, n_annotators) + PRIOR_STRENGTH
        log_confusion = np.log((expected + pseudo_counts) / row_totals[annotator])
        log_prior = np.log(normalise(class_sizes + 1))

        changes.clear()
        following = blocks.expect(log_confusion, e_step)
        training.progress((iteration + 1) / training.max_iterations)
        if max(changes) < TOLERANCE:
            break
    return answers, expected, row_totals, log_prior


def _shortlisted_em(annotations: Annotations, gold: Indices, training: Training) -> _Fit:
    lists, n_classes = Shortlists(annotations, gold), annotations.n_classes
    pseudo_counts = _pseudo_counts(n_classes)[lists.label, lists.truth]
    shape, posterior = (len(annotations.annotators), n_classes), lists.votes
    for iteration in range(training.max_iterations):
        expected = lists.cells(posterior)
        row_totals = tally(lists.annotator, lists.truth, shape, expected.data) + PRIOR_STRENGTH
        confusion = (expected.data + pseudo_counts) / row_totals[lists.annotator, lists.truth]
        log_prior = np.log(normalise(lists.class_sizes(posterior) + 1))
        previous, posterior = posterior, lists.posterior(np.log(confusion), log_prior)
        training.progress((iteration + 1) / training.max_iterations)
        if np.abs(posterior - previous).max() < TOLERANCE:
            break
    return lists.answers, expected, row_totals, log_prior


def load(model: Model, _device: Device) -> Predictor:
    n_classes = len(model.classes)
    rows = positions(model.annotators)
    pseudo_counts = _pseudo_counts(n_classes)
    # A last row for the annotators that training never saw.
    row_totals = np.vstack([model.arrays["row_totals"], np.full(n_classes, PRIOR_STRENGTH)])

    def posterior(annotations: Annotations) -> Floats:
        answers, gave = annotations.incidence()
        who, label = np.divmod(answers, n_classes)
        annotator = look_up(annotations.annotators, rows, missing=len(rows))[who]
        answer = annotator * n_classes + label
        seen = rows_at(model.arrays["answers"], model.arrays["expected"], answer)
        log_confusion = np.log((seen + pseudo_counts[label]) / row_totals[annotator])
        return softmax(gave @ log_confusion + model.arrays["log_prior"])

    return lambda annotations, _counts: np.concatenate(list(map(posterior, annotations.chunks())))
