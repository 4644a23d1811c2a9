"""The held-out scores, the gate and the weight of a classifier of tags or ratings."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from labelfuse.engine.classifier.loading import Classifiers
from labelfuse.engine.classifier.outputs import estimates_of, head_of
from labelfuse.engine.classifier.training.scoring import MOST_RETRIED, ScoresAndObjection
from labelfuse.engine.model_versions.live_models import UnusableModel
from labelfuse.projects.store import Project
from labelfuse_models.core import metrics
from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.text import valued_evidence
from labelfuse_models.text.card import KIND, Card
from labelfuse_models.text.examples import Examples
from labelfuse_models.text.heads import RatingHead, TagHead
from labelfuse_models.training import gate


class ValuedTrial:
    """A new classifier against the examples' reference, in the tags that it was trained on."""

    def __init__(self, project: Project, examples: Examples, card: Card, unbiased: Floats) -> None:
        """`unbiased` has a row per example, with zeros where no model left it out."""
        self._project, self._examples, self._card = project, examples, card
        self._unbiased, self._is_unbiased = unbiased, unbiased.any(axis=1)
        self._head = (
            TagHead(card.class_prior) if card.question == "tags" else head_of(project, card)
        )
        if isinstance(self._head, RatingHead):
            self._head = self._head.calibrated(
                unbiased[self._is_unbiased], examples.reference[self._is_unbiased]
            )

    def finished_card(self) -> Card:
        examples, head = self._examples, self._head
        rows = self._is_unbiased & ~np.isnan(examples.from_the_rest[:, 0])
        weight = valued_evidence.fit_weight(
            head,
            examples.from_one[rows],
            head.estimates(self._unbiased[rows]),
            examples.from_the_rest[rows],
        )
        factor = head.spread_factor if isinstance(head, RatingHead) else 1.0
        return replace(self._card, voice_weight=weight, spread_factor=factor)

    def verdict(self, held_out: Indices, live: Classifiers) -> ScoresAndObjection:
        if not len(held_out):
            return None, None
        return self._scores(held_out), self._why_worse(held_out, live)

    def _scores(self, rows: Indices) -> dict[str, float]:
        kind = self._project.question_kind
        estimates = self._head.estimates(self._unbiased[rows])
        values, truth = kind.best(estimates)[0], kind.best(self._examples.reference[rows])[0]
        right = kind.is_right(values, truth).astype(np.float64)
        chance = np.maximum(kind.chance_of(estimates, truth), metrics.LOG_LOSS_FLOOR)
        bins = metrics.binned(kind.chance_of(estimates, values), right)
        return {
            "tasks": len(rows),
            "accuracy": float(right.mean()),
            "log_loss": float(-np.log(chance).mean()),
            "ece": metrics.calibration_error(bins),
        } | kind.further_scores(estimates, truth)

    def why_constant(
        self, held_out: Indices, trained: Indices, classify: Callable[[list[str]], Floats]
    ) -> str | None:
        """Where few texts are held out, it must at least have learned those it trained on."""
        if len(held_out) >= gate.LEAST_TASKS:
            rows, table, tasks = held_out, self._unbiased[held_out], "held-out tasks"
        elif len(trained) >= gate.LEAST_TASKS:
            rows, tasks = trained[:: max(len(trained) // MOST_RETRIED, 1)], "of its training tasks"
            table = classify(self._examples.texts_at(rows))
        else:
            return None
        ours, constant = self._errors(table, rows), self._errors(self._card.class_prior[None], rows)
        if gate.is_clearly_smaller(ours, constant):
            return None
        return f"on {len(rows)} {tasks} it is no better than a constant answer: " + _against(
            ours, constant, "the mean label"
        )

    def _why_worse(self, held_out: Indices, live: Classifiers) -> str | None:
        project, examples = self._project, self._examples
        if (version := project.live_models.get(KIND)) is None:
            return None
        try:
            card = live.card(project, version)
            rows = held_out[~card.has_trained_on(examples.tasks_at(held_out))]
            if len(rows) < gate.LEAST_TASKS:
                return None
            table = live.predict(project, version, examples.texts_at(rows))
        except UnusableModel:
            return None  # a damaged model is no rival
        # The two may have learned different tags, so both are put in the present ones.
        reference = examples.reference[rows]
        if card.question == "tags":
            reference = estimates_of(project, self._card, reference)
        ours, theirs = (
            self._head.squared_errors(estimates_of(project, *one), reference)
            for one in ((self._card, self._unbiased[rows]), (card, table))
        )
        if not gate.is_clearly_smaller(theirs, ours):
            return None
        return f"on {len(rows)} held-out tasks {_against(ours, theirs, 'the live model')}"

    def _errors(self, table: Floats, rows: Indices) -> Floats:
        estimates = self._head.estimates(table)
        return self._head.squared_errors(estimates, self._examples.reference[rows])


def _against(ours: Floats, theirs: Floats, rival: str) -> str:
    return f"its RMSE is {ours.mean() ** 0.5:.3g}, against {theirs.mean() ** 0.5:.3g} for {rival}"
