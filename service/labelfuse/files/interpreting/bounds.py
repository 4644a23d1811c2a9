"""Labels that point into their tasks' texts: how they count, and whether they stay inside."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelfuse.errors import BadFile
from labelfuse.files.formats.entries import Found
from labelfuse.files.interpreting.answers import NO_ANSWER, Answers
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import Note
from labelfuse.files.values.column import Column
from labelfuse_models.cells.reader import CellReader
from labelfuse_models.kinds.question import Question


def count_code_points(table: Gathered, found: Found, reader: type[CellReader], note: Note) -> None:
    if (text := table["text"]).is_blank:
        return note("it has no texts, so offsets are taken as they stand (--text-field names them)")
    is_utf16, task = found.counts_utf16 if found.is_export else None, table["task"]
    texts = {task[row]: text[row] for row in range(table.length) if text[row]}
    for role in (one for one in ("label", "gold", "suggested") if not table[one].is_blank):
        cells = [table[role][row] for row in range(table.length)]
        counted = [
            reader.in_code_points(cell, texts.get(task[row], ""), is_utf16=is_utf16)
            for row, cell in enumerate(cells)
        ]
        if moved := sum(map(str.__ne__, cells, counted)):
            table.columns[role] = Column.merging(counted, np.arange(table.length))
            note(f"{moved} rows count characters as a browser does, and now count code points")
    return None


def check(
    table: Gathered,
    answers: Answers,
    texts: Mapping[str, str],
    columns: Sequence[NDArray[Any]],
    gold: Mapping[str, int],
) -> None:
    """`columns` and `gold` number the labels in `answers`."""
    if not answers.kind.reads_texts:
        return
    kind = answers.kind(Question())

    def why_outside(task: str, number: int) -> str | None:
        return kind.why_outside(answers.labels[number], texts[task]) if task in texts else None

    for column in columns:
        for row in np.flatnonzero(column != NO_ANSWER).tolist():
            if cause := why_outside(table["task"][row], column[row]):
                raise table.error(np.arange(table.length) == row, cause)
    for task, number in gold.items():
        if cause := why_outside(task, number):
            raise BadFile(f"in the gold of the task {task[:40]!r}, {cause}")
