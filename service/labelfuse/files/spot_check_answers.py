"""Matches the rows of a filled sheet to the drawn tasks and to the classes."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelfuse.errors import listing
from labelfuse.files import cells
from labelfuse.files.options import Note
from labelfuse.files.spot_check_sheet import Entry, FilledSheet
from labelfuse.files.spot_check_tables import ClassNames
from labelfuse_models.data import NO_CLASS, Indices

_SKIPS = ("?", "skip", "skipped")
_NUMBER = re.compile(r"[+-]?[0-9]+([.,][0-9]+)?([eE][+-]?[0-9]+)?")
_MONTH = "(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_MAYBE_DATE = re.compile(rf"(?=.*[0-9])(?![0-9]+$)(?:[-/.,: 0-9]|{_MONTH})++", re.IGNORECASE)
_SEPARATORS = re.compile(r"[\s,']")
_EXACT_DIGITS, _SHOWN_PRECISION = 15, 0.005


@dataclass(frozen=True)
class Answers:
    """Each has an entry for each drawn task, in the order to label them."""

    truth: Indices
    is_declined: list[bool]
    """The expert marked it as one that could not be labelled."""
    groups: list[str | None]


def match_answers(
    sheet: FilledSheet, drawn: Sequence[str], names: ClassNames, note: Note
) -> Answers:
    answers = Answers(np.full(len(drawn), NO_CLASS), [False] * len(drawn), [None] * len(drawn))
    turns = {task: turn for turn, task in enumerate(drawn)}
    answered_on: dict[int, int] = {}
    respelled: list[tuple[str, str]] = []
    for entry in sheet.entries:
        try:
            turn = _turn(entry, drawn, turns)
            truth = _truth(entry.label, names)
        except ValueError as error:
            raise sheet.table.error(entry.place, str(error)) from None
        if entry.task != drawn[turn].strip():
            respelled.append((entry.task, drawn[turn]))
        answers.groups[turn] = entry.group or answers.groups[turn]
        if truth == NO_CLASS:
            answers.is_declined[turn] |= entry.label.lower() in _SKIPS
            continue
        if answers.truth[turn] not in (NO_CLASS, truth):
            first = f"{sheet.table.unit} {answered_on[turn]}"
            cause = f"task {drawn[turn]!r} has another label on {first}; keep one of them"
            raise sheet.table.error(entry.place, cause)
        answers.truth[turn], answered_on[turn] = truth, entry.place
    if respelled:
        cell, task = respelled[0]
        note(
            f"{sheet.table.name}: {len(respelled):,} task ids have changed, and were found by "
            f"their codes; for example, {cell!r} was {task!r}"
        )
    return answers


def _turn(entry: Entry, drawn: Sequence[str], turns: dict[str, int]) -> int:
    """The id decides, since a sort may have left the codes behind, unless it was respelled."""
    if entry.turn is not None:
        meant = drawn[entry.turn].strip()
        if entry.task == meant or is_respelled(meant, entry.task, is_drawn=entry.task in turns):
            return entry.turn
    if entry.task not in turns:
        raise ValueError(f"task {entry.task[:40]!r} was not drawn, and only drawn tasks count")
    return turns[entry.task]


def is_respelled(task: str, cell: str, *, is_drawn: bool) -> bool:
    """Whether a spreadsheet may have saved this id so.

    >>> pairs = [("007", "7"), ("123456789012", "1.23457E+11"), ("1-2", "02-Jan"), ("7", "8")]
    >>> [is_respelled(task, cell, is_drawn=False) for task, cell in pairs]
    [True, True, True, False]
    """
    if _NUMBER.fullmatch(task) and _NUMBER.fullmatch(cell):
        before, after = (float(one.replace(",", ".")) for one in (task, cell))
        if len(task) > _EXACT_DIGITS or "e" in cell.lower():
            return not is_drawn and math.isclose(before, after, rel_tol=_SHOWN_PRECISION)
        return before == after
    is_date = _MAYBE_DATE.fullmatch(task) and _MAYBE_DATE.fullmatch(cell)
    return not is_drawn and (bool(is_date) or _letters(task) == _letters(cell))


def _letters(task: str) -> str:
    return _SEPARATORS.sub("", cells.class_key(task))


def _truth(label: str, names: ClassNames) -> int:
    if (found := names.find(label)) is not None:
        return found
    if cells.is_unstated(label) or label.lower() in _SKIPS:
        return NO_CLASS
    raise ValueError(
        f"{label[:40]!r} is not one of the classes {listing(names.classes, most=20)}; correct it, "
        "write ? to skip the task, or add the class with --class"
    )
