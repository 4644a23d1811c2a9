"""The marks that may stand for no answer."""

import re

from labelfuse.errors import listing
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.values.cells import MISSING_BY_SOFTWARE
from labelfuse_models.cells import spelling

_ROLES = ("label", "confidence", "second_choice", "suggested", "annotated_at", "seconds", "gold")
_BY_PEOPLE = frozenset({"N/A", "n/a", "-", "?", "null"})
_NOT_TEXT = re.compile(r"-?\d+([.,]\d+)?|true|false|", re.IGNORECASE)


def _without_decimals(cell: str) -> str:
    """The mark -1 also stands for -1.0, as a column of floats spells it."""
    return spelling.without_decimals([cell])[0]


def blank_out(table: Gathered, options: ReadOptions, note: Note, *, is_typed: bool) -> None:
    """Empty the marks that the user named. In a table that people made, others may go too."""
    marks, labels = set(options.missing or ()), set(table["label"].values)
    if (
        is_typed
        and options.asks.labels_are_classes
        and not (options.exact_labels or options.classes)
    ):
        found, others = (
            labels & MISSING_BY_SOFTWARE - marks,
            labels - MISSING_BY_SOFTWARE - marks - {""},
        )
        if found and len(others) > 1 and all(map(_NOT_TEXT.fullmatch, others)):
            note(
                "the other labels are numbers or true and false, so read "
                f"{listing(sorted(found))} as a missing answer (--exact-labels makes it a class)"
            )
            marks |= found
        for mark in sorted(labels & (MISSING_BY_SOFTWARE | _BY_PEOPLE) - marks):
            note(f"{mark!r} counts as a class; if it means none, give it to --missing")
    spelled = str if options.exact_labels else _without_decimals
    marks = set(map(spelled, marks))
    for role in _ROLES if marks else ():
        table.respell(role, [cell * (spelled(cell) not in marks) for cell in table[role].values])
