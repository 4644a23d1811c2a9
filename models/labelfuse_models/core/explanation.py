"""How far each annotation moved a task's answer."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from labelfuse_models.core.counts import AnnotatorCounts, CountsSource
from labelfuse_models.core.data import Annotations, Floats, Indices
from labelfuse_models.core.model import Predictor


def without_each(
    predictor: Predictor, task: Annotations, counts: CountsSource, entries: Indices
) -> Floats:
    """Answer one task again with each of these annotations left out: (entries, classes)."""
    everyone = cache(lambda: counts(task.annotators))
    row_of = {who: row for row, who in enumerate(task.annotators)}

    def read_once(annotators: Sequence[str]) -> AnnotatorCounts:
        """A predictor asks again for each chunk of copies, and they all have the same people."""
        known, rows = everyone(), [row_of[who] for who in annotators]
        elsewhere = None if known.elsewhere is None else known.elsewhere[rows]
        return AnnotatorCounts(known.table[rows], elsewhere)

    copies = task.take(np.zeros(len(entries), dtype=np.intp))
    entry = np.tile(np.arange(len(task)), len(entries))
    return predictor(copies.where(entry != entries[copies.task]), read_once)
