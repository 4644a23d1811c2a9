"""EM for datasets with many classes: a task's truth is sought among the classes it was given.

Dense tables grow as answers x classes and tasks x classes: gigabytes, with 200 classes and a few
thousand annotators. Nearly all of that is the chance of a class that nobody chose. Leaving it out
while fitting makes the tables sparse. Predictions still cover every class.
"""

from typing import TYPE_CHECKING

import numpy as np

from labelfuse_models.core.data import NO_CLASS, Annotations, Floats, Indices, distinct, spans

if TYPE_CHECKING:
    from scipy.sparse import csr_array

FEW_CLASSES = 16
MOST_DENSE_CELLS = 2**22


def is_wide(annotations: Annotations) -> bool:
    n_classes = annotations.n_classes
    answers = min(len(annotations), len(annotations.annotators) * n_classes)
    return (
        n_classes > FEW_CLASSES and (answers + annotations.n_tasks) * n_classes > MOST_DENSE_CELLS
    )


class Shortlists:
    """A candidate is a task with a class on its shortlist. A cell is an answer with a true class.

    Every task must have an annotation.
    """

    def __init__(
        self, annotations: Annotations, gold: Indices, weight: Floats | None = None
    ) -> None:
        """An annotation's `weight` is its say on its task. In the counts it is a whole one."""
        from scipy.sparse import csr_array

        self._n_tasks, self._n_classes = n_tasks, n_classes = (
            annotations.n_tasks,
            annotations.n_classes,
        )
        known = np.flatnonzero(gold != NO_CLASS)
        chosen = annotations.task * n_classes + annotations.label
        candidates, candidate = distinct(
            np.concatenate([chosen, known * n_classes + gold[known]]), below=n_tasks * n_classes
        )
        self._task, self.candidate_class = np.divmod(candidates, n_classes)
        self._starts = np.searchsorted(self._task, np.arange(n_tasks))
        self._is_known = gold[self._task] != NO_CLASS
        self._is_truth = gold[self._task] == self.candidate_class
        lengths = annotations.per_task[self._task]
        votes = np.bincount(candidate[: len(chosen)], weight, len(candidates))
        self.votes = self._clamped(votes / np.bincount(annotations.task, weight)[self._task])

        self.answers, answer = distinct(
            annotations.answer, below=len(annotations.annotators) * n_classes
        )
        entries = spans(annotations.starts[self._task], lengths)
        keys = answer[entries] * n_classes
        keys += np.repeat(self.candidate_class, lengths)
        cells, cell = distinct(keys, below=len(self.answers) * n_classes)
        self._answer, self.truth = np.divmod(cells, n_classes)
        self.annotator, self.label = np.divmod(self.answers[self._answer], n_classes)
        layout = (np.ones(len(cell)), cell, np.append(0, np.cumsum(lengths)))
        self._link = csr_array(layout, shape=(len(candidates), len(cells)))
        self._heard = self._link
        if weight is not None and (weight != 1).any():
            self._heard = csr_array((weight[entries], *layout[1:]), shape=self._link.shape)

    def cells(self, belief: Floats) -> "csr_array":
        """From a belief per candidate to counts: (answers, classes), with `data` in cell order."""
        return self._table(self._link.T @ belief, self._answer, self.truth, len(self.answers))

    def by_task(self, belief: Floats) -> "csr_array":
        return self._table(belief, self._task, self.candidate_class, self._n_tasks)

    def of_candidates(self, by_task: Floats) -> Floats:
        return by_task[self._task]

    def class_sizes(self, belief: Floats) -> Floats:
        return np.bincount(self.candidate_class, belief, self._n_classes).astype(np.float64)

    def posterior(self, log_likelihood: Floats, log_prior: Floats) -> Floats:
        """From a log-likelihood per cell to a belief per candidate."""
        logits = self._heard @ log_likelihood + log_prior[self.candidate_class]
        scores = np.exp(logits - np.maximum.reduceat(logits, self._starts)[self._task])
        return self._clamped(scores / np.add.reduceat(scores, self._starts)[self._task])

    def _clamped(self, belief: Floats) -> Floats:
        return np.where(self._is_known, self._is_truth, belief)

    def _table(self, values: Floats, rows: Indices, columns: Indices, n_rows: int) -> "csr_array":
        from scipy.sparse import csr_array

        layout = (values, columns, np.searchsorted(rows, np.arange(n_rows + 1)))
        return csr_array(layout, shape=(n_rows, self._n_classes))
