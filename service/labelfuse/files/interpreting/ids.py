"""Tidies and checks the ids of tasks and annotators."""

import re
from collections.abc import Sequence

import numpy as np

from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import Note, ReadOptions, flag
from labelfuse.files.values import cells
from labelfuse.limits import MAX_ID_CHARACTERS
from labelfuse_models.cells import spelling
from labelfuse_models.core.data import Mask

_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d\d")


def tidied(role: str, names: list[str], note: Note) -> list[str]:
    if (plain := spelling.without_decimals(names)) != names:
        note(f"read {role} ids like 5.0 as 5 (--exact-labels keeps them)")
    return plain


def tidy(table: Gathered, note: Note, *, is_exact: bool) -> None:
    for role in ("task", "annotator", "id"):
        names = table[role].values
        table.respell(role, names if is_exact else tidied(role, names, note))
        if rounded := _ROUNDED.search(" ".join(names[:1000])):
            note(
                f"a spreadsheet has rounded {role} ids, as in {rounded[0]}, so different ones may "
                "have become the same; use another column, or export again"
            )


def check(table: Gathered, role: str, rows: Mask) -> None:
    if not _are_usable(table[role].values):
        if (empty := rows & table[role].is_empty()).any():
            raise table.error(empty, f"the {role} is empty ({flag(role)} names another column)")
        table.meanings(role, rows, lambda name: cells.check_name(role, name), None)


def has_usable_task(table: Gathered) -> Mask:
    """A dropped row may still give its task a text or gold."""
    if _are_usable((tasks := table["task"]).values):
        return table.everything
    return np.array([_are_usable([name]) for name in tasks.values])[tasks.codes]


def refuse_missing_marks(
    table: Gathered, repeats: Sequence[Sequence[int]], options: ReadOptions
) -> None:
    """Refuse to let answers replace each other because a mark stands in for all their ids."""
    for role in () if options.exact_labels else ("annotator", "task"):
        for first, *_ in repeats:
            if (name := table[role][first]) in cells.MISSING_BY_SOFTWARE:
                raise table.error(
                    np.arange(table.length) == first,
                    f"the {role} {name!r} seems to stand for a missing id, so different answers "
                    f"would replace each other; {flag(role)} names another column, and "
                    "--exact-labels takes it for an id",
                )


def _are_usable(names: list[str]) -> bool:
    fit = all(names) and max(map(len, names)) <= MAX_ID_CHARACTERS
    return fit and cells.is_storable("".join(names))
