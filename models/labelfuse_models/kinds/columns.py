"""Stored answers as columns of numbers, from which a kind of question builds its dataset."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from labelfuse_models.core.data import NO_CLASS, Floats, Indices, reindex

Chunks = Iterable[Sequence[Sequence[Any]]]


class AnswerColumns:
    """Numbers the tasks and annotators, so that no row is kept once its chunk has been read.

    A row has a task, an annotator, a label, three numbers, the suggested label and perhaps more
    numbers, `width` cells in all. It may end in one more cell, which holds JSON. Labels that are
    text, gold too, become positions in `labels`.
    """

    def __init__(
        self,
        chunks: Chunks,
        gold: Mapping[str, int | str | None],
        picked: Mapping[str, int],
        width: int,
        pairs: Mapping[str, str] | None = None,
    ) -> None:
        self.pairs = pairs or {}
        named = {**gold, **pairs} if pairs else gold
        self.tasks = task_index = {task: index for index, task in enumerate(named)}
        self.annotators = annotator_index = dict[str, int]()
        self.labels = labels = dict[str, int]()
        self.gold = {
            task_index[name]: labels.setdefault(one, len(labels)) if isinstance(one, str) else one
            for name, one in gold.items()
            if one is not None
        }
        self.picked = {task_index[name]: one for name, one in picked.items()}
        self.json_by_row: dict[int, str] = {}
        blocks, count = [np.empty((width, 0))], 0
        for rows in filter(None, chunks):
            task, annotator, *answers = zip(*rows, strict=True)
            if len(rows[0]) > width and any(stated := answers.pop()):
                self.json_by_row |= {row: one for row, one in enumerate(stated, count) if one}
            if isinstance(answers[0][0], str):
                answers[0] = tuple([labels.setdefault(one, len(labels)) for one in answers[0]])
                answers[4] = tuple(
                    [one and labels.setdefault(one, len(labels)) for one in answers[4]]
                )
            count += len(rows)
            task_numbers = [task_index.setdefault(name, len(task_index)) for name in task]
            people = [annotator_index.setdefault(name, len(annotator_index)) for name in annotator]
            blocks.append(np.array([task_numbers, people, *answers], np.float64))  # None is NaN
        self.table = np.concatenate(blocks, axis=1)


def as_positions(column: Floats, new_index: Indices | None = None) -> Indices | None:
    """Give a column of labels as integers, or None if it is empty, as most are."""
    if (is_empty := np.isnan(column)).all():
        return None
    positions = np.where(is_empty, NO_CLASS, column).astype(np.intp)
    return positions if new_index is None else reindex(positions, new_index)
