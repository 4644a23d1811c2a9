"""Matches the rows of a filled sheet to the drawn tasks and to the classes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from labelfuse.files.options import Kind, Note
from labelfuse.files.spot_checks.labels import Labels
from labelfuse.files.spot_checks.sheet import Entry, FilledSheet
from labelfuse.files.spot_checks.spelling import read_label
from labelfuse.files.spot_checks.tables import ClassNames
from labelfuse.files.values import cells
from labelfuse.files.values.task_codes import is_respelled

_SKIPS = ("?", "skip", "skipped")


@dataclass(frozen=True)
class Answers:
    """Each has an entry for each drawn task, in the order to label them."""

    given: list[Any]
    """As `read_label` gives them, or None."""
    is_declined: list[bool]
    """The expert marked it as one that could not be labelled."""
    groups: list[str | None]


def match_answers(
    sheet: FilledSheet, labels: Labels, sampled: Sequence[int], names: ClassNames, note: Note
) -> Answers:
    drawn = [labels.tasks[one] for one in sampled]
    answers = Answers([None] * len(drawn), [False] * len(drawn), [None] * len(drawn))
    turns = {task: turn for turn, task in enumerate(drawn)}
    answered_on: dict[int, int] = {}
    respelled: list[tuple[str, str]] = []
    for entry in sheet.entries:
        try:
            turn = _turn(entry, drawn, turns)
            truth = _truth(entry.label, labels.kind, names, labels.sides[sampled[turn]])
        except ValueError as error:
            raise sheet.table.error(entry.place, str(error)) from None
        if entry.task != drawn[turn].strip():
            respelled.append((entry.task, drawn[turn]))
        answers.groups[turn] = entry.group or answers.groups[turn]
        if truth is None:
            answers.is_declined[turn] |= entry.label.lower() in _SKIPS
            continue
        if answers.given[turn] not in (None, truth):
            first = f"{sheet.table.unit} {answered_on[turn]}"
            cause = f"task {drawn[turn]!r} has another label on {first}; keep one of them"
            raise sheet.table.error(entry.place, cause)
        answers.given[turn], answered_on[turn] = truth, entry.place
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


def _truth(label: str, kind: Kind, names: ClassNames, sides: Sequence[str]) -> Any:
    if not label:
        return None
    try:
        return read_label(label, kind, names, sides)
    except ValueError:
        if cells.is_unstated(label) or label.lower() in _SKIPS:
            return None
        raise
