"""Writes labels as CSV."""

import csv
import re
from typing import TextIO

from labelfuse.files.table import Note
from labelfuse_models.data import Floats, History
from labelfuse_models.probability import decide

_FORMULA = re.compile(r"(?![+-]?\d+(\.\d+)?$)[=+\-@\t\r]")
_CHUNK = 10_000


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. Plain numbers are left alone.

    >>> [as_text(cell) for cell in ["=1+1", "-1", "a=b"]]
    ["'=1+1", '-1', 'a=b']
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell


def write_labels(
    file: TextIO, history: History, probabilities: Floats, *, escape: bool, note: Note
) -> None:
    classes, tasks = list(history.annotations.classes), list(history.tasks)
    header = ["task", "label", "confidence", *(f"p_{name}" for name in classes)]
    if escape:
        classes, tasks = list(map(as_text, classes)), list(map(as_text, tasks))
        if (classes, tasks) != (list(history.annotations.classes), list(history.tasks)):
            note("put ' before cells that a spreadsheet would run as formulas (--raw does not)")
    labels, ties = decide(probabilities)
    if ties.any():
        note(f"{ties.sum()} of the tasks are ties, which go to the class that sorts first")
    writer = csv.writer(file, lineterminator="\n")
    writer.writerow(header)
    for start in range(0, len(tasks), _CHUNK):
        part = slice(start, start + _CHUNK)
        rows = zip(tasks[part], labels[part].tolist(), probabilities[part].tolist(), strict=True)
        writer.writerows((task, classes[label], row[label], *row) for task, label, row in rows)
