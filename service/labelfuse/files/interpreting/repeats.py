"""Which of the rows that repeat a task and annotator counts."""

from collections.abc import Iterator

import numpy as np

from labelfuse import recency
from labelfuse.files.interpreting.answers import NO_ANSWER
from labelfuse.files.interpreting.reading import Rows
from labelfuse.files.values.column import Column
from labelfuse_models.core.data import Floats, Mask


def repeated(task: Column, annotator: Column, votes: Mask) -> Iterator[list[int]]:
    """The rows of each task and annotator that has several, in the file's order."""
    slots = task.codes.astype(np.intp) * len(annotator.values) + annotator.codes
    slots[~votes] = -1 - np.arange(np.count_nonzero(~votes))
    if np.diff(np.sort(slots)).all():
        return
    order = np.argsort(slots, kind="stable")
    starts = np.flatnonzero(np.diff(slots[order], prepend=slots[order[0]] - 1))
    ends = np.append(starts[1:], len(order))
    for start, end in zip(starts[ends - starts > 1], ends[ends - starts > 1], strict=True):
        yield order[start:end].tolist()


def latest(rows: list[int], moments: Floats, ids: Column) -> int:
    """The last, unless its time is before another's. Label Studio's ids say which came last."""
    if not ids.is_blank:
        rows = sorted(rows, key=lambda row: (len(ids[row]), ids[row]))
    return recency.latest(rows, moments.__getitem__)


def marked_gold(rows: Rows) -> dict[str, int]:
    """Each task's truth, where a platform marked rows as that."""
    by_task: dict[str, list[int]] = {}
    for row in np.flatnonzero(rows.gold != NO_ANSWER).tolist():
        by_task.setdefault(rows.task[row], []).append(row)
    return {
        task: int(rows.gold[latest(marked, rows.moment, rows.id)])
        for task, marked in by_task.items()
    }
