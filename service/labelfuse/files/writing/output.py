"""Writes labels as CSV."""

import re
from collections.abc import Mapping, Sequence
from itertools import compress
from typing import NamedTuple, TextIO

import numpy as np
import orjson

from labelfuse.files.options import Note
from labelfuse_models.core.data import Dataset, Floats
from labelfuse_models.core.probability import TIE_TOLERANCE, decide

_FORMULA = re.compile(r"'*+(?![+-]?\d+(\.\d+)?$)[=+\-@\t\r]")
_NEEDS_QUOTES = re.compile(r'[",\r\n]')
_CHUNK = 10_000


def as_text(cell: str) -> str:
    """Keep a spreadsheet from running a cell as a formula. Plain numbers are left alone.

    One that looks as if it had been through this gets another `'`, so that it can be undone.

    >>> [as_text(cell) for cell in ["=1+1", "-1", "a=b", "'=1"]]
    ["'=1+1", '-1', 'a=b', "''=1"]
    """
    return f"'{cell}" if _FORMULA.match(cell) else cell


def from_text(cell: str) -> str:
    """Undo `as_text`."""
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


class Results(NamedTuple):
    """A table by columns, with those of text first. NaN is an empty cell."""

    texts: dict[str, Sequence[str]]
    numbers: dict[str, Floats]


def label_results(history: Dataset, probabilities: Floats, note: Note) -> Results:
    classes, (labels, ties) = history.annotations.classes, decide(probabilities)
    if ties.any():
        note(f"{ties.sum()} of the tasks are ties, which go to the class that sorts first")
    return Results(
        {"task": history.tasks, "label": [classes[label] for label in labels.tolist()]},
        {"confidence": probabilities[np.arange(len(labels)), labels]}
        | {f"p_{name}": column for name, column in zip(classes, probabilities.T, strict=True)},
    )


def tag_results(tasks: Sequence[str], chances: Mapping[str, Floats]) -> Results:
    """A task's set, as a JSON list, has the tags that more likely apply than not."""
    tags = sorted(chances)
    applies = np.column_stack([chances[tag] > 0.5 + TIE_TOLERANCE for tag in tags]).tolist()
    labels = [orjson.dumps(list(compress(tags, row))).decode() for row in applies]
    return Results({"task": tasks, "labels": labels}, {f"p_{tag}": chances[tag] for tag in tags})


def by_question(parts: Mapping[str, Results], *, column: str = "question") -> Results:
    """One table with a column `question`. A row is empty under the classes of the others."""
    sizes = [len(next(iter(one.numbers.values()))) for one in parts.values()]
    tables = list(zip(parts.values(), sizes, strict=True))
    (first, cells), *rest = {
        heading: [cell for one, size in tables for cell in one.texts.get(heading, [""] * size)]
        for heading in dict.fromkeys(heading for one, _ in tables for heading in one.texts)
    }.items()
    numbers = {
        heading: np.concatenate([one.numbers.get(heading, np.full(n, np.nan)) for one, n in tables])
        for heading in dict.fromkeys(heading for one, _ in tables for heading in one.numbers)
    }
    questions = [name for name, size in zip(parts, sizes, strict=True) for _ in range(size)]
    return Results({first: cells, column: questions, **dict(rest)}, numbers)


def write_results(file: TextIO, results: Results, *, escape: bool, note: Note) -> None:
    file.write(csv_line([*results.texts, *results.numbers]))
    is_changed = False
    for start in range(0, len(next(iter(results.numbers.values()))), _CHUNK):
        part, columns = slice(start, start + _CHUNK), []
        for column in results.texts.values():
            spelled = {one: as_text(one) if escape else one for one in set(column[part])}
            is_changed |= any(map(str.__ne__, spelled, spelled.values()))
            quoted = dict(zip(spelled, map(_quoted, spelled.values()), strict=True))
            columns.append([quoted[one] for one in column[part]])
        numbers = _as_lines(np.column_stack([one[part] for one in results.numbers.values()]))
        file.write("\n".join(map(",".join, zip(*columns, numbers, strict=True))) + "\n")
    if is_changed:
        note("put ' before cells that a spreadsheet would run as formulas (--raw does not)")


def csv_line(cells: Sequence[str]) -> str:
    return ",".join(map(_quoted, cells)) + "\n"


def _quoted(cell: str) -> str:
    needs_quotes = _NEEDS_QUOTES.search(cell) or cell != cell.strip()  # readers drop bare spaces
    return '"' + cell.replace('"', '""') + '"' if needs_quotes else cell


def _as_lines(table: Floats) -> list[str]:
    """orjson writes the same shortest digits as Python, ten times as fast."""
    text = orjson.dumps(np.ascontiguousarray(table), option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return text[2:-2].replace("null", "").split("],[")
