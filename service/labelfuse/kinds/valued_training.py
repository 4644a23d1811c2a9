"""Trains a model of ratings, tags or comparisons, and decides whether it may go live."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from labelfuse_models import gate, holdout, metrics, model_file, picking
from labelfuse_models.answers import Truths, Values
from labelfuse_models.data import NO_CLASS, Annotations, Dataset, Floats, Mask
from labelfuse_models.model import Model, Training
from labelfuse_models.workforce import Workforce

LEAST_GOLD_TO_OVERTURN = 10


class Trainable(Protocol):
    def fit(self, dataset: Dataset, training: Training) -> Model: ...
    def answering(self, model: Model | None) -> Callable[[Annotations], Floats]: ...
    def baseline(self, given: Annotations, workforce: Workforce | None = None) -> Floats: ...
    def backing(self, given: Annotations) -> Floats: ...
    def truths(self, dataset: Dataset) -> Truths: ...
    def best(self, estimates: Floats) -> tuple[Values, Mask]: ...
    def chance_of(self, estimates: Floats, values: Values) -> Floats: ...
    def is_right(self, values: Values, truth: Values) -> Mask: ...
    def further_scores(self, estimates: Floats, truth: Values) -> dict[str, float]: ...


def train_and_judge(
    kind: Trainable, dataset: Dataset, training: Training, live: tuple[Model, Model] | None
) -> dict[str, Any]:
    """Give the columns of the new version. The held-out gold is that of `holdout`."""
    is_random = picking.random_gold(dataset)
    held_out, twin = holdout.held_out_tasks(dataset), None
    model = kind.fit(dataset, training.between(0, 0.5 if held_out.any() else 1))
    if held_out.any():
        twin = kind.fit(dataset.hiding_gold(held_out), training.between(0.5, 1))
    scores = held_back = None
    if (scored := held_out & is_random).any():
        ours = _Trial(kind, twin, dataset, scored)
        scores = ours.scores()
        theirs = _Trial(kind, live[1] if live else None, dataset, scored)
        held_back = holdout.why_short(
            (ours.right, theirs.right),
            (ours.loss, theirs.loss),
            errors=1 if live else holdout.ERRORS_FOR_A_FIRST,
        )
    held_back = held_back or _why_overturning(kind, model, live[0] if live else None, dataset)
    return {
        "kind": "auto",
        "annotations": len(dataset.annotations),
        "gold_tasks": int(dataset.has_gold.sum()),
        "random_gold_tasks": int(is_random.sum()),
        "held_out": scores,
        "held_back": held_back,
        "model": model_file.dump(model),
        "twin": twin and model_file.dump(twin),
    }


class _Trial:
    """A model's answers to some tasks that have gold."""

    def __init__(self, kind: Trainable, model: Model | None, dataset: Dataset, tasks: Mask) -> None:
        self._kind, self._truth = kind, kind.truths(dataset.hiding_gold(~tasks)).value
        self._estimates = kind.answering(model)(dataset.annotations.of_tasks(tasks))
        self._values = kind.best(self._estimates)[0]
        self.right = kind.is_right(self._values, self._truth).astype(np.float64)
        chance = kind.chance_of(self._estimates, self._truth)
        self.loss = -np.log(np.maximum(chance, metrics.LOG_LOSS_FLOOR))

    def scores(self) -> dict[str, float]:
        confidence = self._kind.chance_of(self._estimates, self._values)
        return {
            "tasks": len(self.right),
            "accuracy": float(self.right.mean()),
            "log_loss": float(self.loss.mean()),
            "ece": metrics.calibration_error(metrics.binned(confidence, self.right)),
        } | self._kind.further_scores(self._estimates, self._truth)


def _why_overturning(
    kind: Trainable, model: Model, live: Model | None, dataset: Dataset
) -> str | None:
    """Object to many changes of labels that the live model shares with the plain baseline.

    A fair sample of gold can back any number, since a whole crowd may rate too high.
    """
    others = np.flatnonzero((dataset.gold == NO_CLASS) & (dataset.annotations.per_task > 0))
    asked = dataset.annotations.take(
        np.random.default_rng(0).permutation(others)[: gate.MOST_TASKS]
    )
    # Copies and guesses, as the candidate has them, do not sway the baseline.
    plain, is_tie = kind.best(kind.baseline(asked, Workforce.stored_in(model)))
    ours, theirs = (kind.best(kind.answering(one)(asked))[0] for one in (model, live))
    is_agreed = kind.is_right(theirs, plain) & ~is_tie
    if live is None:  # a first model is meant to improve on the baseline
        is_unanimous = np.bincount(
            asked.task, kind.backing(asked), asked.n_tasks
        ) == asked.per_task * (asked.per_task - 1)
        is_agreed &= is_unanimous & (asked.per_task > 2)
    agreed, changed = int(is_agreed.sum()), int((is_agreed & ~kind.is_right(ours, theirs)).sum())
    if agreed < gate.LEAST_TASKS:
        return None
    if metrics.accuracy_interval(changed / agreed, agreed)[0] <= gate.MOST_OVERTURNED:
        return None

    if (is_fair := picking.random_gold(dataset)).sum() >= LEAST_GOLD_TO_OVERTURN:
        new, old = (_Trial(kind, one, dataset, is_fair).loss.mean() for one in (model, live))
        if new < old:
            return None
    return gate.overturning(
        changed, agreed, "the live model and the plain baseline" if live else None
    )
