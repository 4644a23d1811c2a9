"""The classifier as one more source of evidence for `auto`.

Its opinion of a task counts as a likelihood: how much more probable it finds each class than it
does on average. Annotators and classifier read the same text and are misled together, so that
evidence gets a weight below 1, which is fitted on tasks that the classifier did not train on.
"""

from dataclasses import dataclass

import numpy as np

from labelfuse_models.core.data import NO_CLASS, Floats, Indices, Mask, look_up, positions
from labelfuse_models.core.probability import softmax
from labelfuse_models.kinds.classes.auto.calibration import SHARED_ERROR
from labelfuse_models.kinds.classes.auto.regression import fit_softmax

DEFAULT_WEIGHT = 0.5
PRIOR_PRECISION = 10
_TINY = 1e-300


def log_likelihood_ratio(opinions: Floats, class_prior: Floats) -> Floats:
    """The floor keeps a classifier that is sure and wrong from outvoting a crowd."""
    floor = SHARED_ERROR / len(class_prior)
    return np.asarray(np.log(opinions + floor) - np.log(class_prior + floor))


def share_beside(per_task: Indices) -> Floats:
    """Like each annotator, the classifier counts less as the crowd grows."""
    return np.asarray(np.sqrt(2 / (np.maximum(per_task, 1) + 1)))


def fit_weight(from_annotation: Floats, from_text: Floats, truth: Indices) -> float:
    """Weigh the text's evidence against `auto`'s answer from one annotation.

    The truth may be only what other annotators said. Its noise shrinks both coefficients, so it
    is their ratio that is kept.
    """
    if not len(truth):
        return DEFAULT_WEIGHT
    design = np.stack([np.log(from_annotation + _TINY), from_text], axis=2)
    of_annotation, of_text = fit_softmax(
        lambda weights: design @ weights,
        lambda residual: np.einsum("tc,tcw->w", residual, design),
        truth,
        row_weights=np.ones(len(truth)),
        prior_mean=np.array([1, DEFAULT_WEIGHT]),
        prior_precision=PRIOR_PRECISION,
        tolerance=1e-9,
    )
    return float(np.clip(of_text / max(of_annotation, 1e-3), 0, 1))


def over_classes(table: Floats, known: tuple[str, ...], classes: tuple[str, ...]) -> Floats:
    """Move columns to a project's present classes. One that was added since gets zeros.

    >>> over_classes(np.array([[0.3, 0.7]]), ("a", "c"), ("a", "b", "c")).tolist()
    [[0.3, 0.0, 0.7]]
    """
    return np.pad(table, [(0, 0), (0, 1)])[:, look_up(classes, positions(known), missing=NO_CLASS)]


@dataclass(frozen=True)
class TextEvidence:
    """A classifier's opinions of some tasks. A row of zeros means that it has none of that task."""

    opinions: Floats
    weighted_evidence: Floats

    @property
    def has_opinion(self) -> Mask:
        return np.asarray(self.opinions.any(axis=1))

    def join(self, probabilities: Floats, per_task: Indices) -> Floats:
        """Add it to `auto`'s answers."""
        share = share_beside(per_task)[:, None]
        joined = softmax(np.log(probabilities + _TINY) + share * self.weighted_evidence)
        joined = np.where(per_task[:, None] == 0, self.opinions, joined)
        return np.where(self.has_opinion[:, None], joined, probabilities)
