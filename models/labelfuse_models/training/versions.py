"""Examines a newly trained model, and gives the columns of its version."""

from dataclasses import asdict
from typing import Any

import numpy as np

from labelfuse_models import model_file
from labelfuse_models.core import metrics, selection
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Dataset
from labelfuse_models.core.model import Model
from labelfuse_models.core.significance import why_short
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.training import gate, holdout
from labelfuse_models.workforce import Workforce

ERRORS_FOR_A_FIRST = 3
"""Holding a first model back by bad luck leaves a project with none, so it takes more evidence."""


def examine(
    kind: QuestionKind,
    method: str,
    new: holdout.CandidateModel,
    live: tuple[Model, Model] | None,
    dataset: Dataset,
) -> dict[str, Any]:
    """`live` has the method's live model and that one's hold-out model."""
    if live and kind.is_outdated(live[0]):
        live = None
    examined = selection.taking_unstated_as_random(dataset) if method == "superla" else dataset
    rival, rival_holdout = [kind.load(one, "cpu") for one in live] if live else (None, None)
    held_out, scores, held_back = holdout.held_out_tasks(examined), None, None
    if (is_scored := held_out & selection.random_gold(examined)).any():
        scored, counts = examined.take(np.flatnonzero(is_scored)), examined.hiding_gold(held_out)
        inputs = (scored.annotations, counts_in(counts))
        estimates = kind.load(new.holdout_model or new.model, "cpu")(*inputs)
        ours = kind.marks(scored, estimates)
        further = kind.further_scores(estimates, kind.truths(scored).value)
        scores = asdict(metrics.summary(*ours)) | further
        if other := rival_holdout or kind.untrained(method):
            theirs = kind.marks(scored, other(*inputs))
            pairs = (ours.right, theirs.right), (ours.loss, theirs.loss)
            held_back = why_short(*pairs, errors=1 if live else ERRORS_FOR_A_FIRST)
    held_back = held_back or gate.why_overturning(
        kind, kind.load(new.model, "cpu"), rival, examined, Workforce.stored_in(new.model)
    )
    return {
        "kind": method,
        "annotations": len(dataset.annotations),
        "gold_tasks": int(dataset.has_gold.sum()),
        "random_gold_tasks": int(selection.random_gold(dataset).sum()),
        "held_out": scores,
        "held_back": held_back,
        "model": model_file.dump(new.model),
        "twin": new.holdout_model and model_file.dump(new.holdout_model),
    }
