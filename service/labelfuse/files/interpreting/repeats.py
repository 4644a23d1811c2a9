"""Which of the rows that repeat a task and annotator counts."""

from collections.abc import Iterator

import numpy as np

from labelfuse import recency
from labelfuse.files.interpreting.answers import NO_ANSWER, Answers
from labelfuse.files.interpreting.reading import Rows
from labelfuse.files.values.column import Column
from labelfuse_models.core.data import Floats, Mask


def repeated(task: Column, annotator: Column, votes: Mask) -> Iterator[list[int]]:
    """Yield the rows of each task and annotator that has several, in the file's order."""
    slots = task.codes.astype(np.intp) * len(annotator.values) + annotator.codes
    slots[~votes] = -1 - np.arange(np.count_nonzero(~votes))
    if np.diff(np.sort(slots)).all():
        return
    order = np.argsort(slots, kind="stable")
    starts = np.flatnonzero(np.diff(slots[order], prepend=slots[order[0]] - 1))
    ends = np.append(starts[1:], len(order))
    for start, end in zip(starts[ends - starts > 1], ends[ends - starts > 1], strict=True):
        yield order[start:end].tolist()


def current(rows: Rows, several: list[list[int]], adding_up: Answers | None) -> Mask:
    """Mark the votes that no later one replaces. With `adding_up`, they take over their rivals'."""
    counts: Mask = rows.answer != NO_ANSWER
    for rivals in several:
        winner = latest(rivals, rows.moment, rows.id)
        counts[rivals] = False
        counts[winner] = True
        if adding_up:
            whole = [one for row in rivals for one in adding_up.labels[rows.answer[row]]]
            rows.answer[winner] = adding_up.number(whole)
    return counts


def latest(rows: list[int], moments: Floats, ids: Column) -> int:
    """Give the last row, unless its time is before another's. Label Studio's ids set the order."""
    if not ids.is_blank:
        rows = sorted(rows, key=lambda row: (len(ids[row]), ids[row]))
    return recency.latest(rows, moments.__getitem__)


def marked_gold(rows: Rows) -> dict[str, int]:
    """Give each task's truth, where a platform marked rows as that."""
    by_task: dict[str, list[int]] = {}
    for row in np.flatnonzero(rows.gold != NO_ANSWER).tolist():
        by_task.setdefault(rows.task[row], []).append(row)
    return {
        task: int(rows.gold[latest(marked, rows.moment, rows.id)])
        for task, marked in by_task.items()
    }
