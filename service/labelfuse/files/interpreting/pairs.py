"""Respells a table of comparisons, so that each task holds one pair and each winner is named."""

import zlib
from collections import Counter

import numpy as np

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats.entries import SIDES, Found
from labelfuse.files.interpreting.answers import Answers
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import Note
from labelfuse.files.values import cells
from labelfuse.files.values.column import Column
from labelfuse_models.cells import spelling
from labelfuse_models.core.data import Indices, Mask

Pair = tuple[str, str]

WITH_ITSELF = "an item compared with itself"


def pair_name(left: str, right: str) -> str:
    return cells.shortened(" vs ".join(sorted((left, right))))


def settle(table: Gathered, found: Found, answers: Answers, note: Note) -> None:
    """Name the winners and the tasks. Both sides then have all the items as their `values`."""
    reader, both = answers.reader, Column.stacked([table[side] for side in SIDES])
    if not reader.exact:
        both = Column.merging(spelling.without_decimals(both.values), both.codes)
        keys = Counter(map(spelling.class_key, both.values))
        reader.names.update(keys)
        for key in [key for key, count in keys.most_common(1) if count > 1]:
            alike = listing([one[:40] for one in both.values if spelling.class_key(one) == key])
            note(f"{alike} count as different items, though they are spelled alike")
    reader.names.update(both.values)
    _set_sides(table, both.values, both.codes.reshape(2, -1))
    _check_items(table)
    headings = {role: found.fields.get(role, "").strip("'") for role in ("label", *SIDES)}
    answers.expect(table["label"].where(_answered(table)).values, note, headings=headings)
    for role in ("label", "gold", "suggested"):
        try:
            _name_winners(table, role, answers)
        except BadFile as error:
            if role == "label" or role not in found.guessed or found.is_export:
                raise
            note(f"left out the {role} (--{role}-field insists on it), because of {error}")
            table.columns[role] = Column.blank(table.length)
    _name_tasks(table, note)
    if headings["left"] == headings["label"]:
        _hide_sides(table)


def of_tasks(table: Gathered) -> dict[str, Pair]:
    """Give the pair of each task that has an answer, once the table is settled."""
    task, left, right = (table[role] for role in ("task", *SIDES))
    rows = np.flatnonzero(_answered(table))
    firsts = rows[np.unique(task.codes[rows], return_index=True)[1]]
    return {task[row]: (left[row], right[row]) for row in firsts.tolist()}


def _answered(table: Gathered) -> Mask:
    is_given = (table["dropped"].is_empty() & ~table["label"].is_empty()) | ~table[
        "gold"
    ].is_empty()
    return np.asarray(is_given & ~table["dropped"].is_cell(WITH_ITSELF))


def _sides(table: Gathered) -> Indices:
    return np.array([table[side].codes for side in SIDES], np.intp)


def _set_sides(table: Gathered, items: list[str], codes: np.ndarray) -> None:
    for side, one in zip(SIDES, codes, strict=True):
        table.columns[side] = Column(items, one.astype(np.int32))


def _check_items(table: Gathered) -> None:
    (left, right), answered = (table[side] for side in SIDES), _answered(table)
    faults = {one: "holds NUL" for one in left.values if not cells.is_storable(one)}
    faults |= {"": "is empty", "tie": "is named 'tie', which means that nobody won"}
    for name, fault in faults.items():
        if (rows := answered & (left.is_cell(name) | right.is_cell(name))).any():
            raise table.error(rows, f"an item {fault}")
    if (alone := answered & (left.codes == right.codes)).any():  # studies use these as controls
        table.columns["dropped"] = table["dropped"].with_cell(alone, WITH_ITSELF)


def _name_winners(table: Gathered, role: str, answers: Answers) -> None:
    if table[role].is_blank:
        return
    columns, wanted = (
        [table[one] for one in (role, *SIDES)],
        _answered(table) & ~table[role].is_empty(),
    )
    firsts, codes = Column.combinations(columns)
    is_wanted = np.bincount(codes[wanted], minlength=len(firsts)).tolist()
    winners: list[str] = []
    try:
        for is_read, cell, *pair in zip(is_wanted, *(it.at(firsts) for it in columns), strict=True):
            winners.append((is_read and answers.reader.parse(cell, role, pair)) or "")
    except ValueError as error:
        raise table.error(wanted & (codes == len(winners)), str(error)) from None
    table.columns[role] = Column.merging(winners, codes)


def _name_tasks(table: Gathered, note: Note) -> None:
    task, items, answered = table["task"], table["left"].values, _answered(table)
    low, high = np.sort(_sides(table), axis=0)
    keys, pair = np.unique(low * len(items) + high, return_inverse=True)
    if not task.is_blank:
        held = np.unique(task.codes[answered].astype(np.intp) * len(keys) + pair[answered])
        if len(held) == len(task.used(answered)):
            return
        note("a task holds several pairs, so each pair is a task of its own")
    names = [pair_name(items[key // len(items)], items[key % len(items)]) for key in keys.tolist()]
    pairs = Column.merging(names, pair)
    if task.is_blank:  # every row counts, so someone's second look at a pair is another task
        turn = _turns(pair * len(table["annotator"].values) + table["annotator"].codes)
        marks = ["", *(f" #{number + 2}" for number in range(turn.max()))]
        table.columns["task"] = Column.joined([pairs, Column.merging(marks, turn)], "")
    else:
        table.columns["task"] = Column.joined([task, pairs])


def _hide_sides(table: Gathered) -> None:
    """Winners and losers do not say who stood where, which must not look like a side's pull."""
    task, who = (
        np.array([zlib.crc32(one.encode(errors="replace")) for one in column.values])[column.codes]
        for column in (table["task"], table["annotator"])
    )
    sides = _sides(table)
    _set_sides(table, table["left"].values, np.where((task ^ who) & 1, sides[::-1], sides))


def _turns(slots: Indices) -> Indices:
    """Count how often each slot has occurred before.

    >>> _turns(np.array([7, 3, 7, 7])).tolist()
    [0, 0, 1, 2]
    """
    order = np.argsort(slots, kind="stable")
    turn = np.empty_like(order)
    turn[order] = np.arange(len(slots)) - np.searchsorted(slots[order], slots[order])
    return turn
