"""Lets a model go on answering after some of its classes were renamed or merged."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import Annotations, Floats, positions
from labelfuse_models.core.model import Predictor
from labelfuse_models.kinds.question import merge_columns


def with_merged_classes(
    predictor: Predictor, known: Sequence[str], merged: Mapping[str, str]
) -> Predictor:
    """Show the model each present class as one of the `known` classes that went into it.

    After a renaming the answers are exactly as before. After a merge they are only close, since
    the model takes every vote for the merged class as a vote for one of its parts.
    """
    stand_in = {merged[name]: name for name in reversed(known) if name in merged}
    stand_in |= {name: name for name in known if name not in merged}

    def predict(given: Annotations, counts: CountsSource) -> Floats:
        shown = [stand_in.get(name, name) for name in given.classes]
        column = positions(sorted({*known, *shown}))
        to_old = np.array([column[name] for name in shown])
        spread = np.eye(len(column), dtype=np.int64)[to_old]
        old = given.with_classes(tuple(column), to_old)
        answers = predictor(
            old, lambda names: replace(found := counts(names), table=spread.T @ found.table)
        )
        return merge_columns(answers, old.classes, merged)[0]

    return predict
