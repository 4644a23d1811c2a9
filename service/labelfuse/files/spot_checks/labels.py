"""Reads the labels that a spot check covers, from `aggregate`, a labels export or a release."""

import hashlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats.exported import CLASS_PREFIX
from labelfuse.files.formats.fields import USUAL_NAMES, columns_named, shown
from labelfuse.files.interpreting.stated_kind import shown_by
from labelfuse.files.options import Note
from labelfuse.files.sheets.sheet import Sheet, fold
from labelfuse.files.spot_checks.tables import (
    DRAW_COLUMN,
    ClassNames,
    open_table,
    speller,
    spelling_key,
)
from labelfuse.files.values import cells, metadata
from labelfuse.limits import MAX_CLASSES
from labelfuse_models.core.data import Floats, Indices

UNSTATED_CONFIDENCE = 0.8
# A spreadsheet drops a number's last digits, which must not change the draw.
_CONFIDENCE_DIGITS = 6


class _Row(NamedTuple):
    task: str
    label: str
    confidence: float
    status: str
    is_gold: bool
    group: str | None
    text: str
    place: int


@dataclass(frozen=True)
class Labels:
    """The tasks to draw from are in order of id, so the order of the file's rows cannot matter."""

    name: str
    classes: list[str]
    tasks: list[str]
    label: Indices
    confidence: Floats
    known: Indices
    """By class, how many further tasks have their label from gold."""
    groups: list[str | None]
    texts: list[str]
    may_hide_gold: bool
    """The file does not say where its labels came from, and some are certain."""

    @property
    def fingerprint(self) -> str:
        """It ignores how the classes are spelled, and those that no task has."""
        used = np.union1d(self.label, np.flatnonzero(self.known))
        classes = [spelling_key(self.classes[one]) for one in used]
        digest = hashlib.sha256(orjson.dumps([self.tasks, classes, self.known[used].tolist()]))
        digest.update(np.searchsorted(used, self.label).astype("<i8").tobytes())
        digest.update(self.confidence.astype("<f8").tobytes())
        return digest.hexdigest()[:8]


def read_labels(
    path: Path,
    *,
    encoding: str | None,
    note: Note,
    status: str | None = None,
    gold: Path | None = None,
    by: str | None = None,
) -> Labels:
    """`by` names the column, or the key of the metadata, that puts a task in a group."""
    sheet, at = open_table(path, ("task", "label"), encoding, note, check=_refuse_other_tables)
    if status and not sheet.has("status"):
        cause = f"no column named 'status', which --status {status} needs; {shown(sheet)}"
        raise sheet.error(sheet.header_place, cause)
    every = _distinct(sheet, list(_rows(sheet, at, by)))
    rows = [row for row in every if row.label]
    if len(rows) < len(every):
        note(f"{sheet.name}: left out {len(every) - len(rows):,} tasks with no label")
    if not rows:
        raise BadFile(f"{sheet.name}: there are no labels under the header")
    names = _classes(sheet, {row.label for row in rows})
    if status and not (rows := [row for row in rows if row.status == status]):
        raise BadFile(f"{sheet.name}: no task has the status {status!r}")
    if gold:
        rows = _with_gold(rows, names, gold, encoding, note)
    label = np.array([names.find(row.label) for row in rows], dtype=np.intp)
    is_gold = np.array([row.is_gold for row in rows])
    rows = [row for row in rows if not row.is_gold]
    confidence = np.array([row.confidence for row in rows]).round(_CONFIDENCE_DIGITS)
    if unstated := int(np.isnan(confidence).sum()):
        note(f"{sheet.name}: {unstated:,} labels have no confidence, and count as equally sure")
    return Labels(
        sheet.name,
        names.classes,
        [row.task for row in rows],
        label[~is_gold],
        np.nan_to_num(confidence, nan=UNSTATED_CONFIDENCE),
        np.bincount(label[is_gold], minlength=len(names.classes)),
        [row.group for row in rows],
        [row.text for row in rows],
        may_hide_gold=not (gold or sheet.has("method")) and bool((confidence == 1).any()),
    )


def _refuse_other_tables(sheet: Sheet) -> None:
    if sheet.has(DRAW_COLUMN):
        cause = "this is a spot check's sheet; the labels file that it was drawn from comes first"
    elif any(map(sheet.has, USUAL_NAMES["annotator"])):
        cause = "these are annotations; `labelfuse aggregate` turns them into labels"
    elif kind := shown_by(sheet):
        cause = (
            f"a spot check of a file needs one class for each task, and these labels are of the "
            f"kind '{kind}'; import their annotations, and check the project"
        )
    elif sheet.has("question", "confidence") and sheet.folded[:2] == ["task", "question"]:
        cause = "it holds several questions; give `aggregate` one of them with --question"
    else:
        return
    raise BadFile(f"{sheet.name}: {cause}")


def _rows(sheet: Sheet, at: dict[str, int], by: str | None) -> Iterator[_Row]:
    def reader(name: str) -> Callable[[Sequence[Any]], str]:
        found = columns_named(sheet, name, [name])
        return (lambda row: cells.text(row[found[0]])) if found else lambda _row: ""

    spell, group_of = speller(sheet), _group_reader(sheet, by)
    confidence, status, method, text = map(reader, ("confidence", "status", "method", "text"))
    for place, row in sheet.rows():
        task, label = cells.verbatim(row[at["task"]]), spell(row[at["label"]])
        if not (task.strip() or label):
            continue
        try:
            cells.check_name("task", task if task.strip() else "")
            if label:
                cells.check_name("label", label)
            sure, group = _confidence(confidence(row)), group_of(row)
        except ValueError as error:
            raise sheet.error(place, str(error)) from None
        is_gold = method(row).lower() == "gold"
        yield _Row(task, label, sure, fold(status(row)), is_gold, group, spell(text(row)), place)


def _confidence(cell: str) -> float:
    try:
        return cells.confidence(cell, None) if cell else math.nan
    except ValueError:
        raise ValueError(f"the confidence {cell[:40]!r} is not a number from 0 to 1") from None


def _group_reader(sheet: Sheet, by: str | None) -> Callable[[Sequence[Any]], str | None]:
    spell = speller(sheet)
    if by and (found := columns_named(sheet, "group", [by])):
        return lambda row: spell(row[found[0]]) or None
    if not by or not (found := columns_named(sheet, "metadata", ["metadata"])):
        return lambda _row: None

    def from_metadata(row: Sequence[Any]) -> str | None:
        return cells.text((metadata.read(metadata.as_cell(row[found[0]])) or {}).get(by)) or None

    return from_metadata


def _distinct(sheet: Sheet, rows: list[_Row]) -> list[_Row]:
    """In order of id. Ids are tidied unless that would make two tasks one."""
    spell = speller(sheet)
    tasks = cells.without_decimals([spell(row.task) for row in rows])
    if len(set(tasks)) < len({row.task for row in rows}):
        spell = speller(sheet, tidy=False)
        tasks = [spell(row.task) for row in rows]
    by_task: dict[str, _Row] = {}
    for task, row in zip(tasks, rows, strict=True):
        if task in by_task:
            first = f"{sheet.unit} {by_task[task].place}"
            raise sheet.error(row.place, f"task {task!r} is on {first} too; keep one row for it")
        by_task[task] = row if task == row.task else row._replace(task=task)
    return [by_task[task] for task in sorted(by_task)]


def _classes(sheet: Sheet, labels: set[str]) -> ClassNames:
    """The probabilities also name the classes that no task was given."""
    listed = next(sheet.records(), (0, {}))[1].get("probabilities")
    if not isinstance(listed, dict):
        headings = [one for one in sheet.header if one.lower().startswith(CLASS_PREFIX)]
        listed = [one[len(CLASS_PREFIX) :] for one in headings if len(headings) > 1]
    stated = ClassNames(sorted({cells.text(name) for name in listed} - {""}))
    classes = {*stated.classes, *(one for one in labels if stated.find(one) is None)}
    if len(classes) > MAX_CLASSES:
        raise BadFile(f"{sheet.name}: there are more than {MAX_CLASSES} classes, the limit")
    return ClassNames(sorted(classes, key=lambda name: (spelling_key(name), name)))


def _with_gold(
    rows: list[_Row], names: ClassNames, path: Path, encoding: str | None, note: Note
) -> list[_Row]:
    """A label that differs from its gold did not come from it, and may be drawn like any other."""
    sheet, at = open_table(path, ("task", "label"), encoding, note)
    spell = speller(sheet)
    given = [(spell(row[at["task"]]), spell(row[at["label"]])) for _, row in sheet.rows()]
    tasks = cells.without_decimals([task for task, _ in given])
    gold = {task: label for task, (_, label) in zip(tasks, given, strict=True) if label}
    agrees = {
        row.task: names.find(gold[row.task]) == names.find(row.label)
        for row in rows
        if row.task in gold
    }
    if not agrees:
        note(f"{sheet.name}: none of the labelled tasks has gold here")
    if differing := [task for task, is_same in agrees.items() if not is_same]:
        note(
            f"{sheet.name}: {len(differing):,} labels differ from their gold and may be drawn, "
            f"those of {listing(differing, most=3)}"
        )
    return [row._replace(is_gold=True) if agrees.get(row.task) else row for row in rows]
