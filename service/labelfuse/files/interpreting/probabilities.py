"""Reads the probabilities that a model gives beside its label, as `p_<class>` columns or JSON."""

import json
import math
from typing import Any

import numpy as np

from labelfuse.errors import BadFile
from labelfuse.files.interpreting.classes import Classes
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.values import cells
from labelfuse_models.cells import spelling
from labelfuse_models.cells.spelling import fold
from labelfuse_models.core.confidence import why_no_distribution
from labelfuse_models.core.data import NO_ROW, Distributions, Mask


def read_probabilities(
    table: Gathered, votes: Mask, classes: Classes, options: ReadOptions, note: Note
) -> Distributions | None:
    """Without `--machines`, a column with a bad cell is left out."""
    column = table["probabilities"]
    if column.is_blank or not options.asks.labels_are_classes:
        return None
    spelled = {fold(name): name for name in classes.names(lambda _: None)}

    def read(cell: str) -> dict[str, float] | None:
        given = {
            name if classes.knows(name) else spelled.get(fold(name), name): value
            for name, value in _parse(cell).items()
        }
        known = {name: _number(value) for name, value in given.items() if classes.knows(name)}
        if not known and not options.machines:
            return None
        if why_no_distribution(known.values()) is None:
            return known
        # A class may have a column and never be the label.
        whole = {name: _number(value) for name, value in given.items()}
        if given and (cause := why_no_distribution(whole.values())):
            raise ValueError(cause)
        return whole or None

    def indexed(cell: str) -> dict[int, float]:
        return {classes.index(name): value for name, value in (read(cell) or {}).items()}

    try:
        table.meanings("probabilities", votes, read, None)  # first, so a bad file adds no class
        stated = table.meanings("probabilities", votes, indexed, dict[int, float]())
    except BadFile as error:
        if options.machines:
            raise
        note(f"{error}. Left out the probabilities (--machines insists on them)")
        return None
    shares = np.zeros((len(stated), len(classes.first_spellings)))
    for row, one in zip(shares, stated, strict=True):
        row[list(one)] = list(one.values())
    rows = np.where(shares.sum(axis=1)[column.codes] > 0, column.codes, NO_ROW)
    return Distributions(rows, shares) if any(stated) else None


def _parse(cell: str) -> dict[str, Any]:
    if spelling.is_unstated(cell):
        return {}
    try:
        given = json.loads(cell)
    except (ValueError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise ValueError(f"the probabilities, {cell[:40]!r}, are not a JSON object by class")
    return given


def _number(value: Any) -> float:
    try:
        number = cells.confidence(spelling.text(value), None)
    except ValueError:
        text = spelling.text(value)[:40]
        raise ValueError(f"the probability {text!r} is not a number from 0 to 1") from None
    return 0.0 if math.isnan(number) else number
