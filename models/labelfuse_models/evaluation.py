"""Cross-validates every method on a history's own gold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelfuse_models import picking
from labelfuse_models.counts import counts_in
from labelfuse_models.data import Dataset, Floats
from labelfuse_models.errors import MissingExtra, TooLittleData
from labelfuse_models.metrics import ReliabilityBin, accuracy_interval, reliability, score
from labelfuse_models.model import Training
from labelfuse_models.offline import trained_on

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


@dataclass(frozen=True)
class Evaluation:
    gold_tasks: int
    folds: int
    methods: list[MethodScores]
    skipped: dict[str, str]
    """The methods that could not be trained, and why."""
    chosen_gold_tasks: int = 0
    """These were not scored, and are not among `gold_tasks`."""


def evaluate(history: Dataset, methods: Sequence[str], training: Training) -> Evaluation:
    """Each fold's gold is hidden in turn. Its annotations stay, as in real use."""
    picking.require_gold(history, LEAST_GOLD, "an evaluation")
    tasks = picking.without_chosen_gold(history).gold_order(training.seed)
    fold = np.full(len(history.tasks), -1)
    fold[tasks] = np.arange(len(tasks)) % FOLDS
    gold = np.concatenate([history.gold[fold == number] for number in range(FOLDS)])

    def predict(method: str, number: int, step: int) -> Floats:
        steps = FOLDS * len(methods)
        part = training.between(step / steps, (step + 1) / steps)
        part.progress(0)
        shown = history.hiding_gold(fold == number)
        predictor = trained_on(shown, method, part, "cpu")
        return predictor(history.annotations.of_tasks(fold == number), counts_in(shown))

    results, skipped = [], {}
    for index, method in enumerate(methods):
        try:
            table = np.concatenate([predict(method, n, index * FOLDS + n) for n in range(FOLDS)])
        except TooLittleData:
            skipped[method] = f"too little gold is left once one fold in {FOLDS} is hidden"
        except MissingExtra as error:
            skipped[method] = str(error)
        else:
            scores = score(table, gold)
            results.append(
                MethodScores(
                    method,
                    scores.accuracy,
                    accuracy_interval(scores.accuracy, scores.tasks),
                    scores.log_loss,
                    scores.ece,
                    reliability(table, gold),
                )
            )
    return Evaluation(len(tasks), FOLDS, results, skipped, int(history.has_gold.sum()) - len(tasks))
