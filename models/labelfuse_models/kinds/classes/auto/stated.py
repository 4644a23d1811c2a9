"""Stated confidence and second choices as evidence, weighted by how far each annotator's hold.

An annotator's confidence counts as much as it has been higher when they were right than when they
were wrong, so someone who always says 1 gains nothing by it. Estimates start from the crowd's.
"""

from dataclasses import replace

import numpy as np

from labelfuse_models.core.data import NO_CLASS, NO_ROW, Annotations, Floats, Indices, Table, tally
from labelfuse_models.core.probability import leaders

STRENGTH = 10
MAX_LOG_ODDS = 3
LEAST_VARIANCE = 0.05**2

# Each statistic is a weighted mean. With no data at all, it has the value given here.
_PRIORS = {
    "confidence": 0.8,
    "variance": 0.2**2,
    "offset_when_right": 0.02,
    "offset_when_wrong": -0.06,
    "second_when_right": 0.5,
    "second_when_wrong": 0.5,
    "second_is_truth": 0.6,
}
_MODEL_PRIORS = _PRIORS | {"offset_when_right": 0.03, "offset_when_wrong": -0.12}
"""A model's probabilities are taken to say more than a person's confidence does."""
N_STATISTICS = len(_PRIORS)


def with_implied_confidence(given: Annotations) -> Annotations:
    """Probabilities state a confidence, and a second choice where one class is clearly second."""
    if given.distributions is None:
        return given
    entries = np.flatnonzero(given.distributions.row != NO_ROW)
    table, each = given.distributions.table[given.distributions.row[entries]], range(len(entries))
    confidence, second = given.confidence.copy(), given.second_choice.copy()
    stated = confidence[entries]
    confidence[entries] = np.where(np.isnan(stated), table[each, given.label[entries]], stated)
    if given.n_classes > 2:
        table[each, given.label[entries]] = 0
        is_clear = (leaders(table).sum(axis=1) == 1) & (second[entries] == NO_CLASS)
        second[entries[is_clear]] = table[is_clear].argmax(axis=1)
    return replace(given, confidence=confidence, second_choice=second, distributions=None)


def stated_sums(annotations: Annotations, *beliefs: Table) -> Floats:
    """(annotators, 2 * statistics): each one's weighted sum, then each one's weight.

    The `beliefs` add up to a row per task, of zeros for a task that is to be left out.
    """
    annotations = with_implied_confidence(annotations)
    n_annotators, who = len(annotations.annotators), annotations.annotator
    has_confidence = ~np.isnan(annotations.confidence)
    has_second = annotations.second_choice != NO_CLASS
    if not has_confidence.any() and not has_second.any():
        return np.zeros((n_annotators, 2 * N_STATISTICS))

    def total(values: Floats) -> Floats:
        return np.bincount(who, values, n_annotators).astype(np.float64)

    belief: Table = sum(beliefs[1:], beliefs[0])
    counted = belief.sum(axis=1)[annotations.task]
    right = belief[annotations.task, annotations.label]
    wrong = np.maximum(counted - right, 0)
    stated = counted * has_confidence
    confidence = np.nan_to_num(annotations.confidence)
    offset = confidence - (total(stated * confidence) / np.maximum(total(stated), 1e-9))[who]
    second_right = belief[annotations.task, annotations.second_choice] * has_second
    weighted_and_weight = [
        (stated * confidence, stated),
        (stated * offset**2, stated),
        (right * has_confidence * offset, right * has_confidence),
        (wrong * has_confidence * offset, wrong * has_confidence),
        (right * has_second, right),
        (wrong * has_second, wrong),
        (second_right, wrong * has_second),
    ]
    return np.column_stack([total(pair[side]) for side in (0, 1) for pair in weighted_and_weight])


class Stated:
    """The last row stands for anyone the sums do not cover."""

    def __init__(self, sums: Floats) -> None:
        weighted, weight = np.hsplit(np.pad(sums, [(0, 1), (0, 0)]), 2)
        usual, of_models = (np.array(list(one.values())) for one in (_PRIORS, _MODEL_PRIORS))
        crowd = (weighted.sum(axis=0) + STRENGTH * usual) / (weight.sum(axis=0) + STRENGTH)
        priors = np.array([crowd, of_models])[:, None]
        self._means = (weighted + STRENGTH * priors) / (weight + STRENGTH)
        self._is_blank = not sums.any()

    def log_likelihoods(self, given: Annotations, rows: Indices, weight: Floats) -> Floats | float:
        """What confidences and second choices add for each task and true class."""
        given = with_implied_confidence(given)
        has_second, n_classes = given.second_choice != NO_CLASS, given.n_classes
        if self._is_blank and np.isnan(given.confidence).all() and not has_second.any():
            return 0.0
        means = self._means[given.is_machine.astype(np.intp), rows][given.annotator]
        usual, variance, if_right, if_wrong, *second_rates = means.T

        # Two normal distributions of one variance, whose log ratio is linear in the confidence.
        slope = (if_right - if_wrong) / np.maximum(variance, LEAST_VARIANCE)
        log_odds = slope * (given.confidence - usual - (if_right + if_wrong) / 2)
        for_label = np.clip(np.nan_to_num(log_odds), -MAX_LOG_ODDS, MAX_LOG_ODDS)

        if_right, if_wrong, hit = np.clip(second_rates, 0.02, 0.98)
        for_label += np.log(
            np.where(has_second, if_right / if_wrong, (1 - if_right) / (1 - if_wrong))
        )
        if n_classes == 2:
            return given.votes(weight * for_label)
        # Both are measured from the classes that are neither the first choice nor the second.
        for_rest = has_second * np.log((1 - hit) * (n_classes - 1) / (n_classes - 2))
        for_second = weight * (np.log(hit * (n_classes - 1)) - for_rest)
        task, second = given.task[has_second], given.second_choice[has_second]
        added = tally(task, second, (given.n_tasks, n_classes), for_second[has_second])
        return given.votes(weight * (for_label - for_rest)) + added
