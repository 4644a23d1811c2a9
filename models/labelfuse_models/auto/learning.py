"""Learns the evidence from a history, and scores the gold tasks as if they were new.

The weights of the scores are fitted on gold. If a task's own gold had shaped its scores, the
weights would learn to trust the leak. So the gold is split into folds, and each fold is scored by
evidence that has seen neither its gold nor its annotations.
"""

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array

from labelfuse_models.auto.confusion import one_hot
from labelfuse_models.auto.consensus import consensus, shortlisted_consensus
from labelfuse_models.auto.evidence import SCORES, Evidence, Network, damping
from labelfuse_models.auto.regression import fit_softmax
from labelfuse_models.auto.stack import Examples, caution
from labelfuse_models.auto.stated import stated_sums
from labelfuse_models.data import Annotations, Floats, History, Indices, Mask, Table, dense, rows_at
from labelfuse_models.errors import MissingExtra
from labelfuse_models.methods import superla
from labelfuse_models.model import Training
from labelfuse_models.probability import normalise
from labelfuse_models.shortlists import is_wide

if TYPE_CHECKING:
    from labelfuse_models.superla.training import Trained

PLENTY_OF_GOLD = 200
"""From here on there are five folds and not ten, and SuperLA joins in if it is installed."""

# A few dozen weights need no more examples than this, counted as tasks times classes.
MAX_EXAMPLE_CELLS = 100_000
# Each gold task is shown whole, with one annotation, with two, and with a random number.
PREFIX_WEIGHTS = (0.45, 0.2, 0.2, 0.15)

CLASS_PRIOR_STRENGTH = 10
REMAPPING_STRENGTH = 3
RESIDUAL_PRECISION = 0.5


@dataclass(frozen=True)
class Learned:
    evidence: Evidence
    network: "Trained | None"
    examples: Examples | None
    """None with no gold."""


def learn(history: History, training: Training) -> Learned:
    gold_tasks = history.gold_order(training.seed)
    source = _Source(history, gold_tasks, training.between(0, 0.2))
    n_folds = 5 if len(gold_tasks) >= PLENTY_OF_GOLD else min(10, len(gold_tasks))
    fold = np.arange(len(gold_tasks)) % max(n_folds, 1)
    random = np.random.default_rng(training.seed)
    most = max(1, MAX_EXAMPLE_CELLS // history.annotations.n_classes // max(n_folds, 1))

    parts, served = [], None
    for number in range(n_folds):
        step = training.between(0.2 + 0.8 * number / n_folds, 0.2 + 0.8 * (number + 1) / n_folds)
        step.progress(0)
        network = _train_network(source, fold == number, step)
        served = served or network
        shown = np.flatnonzero(fold == number)[:most]
        parts.append(
            prefix_examples(
                source.evidence(without=fold == number),
                network.logits if network else None,
                source.on_gold.take(shown),
                source.gold[shown],
                random,
            )
        )
    evidence = source.evidence(without=np.zeros(len(fold), dtype=np.bool_))
    return Learned(evidence, served, Examples.join(parts) if parts else None)


def _train_network(source: "_Source", validation: Mask, training: Training) -> "Trained | None":
    if len(source.gold) < PLENTY_OF_GOLD or source.is_wide:
        return None
    try:
        train = superla.trainer()
    except MissingExtra:
        return None
    return train(source.on_gold, source.gold, validation, training)


def prefix_examples(
    evidence: Evidence,
    network: Network | None,
    annotations: Annotations,
    gold: Indices,
    random: np.random.Generator,
) -> Examples:
    """Show the tasks whole and in part, so that probabilities hold from the first annotation."""
    arrival = annotations.random_arrival(random)
    some = random.integers(1, annotations.per_task + 1)[annotations.task]
    prefixes = [annotations, *(annotations.where(arrival < most) for most in (1, 2, some))]
    return Examples(
        scores=np.concatenate([evidence.scores(one, None, network) for one in prefixes]),
        per_task=np.concatenate([one.per_task for one in prefixes]),
        gold=np.tile(gold, len(prefixes)),
        row_weights=np.repeat(PREFIX_WEIGHTS, len(gold)),
    )


class _Source:
    """Counts the tasks without gold once, and then any part of the gold on top of them."""

    def __init__(self, history: History, gold_tasks: Indices, training: Training) -> None:
        self._annotations = annotations = history.annotations
        self._gold_tasks = gold_tasks
        self._caution = caution(len(gold_tasks))
        self.on_gold, self.gold = annotations.take(gold_tasks), history.gold[gold_tasks]

        # A regression or a network has a weight for every answer and class, as dense tables do.
        self.is_wide = is_wide(annotations)

        shared = np.flatnonzero(annotations.per_task > 1)
        fit = shortlisted_consensus if self.is_wide and len(shared) else consensus
        on_shared = fit(annotations.take(shared), training.progress)
        self._class_prior = normalise(on_shared.sum(axis=0) + 1)
        self._consensus_on_gold = normalise(self.on_gold.votes())
        both = self.on_gold.per_task > 1
        self._consensus_on_gold[both] = dense(on_shared[np.searchsorted(shared, gold_tasks[both])])
        free = ~history.has_gold[shared]
        self._belief = self._spread(shared[free], on_shared[np.flatnonzero(free)])

        self._answers, gave = annotations.incidence()
        self._cells = self._table(gave.T @ self._belief)
        self._gave_on_gold = gave[gold_tasks]

    def evidence(self, *, without: Mask) -> Evidence:
        """Leave out the marked gold tasks altogether."""
        annotations, n_classes = self._annotations, self._annotations.n_classes
        truth = one_hot(self.gold, n_classes) * ~without[:, None]
        gold_cells = self._table(self._gave_on_gold.T @ self._table(truth))
        belief = self._belief + self._spread(self._gold_tasks, truth)
        evidence = Evidence(
            annotators=annotations.annotators,
            work=np.bincount(annotations.annotator, minlength=len(annotations.annotators)),
            answers=self._answers,
            cells=self._cells + gold_cells,
            gold_cells=gold_cells,
            residual=gold_cells * 0,
            class_prior=self._class_prior,
            gold_class_prior=normalise(
                truth.sum(axis=0) + self._caution * CLASS_PRIOR_STRENGTH * self._class_prior
            ),
            remapping=normalise(
                self._consensus_on_gold.T @ truth
                + self._caution * REMAPPING_STRENGTH * np.eye(n_classes)
            ),
            stated=stated_sums(annotations, belief),
        )
        if without.all() or self.is_wide:
            return evidence
        return replace(evidence, residual=self._residual(evidence, np.flatnonzero(~without)))

    def _table(self, table: Table) -> Table:
        return csr_array(table) if self.is_wide else table

    def _spread(self, tasks: Indices, rows: Table) -> Table:
        """A table of all tasks, with these rows for some and zeros for the rest."""
        shape, places = (self._annotations.n_tasks, len(tasks)), (tasks, np.arange(len(tasks)))
        return csr_array((np.ones(len(tasks)), places), shape=shape) @ self._table(rows)

    def _residual(self, evidence: Evidence, kept: Indices) -> Floats:
        """A ridge regression from who said what to what the remapped consensus still misses."""
        annotations, n_classes = self.on_gold.take(kept), self.on_gold.n_classes
        offset = np.concatenate(
            [
                evidence.scores(part, None, None)[:, :, SCORES.index("remapped")]
                for part in annotations.chunks()
            ]
        )
        answers, gave = annotations.incidence()
        design = gave.multiply(damping(annotations.per_task)).tocsr()
        transposed = design.T.tocsr()
        fitted = fit_softmax(
            lambda flat: design @ flat.reshape(-1, n_classes) + offset,
            lambda residual: (transposed @ residual).ravel(),
            self.gold[kept],
            row_weights=np.ones(len(kept)),
            prior_mean=np.zeros(len(answers) * n_classes),
            prior_precision=self._caution * RESIDUAL_PRECISION,
            tolerance=1e-6,
        )
        return rows_at(answers, fitted.reshape(-1, n_classes), self._answers)
