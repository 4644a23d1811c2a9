"""Tells from their answers what each of a file's several questions asks for."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

from labelfuse.files.options import DEFAULT_KIND, MULTI_LABEL_KIND
from labelfuse.limits import MAX_CLASSES, MAX_ID_CHARACTERS
from labelfuse_models.cells import choices, spelling
from labelfuse_models.kinds.registry import KINDS

_RATING_KIND, _TRANSCRIPT_KIND = "rating", "transcript"
_LEAST_STEPS = 3
"""Fewer numbers than this are classes, such as 0 and 1."""


def shown_kinds(cells: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Give each question's kind, from its distinct cells.

    Whole numbers may be codes for classes. They are ratings where other answers are spelled out.

    >>> shown_kinds({"ok": ["no", "yes"], "good": ["1", "2", "5"], "flaws": ["a", "a;b", "b"]})
    {'ok': 'class', 'good': 'rating', 'flaws': 'tags'}
    >>> shown_kinds({"topic": ["1", "2", "3"], "good": ["1", "2.5", "4"]})
    {'topic': 'class', 'good': 'rating'}
    """
    stated = {
        name: [it for it in one if not spelling.is_unstated(it)] for name, one in cells.items()
    }
    numbers = {name: _numbers(one) for name, one in stated.items()}
    has_words = None in numbers.values()
    kinds = {}
    for name, values in numbers.items():
        if values is None:
            kinds[name] = _kind_of_words(stated[name])
        else:
            is_measured = has_words or not all(map(float.is_integer, values))
            is_rating = is_measured and len(values) >= _LEAST_STEPS
            kinds[name] = _RATING_KIND if is_rating else DEFAULT_KIND
    return kinds


def _numbers(cells: Sequence[str]) -> set[float] | None:
    try:
        return set(map(float, cells))
    except ValueError:
        return None


def _kind_of_words(cells: Sequence[str]) -> str:
    rows = [{"label": one} for one in cells]
    for name, kind in KINDS.items():
        if kind.cells.marks_regions and kind.cells.recognises(["label"], rows, is_export=False):
            return name
    # A class may have a comma in its name, but then its parts are not answers too.
    separator, alone = choices.separator_in(cells), set(cells)
    with suppress(ValueError):  # the reader says what is wrong with such a cell, and where
        for cell in cells:
            parts = choices.in_cell(cell, separator)
            if len(parts) > 1 and (choices.structure(cell) or alone.issuperset(parts)):
                return MULTI_LABEL_KIND
    is_prose = sum(" " in one for one in cells) > len(cells) / 2
    is_too_much = len(cells) > MAX_CLASSES or any(len(one) > MAX_ID_CHARACTERS for one in cells)
    return _TRANSCRIPT_KIND if is_prose and is_too_much else DEFAULT_KIND
