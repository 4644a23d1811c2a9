"""Radio buttons and checkboxes, which forms save as a true-or-false column for each option."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice, takewhile

from labelfuse.files.sheets.sheet import SAMPLE_ROWS, Sheet
from labelfuse_models.cells import spelling

_TICKED = frozenset({"true", "1", "x", "on", "yes", "checked"})
_UNTICKED = frozenset({"false", "0", "", "off", "no", "unchecked"})


def is_ticked(cell: str) -> bool:
    if (key := spelling.class_key(cell)) not in _TICKED and key not in _UNTICKED:
        raise ValueError(f"an option's cell holds {cell[:40]!r}, and not true or false")
    return key in _TICKED


def by_question(sheet: Sheet, columns: Sequence[int], *, are_tags: bool) -> dict[str, list[int]]:
    """Columns under one dotted name are one question if each row ticks one, or any if tags."""
    rows = [row for _, row in islice(sheet.rows(), SAMPLE_ROWS)]
    siblings: dict[str, list[int]] = {}
    parents = Counter(sheet.header[at].rpartition(".")[0] for at in columns)
    for at in columns:
        parent = sheet.header[at].rpartition(".")[0]
        if parents[parent] == 1:
            parent = _as_option(sheet.header[at]).rpartition(".")[0]
        siblings.setdefault(parent, []).append(at)
    questions = {}
    for parent, group in siblings.items():
        given = {tuple(spelling.class_key(spelling.text(row[at])) for at in group) for row in rows}
        keys = {key for row in given for key in row}
        counts = {sum(key in _TICKED for key in row) for row in given if any(row)}
        # Where some row says no to all, or the words are yes and no, each column may be a question.
        is_radio = counts == {1} and "no" not in keys
        is_radio |= counts == {0, 1} and "true" in keys and "." in parent
        if len(group) > 1 and keys <= _TICKED | _UNTICKED and (are_tags or is_radio):
            questions[parent or sheet.header[group[0]]] = group
        else:
            questions |= {sheet.header[at]: [at] for at in group}
    return questions


def option_names(headings: Sequence[str]) -> list[str]:
    """Name the option that each heading stands for.

    >>> option_names(["Answer.yes.on", "Answer.no.no"])
    ['yes', 'no']
    """
    are_apart = len({one.rpartition(".")[0] for one in headings}) > 1
    return own_parts(list(map(_as_option, headings)) if are_apart else headings)


def _as_option(heading: str) -> str:
    """MTurk heads a button that has a name to itself `name.on`, or `name.name`."""
    *path, last = heading.split(".")
    return ".".join(path) if len(path) > 1 and last in ("on", path[-1]) else heading


def differences(names: Sequence[str]) -> list[str]:
    """Take off the start and the end that all the names share.

    >>> differences(["system1rank", "system2rank"])
    ['1', '2']
    """
    start, end = (len(_shared_start([one[::step] for one in names])) for step in (1, -1))
    return [name[start : len(name) - end] for name in names]


def _shared_start(names: Sequence[str]) -> str:
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*names, strict=False))
    return "".join(letters[0] for letters in alike)


def own_parts(names: Sequence[str], marks: str = ".:_") -> list[str]:
    """Take off the start that the names share, up to one of these marks.

    >>> own_parts(["Answer.tone.neg", "Answer.tone.neutral"])
    ['neg', 'neutral']
    """
    shared = _shared_start([name[:-1] for name in names])
    start = max(map(shared.rfind, marks)) + 1
    return [name[start:] for name in names]
