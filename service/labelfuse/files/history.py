"""Reads a table of annotations, and one of gold, into a history."""

import copy
import math
from array import array
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from labelfuse.errors import BadFile, LabelfuseError, listing
from labelfuse.files import cells
from labelfuse.files.classes import Classes
from labelfuse.files.table import Note, Table
from labelfuse_models.confidence import from_ratings
from labelfuse_models.data import NO_CLASS, Floats, History, Indices, Mask, positions

if TYPE_CHECKING:
    from labelfuse.files.columns import Column

_TASK = ("task", "task_id")
_ANNOTATOR = ("annotator", "annotator_id", "worker", "worker_id", "performer")


@dataclass(frozen=True)
class ReadOptions:
    label_field: str = "label"
    classes: Sequence[str] = ()
    confidence_scale: tuple[float, float] | None = None
    encoding: str | None = None
    exact_labels: bool = False


def read_history(path: Path, gold_path: Path | None, options: ReadOptions, note: Note) -> History:
    reader = _Reader(options, note)
    reader.read_annotations(path)
    if gold_path is not None:
        reader.read_gold(gold_path)
    return reader.history()


class _Rows(NamedTuple):
    task: NDArray[Any]
    annotator: NDArray[Any]
    label: NDArray[Any]
    second_choice: NDArray[Any]
    confidence: NDArray[Any]
    moment: NDArray[Any]


class _Reader:
    def __init__(self, options: ReadOptions, note: Note) -> None:
        self._options = options
        self._note = note
        try:
            self._classes = Classes(options.classes, exact=options.exact_labels)
        except ValueError as error:
            raise LabelfuseError(f"--class: {error}") from None
        self._tasks: dict[str, int] = {}
        self._annotators: dict[str, int] = {}
        self._gold: dict[int, int] = {}

    def read_annotations(self, path: Path) -> None:
        columns = {
            "task": _TASK,
            "label": [self._options.label_field],
            "annotator": _ANNOTATOR,
            "confidence": ["confidence"],
            "second_choice": ["second_choice"],
            "annotated_at": ["annotated_at"],
        }
        table = self._open(path, columns, required=["task", "annotator", "label"])
        by_columns = table.columns()
        rows = by_columns and self._from_columns(table, by_columns)
        self._rows = rows or self._from_rows(table)
        if not len(self._rows.task):
            raise BadFile(f"{table.name}: there are no annotations under the header")

    def _from_rows(self, table: Table) -> _Rows:
        scale, index = self._options.confidence_scale, self._classes.index
        indices, numbers = array("i"), array("d")
        for line, (task, label, annotator, confidence, second, moment) in self._labelled(table):
            try:
                indices.extend(
                    (
                        _number_of("task", task, self._tasks),
                        _number_of("annotator", annotator, self._annotators),
                        index(label),
                        index(second) if second else NO_CLASS,
                    )
                )
                numbers.append(cells.confidence(confidence, scale))
                numbers.append(cells.moment(moment) if moment else math.nan)
            except ValueError as error:
                raise table.error(line, str(error)) from None
        return _Rows(
            *np.frombuffer(indices, dtype=np.intc).reshape(-1, 4).T,
            *np.frombuffer(numbers).reshape(-1, 2).T,
        )

    def _from_columns(self, table: Table, columns: "Sequence[Column | None]") -> _Rows | None:
        """Read each distinct cell once. None if one is bad: reading by rows finds its line."""
        task, label, annotator, confidence, second, moment = columns
        assert task and label and annotator  # noqa: PT018
        skipped = 0
        if (unlabelled := label.is_empty()).any():
            blank = np.logical_and.reduce([one.is_empty() for one in columns if one])
            skipped = int((unlabelled & ~blank).sum())
            task, label, annotator = (one.where(~unlabelled) for one in (task, label, annotator))
            confidence, second, moment = (one and one.where(~unlabelled) for one in columns[3:])
        classes, scale = copy.deepcopy(self._classes), self._options.confidence_scale

        def read(column: "Column | None", meaning: Callable[[str], float], absent: float) -> Any:
            if column is None:
                return np.broadcast_to(absent, len(task.codes))
            meanings = [meaning(cell) if cell else absent for cell in column.values]
            return np.array(meanings, dtype=type(absent))[column.codes]

        try:
            for names in filter(None, (task.values, annotator.values)):
                cells.check_name("name", min(names, key=len))
                cells.check_name("name", max(names, key=len))
            rows = _Rows(
                task.codes,
                annotator.codes,
                read(label, classes.index, NO_CLASS),
                read(second, classes.index, NO_CLASS),
                read(confidence, lambda cell: cells.confidence(cell, scale), math.nan),
                read(moment, cells.moment, math.nan),
            )
        except ValueError:
            return None
        self._classes = classes
        self._tasks, self._annotators = positions(task.values), positions(annotator.values)
        if skipped:
            self._note_skipped(table, skipped, next(at for at, row in table.rows() if not row[1]))
        return rows

    def read_gold(self, path: Path) -> None:
        columns = {"task": _TASK, "label": ["label", self._options.label_field, "gold"]}
        table = self._open(path, columns, required=["task", "label"])
        annotated, corrected = len(self._tasks), 0
        for line, (task, label) in self._labelled(table):
            try:
                number, truth = _number_of("task", task, self._tasks), self._classes.index(label)
            except ValueError as error:
                raise table.error(line, str(error)) from None
            corrected += self._gold.get(number, truth) != truth
            self._gold[number] = truth
        if not self._gold:
            self._note(f"{table.name}: there is no gold under the header")
        if corrected:
            self._note(f"{table.name}: {corrected} rows change a task's gold; the last one counts")
        if unannotated := len(self._tasks) - annotated:
            self._note(
                f"{table.name}: {unannotated} of {len(self._gold)} tasks have no annotations"
            )

    def history(self) -> History:
        rows = self._rows
        current = _current_rows(
            rows.task.astype(np.intp) * len(self._annotators) + rows.annotator, rows.moment
        )
        if replaced := int((~current).sum()):
            self._note(f"{replaced} rows repeat a task and annotator; the latest of each counts")
            rows = _Rows(*(column[current] for column in rows))
        task, annotator, label, second_choice, confidence, _ = rows
        classes = self._classes.names(self._note)
        seconds = second_choice[second_choice != NO_CLASS]
        if only_second := np.setdiff1d(seconds, np.flatnonzero(np.bincount(label))).tolist():
            self._note(
                f"{listing([classes[index] for index in only_second])} is only ever a second "
                "choice and counts as a class; leave the cell empty for no second choice"
            )
        return History.build(
            classes=classes,
            annotators=list(self._annotators),
            tasks=list(self._tasks),
            gold=self._gold,
            task=task,
            annotator=annotator,
            label=label,
            confidence=from_ratings(confidence, self._options.confidence_scale),
            second_choice=second_choice,
        )

    def _open(
        self, path: Path, columns: Mapping[str, Sequence[str]], required: Sequence[str]
    ) -> Table:
        encoding = self._options.encoding
        return Table(path, columns, required=required, encoding=encoding, note=self._note)

    def _labelled(self, table: Table) -> Iterator[tuple[int, list[str]]]:
        skipped, first = 0, 0
        for line, row in table.rows():
            if row[1]:
                yield line, row
            else:
                skipped, first = skipped + 1, first or line
        if skipped:
            self._note_skipped(table, skipped, first)

    def _note_skipped(self, table: Table, count: int, first: int) -> None:
        self._note(f"{table.name}: skipped {count} rows with no label, first on line {first}")


def _number_of(field: str, name: str, known: dict[str, int]) -> int:
    number = known.get(name)
    if number is None:
        cells.check_name(field, name)
        number = known[name] = len(known)
    return number


def _current_rows(slots: Indices, moments: Floats) -> Mask:
    """Mark the row that counts in each slot: the last, unless its time is before another's."""
    if np.diff(np.sort(slots)).all():
        return np.ones(len(slots), dtype=np.bool_)
    _, slot, repeats = np.unique(slots, return_inverse=True, return_counts=True)
    current: Mask = repeats[slot] == 1
    winners: dict[int, int] = {}
    for row in np.flatnonzero(~current).tolist():
        if not moments[row] < moments[winners.setdefault(slot[row], row)]:  # false for NaN
            winners[slot[row]] = row
    current[list(winners.values())] = True
    return current
