"""Leaving out each annotation of a task in turn."""

import numpy as np

from labelfuse_models.core import data
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.explanation import without_each
from labelfuse_models.core.simulation import simulate_crowd
from labelfuse_models.kinds.classes.methods import auto


def test_the_statistics_are_read_once_however_many_chunks_there_are(monkeypatch):
    crowd = simulate_crowd(classes="xyz", accuracies=[0.6] * 5, n_tasks=20, per_task=5, seed=0)
    task, source, reads = crowd.annotations.take(np.array([0])), counts_in(crowd), []
    expected = [auto.untrained(task.where(np.arange(5) != n), source)[0] for n in range(5)]

    def counts(annotators):
        reads.append(annotators)
        return source(annotators)

    monkeypatch.setattr(data, "CHUNK_CELLS", 10)
    np.testing.assert_allclose(without_each(auto.untrained, task, counts, np.arange(5)), expected)
    assert len(reads) == 1
