"""An exported history, in which each row says what it did to an annotator's answer."""

import math
from collections.abc import Iterator

import numpy as np

from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.interpreting.reading import Edits
from labelfuse.files.options import ReadOptions
from labelfuse.files.values import moments
from labelfuse_models.cells import spelling
from labelfuse_models.core.data import Mask

_ACTIONS = ("created", "updated", "retracted", "superseded")


def read_edits(table: Gathered, options: ReadOptions) -> Edits | None:
    if table["action"].is_blank:
        return None
    everything = table.everything
    actions = np.array(table.meanings("action", everything, _action, ""))[table["action"].codes]
    moment = moments.reader(table["recorded_at"].values, options.date_order)
    times = table.numbers("recorded_at", everything, moment, math.inf)
    task, annotator = table["task"].codes, table["annotator"].codes
    # Someone may have sorted the file. A sort by several keys is stable.
    order = np.lexsort((times, annotator, task))
    is_first = np.diff(task[order], prepend=-1) != 0
    is_first |= np.diff(annotator[order], prepend=-1) != 0
    slot = np.cumsum(is_first) - 1
    turn = np.empty_like(order)
    turn[order] = np.arange(len(order)) - np.flatnonzero(is_first)[slot]

    is_superseded = actions == "superseded"
    counted = ~is_superseded[order]
    is_last = np.zeros_like(everything)
    is_last[order[counted][np.diff(slot[counted], append=-1) != 0]] = True
    return Edits(turn, is_last, actions == "retracted", is_superseded)


def turns(edits: Edits, rows: Mask) -> Iterator[list[int]]:
    """Yield each answer's first row, then each one's second, and so on."""
    wanted = np.flatnonzero(rows)
    wanted = wanted[np.argsort(edits.turn[wanted], kind="stable")]
    for part in np.split(wanted, np.flatnonzero(np.diff(edits.turn[wanted])) + 1):
        yield part.tolist()


def _action(cell: str) -> str:
    if (action := spelling.class_key(cell)) not in _ACTIONS:
        raise ValueError(f"the action {cell[:40]!r} is none of {', '.join(_ACTIONS)}")
    return action
