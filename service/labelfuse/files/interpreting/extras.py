"""Reads what comes along with the labels. A column that was only guessed at may be left out."""

import copy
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
from labelfuse.files.options import Kind, Note, ReadOptions, flag
from labelfuse.files.values import cells, choices, moments
from labelfuse.files.values.metadata import Metadata
from labelfuse.files.values.metadata import read as read_metadata
from labelfuse.limits import MAX_TEXT_CHARACTERS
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
        mark = cells.decimal_mark(self.table["seconds"].values)
        return self._read("seconds", votes, partial(cells.seconds, mark=mark), math.nan)

    def moments(self, rows: Mask, *, are_needed: bool) -> Floats:
        meaning = moments.reader(self.table["annotated_at"].values, self.options.date_order)

        def read(cell: str) -> float:
            return math.nan if cells.is_unstated(cell) else meaning(cell)

        return self._read("annotated_at", rows, read, math.nan, is_vital=are_needed)

    def second_choices(self, votes: Mask, answers: Answers) -> NDArray[Any]:
        is_read = self.options.asks is Kind.CLASS
        is_read = is_read and self._holds_labels("second_choice", votes, answers)
        return self._read("second_choice", votes & is_read, answers.read_second_choice, NO_ANSWER)

    def suggestions(self, votes: Mask, answers: Answers) -> NDArray[Any]:
        def read(cell: str) -> int:
            is_none = cells.is_unstated(cell) and not answers.classes.knows(cell) and cell != "[]"
            return NO_ANSWER if is_none else answers.read(cell, "suggestion")

        is_checked = self.found.exported or self.options.asks is Kind.COMPARISON
        is_read = bool(is_checked) or self._holds_labels("suggested", votes, answers)
        return self._read("suggested", votes & is_read, read, NO_ANSWER)

    def gold(self, rows: Mask, answers: Answers, answer: NDArray[Any]) -> dict[str, int]:
        """From a column that gives each row's task its truth."""
        column, tasks = self.table["gold"], self.table["task"]
        if column.is_blank or not self._holds_labels("gold", rows, answers):
            return {}

        def read(cell: str) -> int:
            is_none = cells.is_unstated(cell) and not answers.classes.knows(cell)
            return NO_ANSWER if is_none else answers.read(cell, "gold")

        truths = self._read("gold", rows, read, NO_ANSWER)
        given = np.flatnonzero(rows & (truths != NO_ANSWER))
        pairs = list(zip(tasks.codes[given].tolist(), truths[given].tolist(), strict=True))
        gold = dict(pairs)
        may_be_marks = "gold" in self.found.guessed and self.options.asks is not Kind.RATING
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
        column, tasks = self.table["text"], self.table["task"]
        if column.is_blank:
            return {}
        given = rows & ~column.is_empty()
        found = dict(zip(tasks.codes[given].tolist(), column.codes[given].tolist(), strict=True))
        texts = {tasks.values[task]: column.values[code] for task, code in found.items()}
        usable = {task: text for task, text in texts.items() if is_usable_text(text)}
        if len(usable) < len(texts):
            self.note(
                f"{self.table.name}: left out {len(texts) - len(usable)} texts that are over "
                f"{MAX_TEXT_CHARACTERS:,} characters or hold NUL"
            )
        return usable

    def metadata(self, rows: Mask) -> dict[str, Metadata]:
        """Nobody asks for this column by name, so one that holds something else is left out."""
        column, tasks = self.table["metadata"], self.table["task"]
        if column.is_blank:
            return {}
        try:
            meant = self.table.meanings("metadata", rows, read_metadata, None)
        except BadFile as error:
            self.note(f"{error}. Left out the metadata")
            return {}
        given = rows & np.array([one is not None for one in meant])[column.codes]
        found = dict(zip(tasks.codes[given].tolist(), column.codes[given].tolist(), strict=True))
        return {tasks.values[task]: meant[code] or {} for task, code in found.items()}

    def _read(
        self,
        role: str,
        rows: Mask,
        meaning: Callable[[str], Any],
        absent: Any,
        *,
        is_vital: bool = False,
    ) -> NDArray[Any]:
        column = self.table[role]
        try:
            if not column.is_blank:
                meanings = self.table.meanings(role, rows, meaning, absent)
                return np.array(meanings, dtype=type(absent))[column.codes]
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

    def _holds_labels(self, role: str, rows: Mask, answers: Answers) -> bool:
        """Try a guessed column on a copy of the classes, so that a wrong guess adds none."""
        if role not in self.found.guessed or self.table[role].is_blank:
            return True
        trial = copy.deepcopy(answers)
        try:
            given = self.table.meanings(role, rows, trial.labels_in, list[str]())
            read = (
                trial.read_second_choice
                if role == "second_choice"
                else partial(trial.read, what=role)
            )
            self.table.meanings(role, rows, read, NO_ANSWER)
        except BadFile as error:
            self._leave_out(role, str(error))
            return False
        labels = [label for one in given for label in one]
        is_an_answer = self.found.is_export and role == "second_choice"
        is_known = any(map(answers.classes.knows, labels))
        is_known |= self.options.asks is Kind.RATING and not {*labels} <= {"0", "1"}
        if labels and not is_an_answer and not is_known:
            self._leave_out(role, f"{self.table.name}: none of its values is among the labels")
            return False
        return True

    def _leave_out(self, role: str, cause: str) -> None:
        what = f"the {role.replace('_', ' ')} in {self.found.fields.get(role, 'the file')}"
        self.note(f"{cause}. Left out {what} ({flag(role)} insists on it)")


def _are_unrelated(answers: NDArray[Any], truths: NDArray[Any]) -> bool:
    """A column of 0 and 1 may only mark which tasks are gold."""
    answers, truths = answers[answers != NO_ANSWER], truths[answers != NO_ANSWER]
    if len(answers) < _LEAST_TO_COMPARE or (truths == truths[0]).all():
        return False
    size = max(answers.max(), truths.max()) + 1
    shares = [np.bincount(one, minlength=size) / len(one) for one in (answers, truths)]
    return bool(abs((answers == truths).mean() - shares[0] @ shares[1]) < _BY_CHANCE)


def is_usable_text(text: str) -> bool:
    return len(text) <= MAX_TEXT_CHARACTERS and cells.is_storable(text)
