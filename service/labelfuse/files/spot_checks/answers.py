"""Matches the rows of a filled sheet to the drawn tasks and to the classes."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from labelfuse.errors import listing
from labelfuse.files.options import Note
from labelfuse.files.spot_checks.sheet import Entry, FilledSheet
from labelfuse.files.spot_checks.tables import ClassNames
from labelfuse.files.values import cells
from labelfuse.files.values.task_codes import is_respelled
from labelfuse_models.core.data import NO_CLASS, Indices

_SKIPS = ("?", "skip", "skipped")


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


def _truth(label: str, names: ClassNames) -> int:
    if (found := names.find(label)) is not None:
        return found
    if cells.is_unstated(label) or label.lower() in _SKIPS:
        return NO_CLASS
    raise ValueError(
        f"{label[:40]!r} is not one of the classes {listing(names.classes, most=20)}; correct it, "
        "write ? to skip the task, or add the class with --class"
    )
