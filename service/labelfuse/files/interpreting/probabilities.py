"""Reads the probabilities that a model gives beside its label, as `p_<class>` columns or JSON."""

import json
import math
from typing import Any

from labelfuse.errors import BadFile
from labelfuse.files.interpreting.classes import Classes
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import Kind, Note, ReadOptions
from labelfuse.files.sheets.sheet import fold
from labelfuse.files.values import cells
from labelfuse_models.core.confidence import why_no_distribution
from labelfuse_models.core.data import Mask

Stated = dict[int, float]
"""By class index."""


def read_probabilities(
    table: Gathered, votes: Mask, classes: Classes, options: ReadOptions, note: Note
) -> list[Stated | None]:
    """One for each distinct cell of the column. Without `--machines`, bad ones are left out."""
    nothing: list[Stated | None] = [None] * len(table["probabilities"].values)
    if table["probabilities"].is_blank or options.asks is not Kind.CLASS:
        return nothing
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

    def indexed(cell: str) -> Stated | None:
        stated = read(cell)
        return {classes.index(name): value for name, value in stated.items()} if stated else None

    try:
        table.meanings(
            "probabilities", votes, read, None
        )  # first, so that a bad file adds no class
        return table.meanings("probabilities", votes, indexed, None)
    except BadFile as error:
        if options.machines:
            raise
        note(f"{error}. Left out the probabilities (--machines insists on them)")
        return nothing


def _parse(cell: str) -> dict[str, Any]:
    if cells.is_unstated(cell):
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
        number = cells.confidence(cells.text(value), None)
    except ValueError:
        text = cells.text(value)[:40]
        raise ValueError(f"the probability {text!r} is not a number from 0 to 1") from None
    return 0.0 if math.isnan(number) else number
