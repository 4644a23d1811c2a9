"""Reads a label of any kind, as a labels file or an expert spells it."""

from collections.abc import Sequence
from typing import Any

from labelfuse.errors import listing
from labelfuse.files.options import Kind
from labelfuse.files.spot_checks.tables import ClassNames
from labelfuse.files.values import cells, choices
from labelfuse_models.kinds.comparisons.outcomes import outcomes
from labelfuse_models.spot_checks.other_kinds import TagSet

NO_TAGS = ("[]", "none")
HOW_TO_ANSWER = {
    Kind.RATING: "a number",
    Kind.TAGS: "tags with commas between them, or [] for none",
    Kind.COMPARISON: "the better item's name, or tie",
}


def tags_in(cell: str) -> list[str]:
    return choices.in_cell(cell, choices.separator_in([cell]))


def read_label(cell: str, kind: Kind, names: ClassNames, sides: Sequence[str]) -> Any:
    """Give a class's position, a rating, a set of tags or a winner. A ValueError says why not."""
    if kind is Kind.RATING:
        return cells.rating(cell, cells.decimal_mark([cell]))[0]
    if kind is Kind.COMPARISON:
        named = outcomes(*sides)
        if (found := ClassNames(named).find(cell)) is None:
            raise ValueError(f"{cell[:40]!r} is none of {listing(named)}")
        return named[found]
    if kind is Kind.CLASS:
        return _position(cell, names)
    is_one_tag = names.find(cell) is not None
    tags = [cell] if is_one_tag else [] if cell.lower() in NO_TAGS else tags_in(cell)
    return TagSet(names.classes[_position(one, names)] for one in tags)


def _position(cell: str, names: ClassNames) -> int:
    if (found := names.find(cell)) is None:
        raise ValueError(
            f"{cell[:40]!r} is not one of the classes {listing(names.classes, most=20)}; correct "
            "it, write ? to skip the task, or add the class with --class"
        )
    return found
