"""Cross-validates every method on a dataset's own gold."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.answers import Values
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Dataset, Mask
from labelfuse_models.core.metrics import (
    ReliabilityBin,
    accuracy_interval,
    binned,
    calibration_error,
)
from labelfuse_models.core.model import Training
from labelfuse_models.errors import MissingExtra, TooLittleData
from labelfuse_models.kinds.protocol import Estimates, Marks, QuestionKind

FOLDS = 5
LEAST_GOLD = 10


@dataclass(frozen=True)
class MethodScores:
    method: str
    accuracy: float
    accuracy_interval: tuple[float, float]
    log_loss: float
    ece: float
    reliability: list[ReliabilityBin]
    measures: dict[str, float] = field(default_factory=dict)
    """Those that only this kind has, such as `rmse` or `micro_f1`."""


@dataclass(frozen=True)
class Evaluation:
    gold_tasks: int
    folds: int
    methods: list[MethodScores]
    skipped: dict[str, str]
    """The methods that could not be trained, and why."""
    chosen_gold_tasks: int = 0
    """These were not scored, and are not among `gold_tasks`."""


def evaluate(
    kind: QuestionKind, dataset: Dataset, methods: Sequence[str], training: Training
) -> Evaluation:
    """Score the methods with each fold's gold hidden in turn. Its annotations stay, as in use."""
    folds = gold_folds(dataset, training.seed, "an evaluation")

    def marked(method: str, fold: Mask, step: int) -> tuple[Marks, Estimates, Values]:
        steps = FOLDS * len(methods)
        part = training.between(step / steps, (step + 1) / steps)
        part.progress(0)
        shown, scored = dataset.hiding_gold(fold), dataset.take(np.flatnonzero(fold))
        predictor = kind.trained_on(method, shown, part)
        estimates = predictor(scored.annotations, counts_in(shown))
        return kind.marks(scored, estimates), estimates, kind.truths(scored).value

    results, skipped, size = [], {}, int(np.sum(folds))
    for index, method in enumerate(methods):
        try:
            parts = [marked(method, one, index * FOLDS + n) for n, one in enumerate(folds)]
        except TooLittleData:
            skipped[method] = f"too little gold is left once one fold in {FOLDS} is hidden"
        except MissingExtra as error:
            skipped[method] = str(error)
        else:
            marks, *rest = zip(*parts, strict=True)
            right, confidence, loss = map(np.concatenate, zip(*marks, strict=True))
            more = kind.further_scores(*map(np.concatenate, rest))
            accuracy, bins = float(right.mean()), binned(confidence, right)
            scores = (accuracy, accuracy_interval(accuracy, size), float(loss.mean()))
            results.append(MethodScores(method, *scores, calibration_error(bins), bins, more))
    return Evaluation(size, FOLDS, results, skipped, int(dataset.has_gold.sum()) - size)


def gold_folds(dataset: Dataset, seed: int, purpose: str) -> list[Mask]:
    """Divide the gold that is not known to be chosen."""
    selection.require_gold(dataset, LEAST_GOLD, purpose)
    tasks = selection.without_chosen_gold(dataset).gold_order(seed)
    return [np.isin(np.arange(len(dataset.tasks)), tasks[n::FOLDS]) for n in range(FOLDS)]
