"""Confusion counts for annotators the model has hardly seen, from their running statistics."""

from typing import NamedTuple

import numpy as np

from labelfuse_models.confusion import Confusions, Crowd
from labelfuse_models.counts import FIELDS, AnnotatorCounts
from labelfuse_models.data import Floats, Indices
from labelfuse_models.probability import normalise

_FINE = 1_000
"""Counts are whole numbers, and of the pairs only their ratio is read."""


class _Estimate(NamedTuple):
    """Confusion counts in a form that does not grow with the square of the classes."""

    right: Floats
    """(annotators, labels), as is `wrong`."""
    wrong: Floats
    if_wrong: Floats
    """(label, true class)"""

    def cells(self, answers: Indices) -> Floats:
        label = answers % len(self.if_wrong)
        cells = self.wrong.ravel()[answers, None] * self.if_wrong[label]
        cells[np.arange(len(answers)), label] += self.right.ravel()[answers]
        return np.asarray(cells)

    def confusions(self, answers: Indices, crowd: Crowd) -> Confusions:
        margins = (self.right + self.wrong @ self.if_wrong, self.right + self.wrong, self.right)
        return Confusions(answers, self.cells(answers), len(self.right), crowd, margins)


def estimate_confusions(
    counts: AnnotatorCounts, overall: Crowd, on_gold: Crowd, answers: Indices
) -> tuple[Confusions, Confusions]:
    """From all evidence, and from gold alone. They serve only these sorted `answers`."""
    everything, gold = _estimates(counts, overall)
    return everything.confusions(answers, overall), gold.confusions(answers, on_gold)


def _estimates(counts: AnnotatorCounts, crowd: Crowd) -> tuple[_Estimate, _Estimate]:
    # When a label is wrong, the truth is taken to fall where it does for the crowd.
    if_wrong = normalise(crowd.confusion * crowd.truth * (1 - np.eye(len(crowd.truth))))
    gold_right = counts["right_on_gold"].astype(np.float64)
    gold = _Estimate(gold_right, counts["on_gold"] - gold_right, if_wrong)

    # Others repeat a right label at one rate and a wrong one at another. Where the annotator's
    # agreement lies between the two is the share of their labels that were right.
    backed_if_wrong = (crowd.confusion * if_wrong).sum(axis=1)
    contrast = np.maximum(crowd.confusion.diagonal() - backed_if_wrong, 0.1)
    agreement = counts["agreeing_pairs"] / np.maximum(counts["pairs"], 1)
    right = np.clip((agreement - backed_if_wrong) / contrast, 0.02, 0.98)
    # Agreement tells less than gold does, and the less so the noisier the crowd.
    weight = contrast * np.maximum(counts["backed"] + counts["alone"] - counts["on_gold"], 0)
    return _Estimate(gold.right + weight * right, gold.wrong + weight * (1 - right), if_wrong), gold


def allowing_for_review(counts: AnnotatorCounts, crowd_accuracy: float) -> AnnotatorCounts:
    """Let lone annotations vouch for their author, up to the agreement that is usual.

    Where a second opinion is only recorded if it differs, a good annotator never agrees with one.
    """
    shared = counts["backed"] + counts["alone"]
    lone_share = 1 - shared.sum(axis=1) / np.maximum(counts["given"].sum(axis=1), 1)
    agreeing, pairs = counts["agreeing_pairs"] * _FINE, counts["pairs"] * _FINE
    at_best = agreeing + lone_share[:, None] * (pairs - agreeing)
    table = counts.table.copy()
    usual = crowd_accuracy**2 + (1 - crowd_accuracy) ** 2 / max(table.shape[1] - 1, 1)
    table[:, :, FIELDS.index("pairs")] = pairs
    table[:, :, FIELDS.index("agreeing_pairs")] = np.maximum(
        agreeing, np.minimum(at_best, usual * pairs)
    )
    return AnnotatorCounts(table)
