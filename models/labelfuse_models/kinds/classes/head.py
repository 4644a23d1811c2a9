"""The text classifier of classes. Each output is the probability of one class.

Its prediction counts as a likelihood: how much more probable it finds each class than it does on
average. Annotators and classifier read the same text and are misled together, so that evidence
gets a weight below 1.
"""

from dataclasses import asdict

import numpy as np

from labelfuse_models.core.data import NO_CLASS, Floats, Indices, Mask, places_in
from labelfuse_models.core.metrics import credit, log_losses, score_text
from labelfuse_models.core.probability import decide, leaders, softmax
from labelfuse_models.core.significance import LEAST_MARGIN, why_short
from labelfuse_models.kinds.classes.auto.calibration import SHARED_ERROR
from labelfuse_models.kinds.classes.auto.regression import fit_softmax
from labelfuse_models.kinds.head import Head
from labelfuse_models.kinds.question import merge_columns

DEFAULT_WEIGHT = 0.5
PRIOR_PRECISION = 10
_TINY = 1e-300


class ClassHead(Head):
    """A reference is a class, or NO_CLASS for a tie."""

    starts_from_prior = False
    trusts_lone_answers = True

    def hardened(self, estimates: Floats, random: np.random.Generator) -> Floats:
        """A tie is drawn, since always giving it to the first class would teach that class."""
        drawn = (leaders(estimates) * (1 + random.random(estimates.shape))).argmax(axis=1)
        return self.kind.certain_of(drawn)

    def estimates(self, table: Floats) -> Floats:
        """Merged classes add up, and one that was added since has no chance."""
        question = self.kind.question
        table, known = merge_columns(table, self.outputs, question.merged)
        return np.pad(table, [(0, 0), (0, 1)])[:, places_in(known, question.classes)]

    def join(self, crowd: Floats, predicted: Floats, weight: Floats) -> Floats:
        return softmax(np.log(crowd + _TINY) + weight[:, None] * self._evidence(predicted))

    def references(self, estimates: Floats, is_known: Mask) -> Indices:
        label, is_tie = decide(estimates)
        return np.where(is_known & ~is_tie, label, NO_CLASS)

    def can_judge(self, references: Indices) -> Mask:
        return np.asarray(references != NO_CLASS)

    def fit_weight(self, from_one: Floats, predicted: Floats, references: Indices) -> float:
        """Noise in the references shrinks both coefficients, so it is their ratio that is kept."""
        if not len(references):
            return DEFAULT_WEIGHT
        design = np.stack([np.log(from_one + _TINY), self._evidence(predicted)], axis=2)
        of_annotation, of_text = fit_softmax(
            lambda weights: design @ weights,
            lambda residual: np.einsum("tc,tcw->w", residual, design),
            references,
            row_weights=np.ones(len(references)),
            prior_mean=np.array([1, DEFAULT_WEIGHT]),
            prior_precision=PRIOR_PRECISION,
            tolerance=1e-9,
        )
        return float(np.clip(of_text / max(of_annotation, 1e-3), 0, 1))

    def scores(self, predicted: Floats, references: Indices) -> dict[str, float]:
        return asdict(score_text(predicted, references))

    def why_no_better(self, ours: Floats, constant: Floats, references: Indices) -> str | None:
        right, by_constant = credit(ours, references), credit(constant, references)
        gains = (
            (log_losses(constant, references) - log_losses(ours, references), 1, LEAST_MARGIN),
            (right - by_constant, 2, 0),
        )
        for gain, standard_errors, least in gains:
            if gain.mean() > max(standard_errors * gain.std() / np.sqrt(len(gain)), least):
                return None
        return (
            f"its accuracy is {right.mean():.3f}, against {by_constant.mean():.3f} for the most "
            "common class"
        )

    def why_worse(self, ours: Floats, live: Floats, references: Indices) -> str | None:
        right, losses = (
            (of(ours, references), of(live, references)) for of in (credit, log_losses)
        )
        return why_short(right, losses, tasks="tasks")

    def _evidence(self, predicted: Floats) -> Floats:
        """Give log likelihood ratios. The floor keeps a sure mistake from outvoting a crowd."""
        merged = self.kind.question.merged
        floor = SHARED_ERROR / len({merged.get(name, name) for name in self.outputs})
        usual = self.estimates(self.prior[None])
        return np.asarray(np.log(predicted + floor) - np.log(usual + floor))
