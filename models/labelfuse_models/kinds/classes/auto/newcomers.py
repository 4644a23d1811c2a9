"""The skill of annotators whom the model has hardly seen, from their running statistics."""

import numpy as np

from labelfuse_models.core.counts import AnnotatorCounts, CountsSource
from labelfuse_models.core.data import Annotations, Floats, Indices
from labelfuse_models.kinds.classes.auto.confusion import Confusions, Record

NEWCOMER_BELOW = 30
"""Annotations in training. It takes twice as many as they had then to be judged afresh."""


def skills(
    given: Annotations,
    counts: CountsSource,
    work: Indices,
    rows: Indices,
    confusions: Confusions,
    shares: Floats,
) -> Floats | None:
    """Give each annotator's skill, or None where training has the last word on them all."""
    if not (is_new := ((work < NEWCOMER_BELOW) & ~given.is_machine)[given.annotator]).any():
        return None
    new = np.flatnonzero(np.bincount(given.annotator[is_new]))
    running = counts([given.annotators[one] for one in new.tolist()])
    has_grown = running["given"].sum(axis=1) >= np.maximum(2 * work[new], 1)
    if running.elsewhere is None and not has_grown.any():
        return None
    usual, trained = confusions.usual_skill, np.array(confusions.record)[:, rows[new]]
    record = np.where(has_grown, _running_record(running, usual, shares), trained)
    if running.elsewhere is not None:
        lead, answers = running.elsewhere.T
        record += [(usual + lead) * answers, answers]
    skill = confusions.skill[rows]
    skill[new] = Record(*record).skill(usual)
    return skill


def _running_record(counts: AnnotatorCounts, usual: float, shares: Floats) -> Record:
    def total(field: str, by_label: Floats | float = 1) -> Floats:
        return np.asarray((counts[field] * by_label).sum(axis=1), dtype=np.float64)

    # Agreement beyond chance is the product of two skills, one of which is the crowd's.
    usual, lucky = max(usual, 0.1), total("pairs", shares)
    kappa = (total("agreeing_pairs") - lucky) / np.maximum(total("pairs") - lucky, 1e-9)
    # A second opinion may only be recorded where it differs, so a lone answer counts as usual.
    shared = (total("backed") + total("alone")) / np.maximum(total("given"), 1)
    by_agreement = shared * np.clip(kappa / usual, 0, 1) + (1 - shared) * usual
    # Gold only takes the place of agreement on its own tasks, which is safe however it was picked.
    on_gold = total("on_gold", 1 - shares)
    others = usual**2 * (total("given", 1 - shares) - on_gold)
    earned = total("right_on_gold") - total("on_gold", shares)
    return Record(earned + others * by_agreement, on_gold + others)
