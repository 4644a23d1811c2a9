"""Leaving out each annotation of a task in turn."""

import numpy as np

from labelfuse_models.core.counts import AnnotatorCounts, count
from labelfuse_models.core.explanation import without_each
from labelfuse_models.core.simulation import simulate_crowd


def test_the_statistics_are_read_once_however_often_a_predictor_asks():
    crowd = simulate_crowd(classes="xyz", accuracies=[0.6] * 5, n_tasks=20, per_task=5, seed=0)
    given, reads = crowd.annotations, []
    table = count(given, crowd.gold).table

    def counts(annotators):
        reads.append(annotators)
        return AnnotatorCounts(table[[given.annotators.index(who) for who in annotators]])

    def predictor(_copies, counts):
        return [counts([who]).table[0] for who in reversed(given.annotators)]

    seen = without_each(predictor, given.take(np.array([0])), counts, np.arange(5))
    np.testing.assert_array_equal(seen, table[::-1])
    assert len(reads) == 1
