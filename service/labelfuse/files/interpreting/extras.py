"""Reads what comes along with the labels. A column that was only guessed at may be left out."""

import copy
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelfuse.errors import BadFile
from labelfuse.files.formats.entries import Found
from labelfuse.files.interpreting.answers import NO_ANSWER, Answers
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import Note, ReadOptions, flag
from labelfuse.files.values import cells, moments
from labelfuse.files.values.column import Column
from labelfuse.files.values.media import medium_of
from labelfuse.files.values.metadata import Metadata
from labelfuse.files.values.metadata import read as read_metadata
from labelfuse.limits import MAX_TEXT_CHARACTERS
from labelfuse_models.cells import choices, spelling
from labelfuse_models.core.data import Floats, Mask

USUAL_RATINGS = (1.0, 5.0)

_LEAST_TO_COMPARE, _BY_CHANCE = 50, 0.03


def is_usual_rating(value: float) -> bool:
    return USUAL_RATINGS[0] <= value <= USUAL_RATINGS[1] and value.is_integer()


def only_value(cell: str) -> str:
    """Label Studio wraps a number as it wraps a choice."""
    values = choices.in_cell(cell)
    return values[0] if len(values) == 1 else cell if values else ""


@dataclass(frozen=True)
class Extras:
    table: Gathered
    found: Found
    options: ReadOptions
    answers: Answers
    note: Note

    def confidences(self, votes: Mask) -> tuple[Floats, tuple[float, float] | None]:
        scale = self.options.confidence_scale

        def read(cell: str) -> float:
            return cells.confidence(only_value(cell), scale)

        if scale is None and self.found.is_export and self._are_ratings(votes):
            scale = USUAL_RATINGS
            self.note(
                f"{self.table.name}: read the confidences as ratings from 1 to 5 "
                "(--confidence-scale gives another range)"
            )
        is_vital = self.options.confidence_scale is not None
        return self._read("confidence", votes, read, math.nan, is_vital=is_vital), scale

    def seconds(self, votes: Mask) -> Floats:
        mark = spelling.decimal_mark(self.table["seconds"].values)
        return self._read("seconds", votes, partial(cells.seconds, mark=mark), math.nan)

    def moments(self, rows: Mask, *, are_needed: bool) -> Floats:
        meaning = moments.reader(self.table["annotated_at"].values, self.options.date_order)

        def read(cell: str) -> float:
            return math.nan if spelling.is_unstated(cell) else meaning(cell)

        return self._read("annotated_at", rows, read, math.nan, is_vital=are_needed)

    def second_choices(self, votes: Mask) -> NDArray[Any]:
        # In a platform's export a control of that name is an answer, whichever classes it has.
        rows = votes & self.answers.kind.labels_are_classes
        return self._labels("second_choice", rows, Answers.read, is_sure=self.found.is_export)

    def suggestions(self, votes: Mask) -> NDArray[Any]:
        is_sure = bool(self.found.exported) or self.answers.kind.has_sides
        return self._labels("suggested", votes, Answers.read_optional, is_sure=is_sure)

    def marked_gold(self, marked: Mask) -> NDArray[Any]:
        """Read the labels of the rows that a platform marked as the truth."""
        if not marked.any():
            return np.broadcast_to(NO_ANSWER, len(marked))
        read = partial(self.answers.read, what="gold")
        return np.where(marked, self.table.numbers("gold", marked, read, NO_ANSWER), NO_ANSWER)

    def gold(self, rows: Mask, answer: NDArray[Any]) -> dict[str, int]:
        """Read a column that gives each row's task its truth."""
        tasks, kind = self.table["task"], self.answers.kind
        truths = self._labels("gold", rows, Answers.read_optional)
        given = np.flatnonzero(rows & (truths != NO_ANSWER))
        pairs = list(zip(tasks.codes[given].tolist(), truths[given].tolist(), strict=True))
        gold = dict(pairs)
        may_be_marks = (
            "gold" in self.found.guessed and kind.cells.reads_choices and not kind.has_scale
        )
        if may_be_marks and _are_unrelated(answer[given], truths[given]):
            self._leave_out("gold", f"{self.table.name}: the answers match it only by chance")
            return {}
        if len(set(pairs)) > len(gold):
            if "gold" in self.found.guessed:
                self._leave_out("gold", f"{self.table.name}: a task has two different gold labels")
                return {}
            self.note(f"{self.table.name}: some rows change a task's gold; the last one counts")
        return {tasks.values[task]: truth for task, truth in gold.items()}

    def texts(self, rows: Mask) -> dict[str, str]:
        column = self.table["text"]
        texts = self._by_task(column, rows & ~column.is_empty(), column.values)
        usable = {task: text for task, text in texts.items() if is_usable_text(text)}
        if len(usable) < len(texts):
            self.note(
                f"{self.table.name}: left out {len(texts) - len(usable)} texts that are over "
                f"{MAX_TEXT_CHARACTERS:,} characters or hold NUL"
            )
        return usable

    def metadata(self, rows: Mask) -> dict[str, Metadata]:
        """Nobody asks for this column by name, so one that holds something else is left out."""
        column = self.table["metadata"]
        try:
            meant = self.table.meanings("metadata", rows, read_metadata, None)
        except BadFile as error:
            self.note(f"{error}. Left out the metadata")
            return {}
        given = rows & np.array([one is not None for one in meant])[column.codes]
        return self._by_task(column, given, meant)

    def media(self, rows: Mask) -> dict[str, Metadata]:
        column, heading = self.table["media"], self.found.fields.get("media", "")

        def read(cell: str) -> Metadata:
            if not heading:
                return dict(json.loads(cell))
            return {medium: cell} if (medium := medium_of(heading, cell)) else {}

        meant = self.table.meanings("media", rows, read, Metadata())
        return self._by_task(column, rows & np.array([*map(bool, meant)])[column.codes], meant)

    def _by_task(self, column: Column, rows: Mask, meanings: list[Any]) -> dict[str, Any]:
        """Give the meaning of each task's last cell among these rows."""
        tasks = self.table["task"]
        found = dict(zip(tasks.codes[rows].tolist(), column.codes[rows].tolist(), strict=True))
        return {tasks.values[task]: meanings[code] for task, code in found.items()}

    def _read(
        self,
        role: str,
        rows: Mask,
        meaning: Callable[[str], Any],
        absent: Any,
        *,
        is_vital: bool = False,
    ) -> NDArray[Any]:
        try:
            if not self.table[role].is_blank:
                return np.asarray(self.table.numbers(role, rows, meaning, absent))
        except BadFile as error:
            if role not in self.found.guessed:
                raise
            if is_vital:
                raise BadFile(f"{error} ({flag(role)} '' leaves the column out)") from None
            self._leave_out(role, str(error))
        return np.broadcast_to(absent, len(rows))

    def _are_ratings(self, votes: Mask) -> bool:
        def read(cell: str) -> float:
            return cells.confidence(only_value(cell), USUAL_RATINGS)

        try:
            values = self.table.meanings("confidence", votes, read, math.nan)
        except BadFile:
            return False
        stated = [value for value in values if not math.isnan(value)]
        return bool(stated) and all(map(is_usual_rating, stated))

    def _labels(
        self, role: str, rows: Mask, read: Callable[..., int], *, is_sure: bool = False
    ) -> NDArray[Any]:
        """A guessed column is tried on a copy of the answers, so a wrong guess adds no class."""
        what, nothing = role.replace("_", " "), np.broadcast_to(NO_ANSWER, len(rows))
        if self.table[role].is_blank or not rows.any():
            return nothing
        if role in self.found.guessed:
            trial = copy.deepcopy(self.answers)
            found = np.unique(self._read(role, rows, partial(read, trial, what=what), NO_ANSWER))
            labels = [trial.labels[one] for one in found[found != NO_ANSWER]]
            if not labels:
                return nothing
            if not (is_sure or self.answers.resembles(labels)):
                self._leave_out(role, f"{self.table.name}: none of its values is among the labels")
                return nothing
        return self._read(role, rows, partial(read, self.answers, what=what), NO_ANSWER)

    def _leave_out(self, role: str, cause: str) -> None:
        what = f"the {role.replace('_', ' ')} in {self.found.fields.get(role, 'the file')}"
        self.note(f"{cause}. Left out {what} ({flag(role)} insists on it)")


def _are_unrelated(answers: NDArray[Any], truths: NDArray[Any]) -> bool:
    """Whether answers match the truths only by chance, as when 0 and 1 just mark gold tasks."""
    answers, truths = answers[answers != NO_ANSWER], truths[answers != NO_ANSWER]
    if len(answers) < _LEAST_TO_COMPARE or (truths == truths[0]).all():
        return False
    size = max(answers.max(), truths.max()) + 1
    shares = [np.bincount(one, minlength=size) / len(one) for one in (answers, truths)]
    return bool(abs((answers == truths).mean() - shares[0] @ shares[1]) < _BY_CHANCE)


def is_usable_text(text: str) -> bool:
    return len(text) <= MAX_TEXT_CHARACTERS and cells.is_storable(text)
