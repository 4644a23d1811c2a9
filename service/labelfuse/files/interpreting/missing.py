"""The marks that may stand for no answer."""

import re
from collections.abc import Sequence

import numpy as np

from labelfuse.errors import listing
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import Note, ReadOptions, flag
from labelfuse.files.values import cells
from labelfuse.files.values.cells import MISSING_BY_SOFTWARE

_ROLES = ("label", "confidence", "second_choice", "suggested", "annotated_at", "seconds", "gold")
_BY_PEOPLE = frozenset({"N/A", "n/a", "-", "?", "null"})
_NOT_TEXT = re.compile(r"-?\d+([.,]\d+)?|true|false|", re.IGNORECASE)


def _without_decimals(cell: str) -> str:
    """So that the mark -1 also stands for -1.0, as a column of floats spells it."""
    return cells.without_decimals([cell])[0]


def blank_out(table: Gathered, options: ReadOptions, note: Note, *, is_typed: bool) -> None:
    """Those that the user named go. In a table that people made, `is_typed`, others may too."""
    marks, labels = set(options.missing or ()), set(table["label"].values)
    is_stated = options.exact_labels or options.classes or options.kind not in (None, "class")
    if is_typed and not is_stated and not options.multi_label:
        found, others = (
            labels & MISSING_BY_SOFTWARE - marks,
            labels - MISSING_BY_SOFTWARE - marks - {""},
        )
        if found and len(others) > 1 and all(map(_NOT_TEXT.fullmatch, others)):
            note(
                f"{table.name}: the other labels are numbers or true and false, so read "
                f"{listing(sorted(found))} as a missing answer (--exact-labels makes it a class)"
            )
            marks |= found
        for mark in sorted(labels & (MISSING_BY_SOFTWARE | _BY_PEOPLE) - marks):
            note(
                f"{table.name}: {mark!r} counts as a class; if it means none, give it to --missing"
            )
    spelled = str if options.exact_labels else _without_decimals
    marks = set(map(spelled, marks))
    for role in _ROLES if marks else ():
        table.respell(role, [cell * (spelled(cell) not in marks) for cell in table[role].values])


def check_ids(table: Gathered, repeats: Sequence[Sequence[int]], options: ReadOptions) -> None:
    """Refuse to let answers replace each other because a mark stands in for all their ids."""
    for role in () if options.exact_labels else ("annotator", "task"):
        for first, *_ in repeats:
            if (name := table[role][first]) in MISSING_BY_SOFTWARE:
                cause = (
                    f"the {role} {name!r} seems to stand for a missing id, so different answers "
                    f"would replace each other; {flag(role)} names another column, and "
                    "--exact-labels takes it for an id"
                )
                raise table.error(np.arange(len(table[role].codes)) == first, cause)
