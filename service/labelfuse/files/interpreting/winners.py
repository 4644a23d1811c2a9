"""Reads answers that say which of two items is better."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats.entries import Found
from labelfuse.files.formats.fields import SIDES
from labelfuse.files.interpreting.answers import NO_ANSWER, Answers
from labelfuse.files.interpreting.classes import Values
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.sheet import fold
from labelfuse.files.values import cells, choices
from labelfuse.files.values.column import Column
from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import Indices, Mask, positions

TIE = "tie"
WITH_ITSELF = "an item compared with itself"

# What a cell means if it is no item's number. The first two index the end of a list of items.
_NONE, _TIE, _LEFT, _RIGHT, _UNKNOWN = -1, -2, -3, -4, -5
_WORDS = {
    **dict.fromkeys((TIE, "draw", "equal", "same", "both", "neither", "=", "tie_(bothbad)"), _TIE),
    **dict.fromkeys(("l", "a", *(left for left, _ in SIDES)), _LEFT),
    **dict.fromkeys(("r", "b", *(right for _, right in SIDES)), _RIGHT),
}


class Winners(Answers):
    """Respells a table so that each row has a task with one pair, and its winner by name."""

    def __init__(self, table: Gathered, found: Found, options: ReadOptions, note: Note) -> None:
        super().__init__(options)
        self.classes = Values()
        self._gold_pairs: dict[str, tuple[str, str]] = {}
        self._table = table
        both = Column.stacked([table["left"], table["right"]])
        if not options.exact_labels:
            both = Column.merging(cells.without_decimals(both.values), both.codes)
        self._items, self._sides = both.values, both.codes.reshape(2, -1).astype(np.intp)
        self._numbers_of_items = positions(self._items)
        self._headings = {
            fold(found.fields.get(role, "").strip("'")): side
            for role, side in (("left", _LEFT), ("right", _RIGHT))
        }
        self._is_answered = table["dropped"].is_empty() & ~table["label"].is_empty()
        self._is_answered |= ~table["gold"].is_empty()
        self._check_items()
        if not options.exact_labels and len(self._by_key) < len(self._items):
            key, _ = Counter(map(cells.class_key, self._items)).most_common(1)[0]
            alike = listing([one[:40] for one in self._items if cells.class_key(one) == key])
            note(f"{table.name}: {alike} count as different items, though they are spelled alike")
        self._name_winners("label")
        for role in ("gold", "suggested"):
            try:
                self._name_winners(role)
            except BadFile as error:
                if role not in found.guessed or found.is_export:
                    raise
                note(f"{error}. Left out the {role} (--{role}-field insists on it)")
                table.columns[role] = Column.blank(len(self._is_answered))
        self._name_tasks(note)
        if found.fields.get("left") == found.fields["label"]:
            self._hide_sides()
        for role, codes in zip(("left", "right"), self._sides, strict=True):
            table.columns[role] = Column(self._items, codes.astype(np.int32))

    def labels_in(self, cell: str) -> list[str]:
        return [cell] if cell else []

    def read(self, cell: str, what: str = "answer") -> int:
        return self.number([self.classes.index(cell)]) if cell else NO_ANSWER

    def truths(self, task: str, cell: str, sides: Sequence[str] = ()) -> dict[str, int]:
        """Without a task, it settles every task that holds the pair."""
        if (meant := self._meaning(cell)) == _NONE:
            return {}
        if any(sides):
            left, right = (
                self._items[at] if (at := self._item(one)) >= 0 else one for one in sides
            )
            if not left or not right or left == right:
                raise ValueError("a comparison needs two different items")
        elif task in self._pairs:
            left, right = self._pairs[task]
        else:
            raise ValueError(f"nobody answered the task {task[:40]!r}, so it needs left and right")
        winner = self._items[meant] if meant >= 0 else cell
        if winner not in (left, right):
            if meant not in (_LEFT, _RIGHT, _TIE):
                raise ValueError(_neither(cell, left, right))
            winner = {_LEFT: left, _RIGHT: right, _TIE: TIE}[meant]
        if {*self._pairs.get(task, (left, right))} != {left, right}:
            raise ValueError(f"the task {task[:40]!r} compares {listing(self._pairs[task])}")
        known = self._tasks_of_pairs.get(frozenset((left, right)), [pair_name(left, right)])
        tasks = [task] if task else known
        self._gold_pairs |= dict.fromkeys(tasks, (left, right))
        return dict.fromkeys(tasks, self.read(winner))

    def pairs_of(self, tasks: Iterable[str]) -> dict[str, tuple[str, str]]:
        return {task: self._gold_pairs.get(task) or self._pairs[task] for task in tasks}

    @cached_property
    def _pairs(self) -> dict[str, tuple[str, str]]:
        task, left, right = (self._table[role] for role in ("task", "left", "right"))
        rows = np.flatnonzero(self._is_answered)
        firsts = rows[np.unique(task.codes[rows], return_index=True)[1]]
        return {task[row]: (left[row], right[row]) for row in firsts.tolist()}

    @cached_property
    def _tasks_of_pairs(self) -> dict[frozenset[str], list[str]]:
        tasks: dict[frozenset[str], list[str]] = {}
        for task, pair in self._pairs.items():
            tasks.setdefault(frozenset(pair), []).append(task)
        return tasks

    @cached_property
    def _by_key(self) -> dict[str, int]:
        return {} if self._options.exact_labels else positions(map(cells.class_key, self._items))

    def _item(self, name: str) -> int:
        if (number := self._numbers_of_items.get(name)) is None:
            return self._by_key.get(cells.class_key(name), _UNKNOWN)
        return number

    def _meaning(self, cell: str) -> int:
        """A word for a side means that side only where no item goes by it."""
        if cell and (number := self._item(cell)) >= 0:
            return number
        word = " ".join(choices.in_cell(cell))
        if cells.is_unstated(word):
            return _NONE
        return (self._headings | _WORDS).get(fold(word), self._item(word))

    def _check_items(self) -> None:
        left, right = self._sides
        faults = {one: "holds NUL" for one in self._items if not cells.is_storable(one)}
        faults |= {"": "is empty", TIE: f"is named {TIE!r}, which means that nobody won"}
        for name, fault in faults.items():
            at = self._numbers_of_items.get(name, _UNKNOWN)
            self._refuse((left == at) | (right == at), f"an item {fault}")
        if (alone := (left == right) & self._is_answered).any():  # studies use these as controls
            why = self._table["dropped"]
            codes = np.where(alone, len(why.values), why.codes)
            self._table.columns["dropped"] = Column.merging([*why.values, WITH_ITSELF], codes)
            self._is_answered &= ~alone

    def _refuse(self, rows: Mask, cause: str) -> None:
        if (rows := rows & self._is_answered).any():
            raise self._table.error(rows, cause)

    def _name_winners(self, role: str) -> None:
        column, (left, right) = self._table[role], self._sides
        meanings = self._table.meanings(role, self._is_answered, self._meaning, _NONE)
        meant = np.array(meanings)[column.codes]
        winner = np.select([meant == _LEFT, meant == _RIGHT], [left, right], meant)
        wrong = self._is_answered & (winner != left) & (winner != right)
        wrong &= (winner != _NONE) & (winner != _TIE)
        row = int(wrong.argmax())
        self._refuse(wrong, _neither(column[row], *(self._items[at] for at in self._sides[:, row])))
        self._table.columns[role] = Column.merging([*self._items, TIE, ""], winner).compact()

    def _name_tasks(self, note: Note) -> None:
        table, size = self._table, len(self._items)
        keys, pair = np.unique(self._sides.min(0) * size + self._sides.max(0), return_inverse=True)
        task, answered = table["task"], self._is_answered
        if not task.is_blank:
            held = np.unique(task.codes[answered].astype(np.intp) * len(keys) + pair[answered])
            if len(held) == len(task.used(answered)):
                return
            note(f"{table.name}: a task holds several pairs, so each pair is a task of its own")
        items = self._items
        pairs = Column.merging([pair_name(items[k // size], items[k % size]) for k in keys], pair)
        if task.is_blank:  # every row counts, so someone's second look at a pair is another task
            turn = _turns(pair * len(table["annotator"].values) + table["annotator"].codes)
            marks = ["", *(f" #{number + 2}" for number in range(turn.max()))]
            table.columns["task"] = Column.joined([pairs, Column.merging(marks, turn)], "")
        else:
            table.columns["task"] = Column.joined([task, pairs])

    def _hide_sides(self) -> None:
        """Winners and losers do not say who stood where, which must not look like a side's pull."""
        task, who = (
            np.array([zlib.crc32(one.encode(errors="replace")) for one in column.values])[
                column.codes
            ]
            for column in (self._table["task"], self._table["annotator"])
        )
        self._sides = np.where((task ^ who) & 1, self._sides[::-1], self._sides)


def pair_name(left: str, right: str) -> str:
    return cells.shortened(" vs ".join(sorted((left, right))))


def winner_of(cell: str, left: str, right: str) -> str:
    """
    >>> [winner_of(cell, "tea", "a") for cell in ("a", "Left", "TEA", "draw")]
    ['a', 'tea', 'tea', 'tie']
    """
    if not left or not right or left == right:
        raise ValueError("a comparison needs two different items")
    if cell in (left, right):
        return cell
    by_key = {cells.class_key(one): one for one in (left, right)}
    by_word = {_LEFT: left, _RIGHT: right, _TIE: TIE}.get(_WORDS.get(fold(cell), _UNKNOWN))
    if (winner := by_key.get(cells.class_key(cell), by_word)) is None:
        raise ValueError(_neither(cell, left, right))
    return winner


def _neither(cell: str, left: str, right: str) -> str:
    return f"the winner {cell[:40]!r} is neither {left[:40]!r} nor {right[:40]!r}, nor {TIE!r}"


def _turns(slots: Indices) -> Indices:
    """
    >>> _turns(np.array([7, 3, 7, 7])).tolist()
    [0, 0, 1, 2]
    """
    order = np.argsort(slots, kind="stable")
    turn = np.empty_like(order)
    turn[order] = np.arange(len(slots)) - np.searchsorted(slots[order], slots[order])
    return turn
