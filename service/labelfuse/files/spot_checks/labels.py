"""Reads the labels that a spot check covers, from `aggregate`, a labels export or a release."""

import hashlib
import math
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats.exported import CLASS_PREFIX
from labelfuse.files.formats.fields import USUAL_NAMES, columns_named, shown
from labelfuse.files.interpreting.stated_kind import shown_by
from labelfuse.files.options import Kind, Note
from labelfuse.files.sheets.sheet import Sheet, fold
from labelfuse.files.spot_checks.spelling import read_label, tags_in
from labelfuse.files.spot_checks.tables import (
    DRAW_COLUMN,
    ClassNames,
    open_table,
    speller,
    spelling_key,
)
from labelfuse.files.values import cells, choices, metadata
from labelfuse.limits import MAX_CLASSES
from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.kinds.registry import KINDS
from labelfuse_models.spot_checks.other_kinds import (
    rarest_tags,
    tag_counts,
)

UNSTATED_CONFIDENCE = 0.8
# A spreadsheet drops a number's last digits, which must not change the draw.
_DIGITS = 6
_SIDES = (("chosen", "rejected"), ("left", "right"))


class _Row(NamedTuple):
    task: str
    label: str
    confidence: float
    status: str
    is_gold: bool
    group: str | None
    text: str
    place: int
    sides: tuple[str, ...]


@dataclass(frozen=True)
class Labels:
    """The tasks to draw from are in order of id, so the order of the file's rows cannot matter."""

    name: str
    classes: list[str]
    tasks: list[str]
    label: Indices
    """What the draw is stratified by: a class, a task's rarest tag, or else nothing."""
    confidence: Floats
    known: Indices
    """For each value of `label`, how many further tasks have their label from gold."""
    groups: list[str | None]
    texts: list[str]
    may_hide_gold: bool
    """The file does not say where its labels came from, and some are certain."""
    kind: Kind
    given: list[Any]
    """Each task's label, as `read_label` gives it."""
    sides: list[tuple[str, ...]]
    known_tags: Mapping[str, int]

    @property
    def fingerprint(self) -> str:
        """It ignores how the classes are spelled, and those that no task has."""
        if self.kind is Kind.CLASS:
            used = np.union1d(self.label, np.flatnonzero(self.known))
            classes = [spelling_key(self.classes[one]) for one in used]
            digest = hashlib.sha256(orjson.dumps([self.tasks, classes, self.known[used].tolist()]))
            digest.update(np.searchsorted(used, self.label).astype("<i8").tobytes())
        else:
            given = [round(one, _DIGITS) if type(one) is float else one for one in self.given]
            summary = [self.tasks, given, self.known.tolist()]
            digest = hashlib.sha256(orjson.dumps(summary, default=sorted))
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
    kind = shown_by(sheet) or Kind.CLASS
    every = _distinct(sheet, list(_rows(sheet, at, by, kind)))
    rows = [row for row in every if row.label]
    if len(rows) < len(every):
        note(f"{sheet.name}: left out {len(every) - len(rows):,} tasks with no label")
    if not rows:
        raise BadFile(f"{sheet.name}: there are no labels under the header")
    used = {row.label for row in rows}
    used = {tag for one in used for tag in tags_in(one)} if kind is Kind.TAGS else used
    names = _classes(sheet, used, kind) if kind.has_classes else ClassNames([])

    def read(row: _Row, cell: str) -> Any:
        try:
            return read_label(cell, kind, names, row.sides)
        except ValueError as error:
            raise sheet.error(row.place, str(error)) from None

    if status and not (rows := [row for row in rows if row.status == status]):
        raise BadFile(f"{sheet.name}: no task has the status {status!r}")
    if gold:
        rows = _with_gold(rows, read, gold, encoding, note)
    from_gold = Counter(read(row, row.label) for row in rows if row.is_gold)
    rows = [row for row in rows if not row.is_gold]
    given = [read(row, row.label) for row in rows]
    if kind is Kind.CLASS:
        label, known = given, [from_gold[one] for one in range(len(names.classes))]
    else:
        rarest = rarest_tags(Counter(given), names.classes) if kind is Kind.TAGS else {}
        label = [rarest.get(one, 0) for one in given]
        known = [from_gold.total(), *[0] * len(names.classes)]
    confidence = np.array([row.confidence for row in rows]).round(_DIGITS)
    if unstated := int(np.isnan(confidence).sum()):
        note(f"{sheet.name}: {unstated:,} labels have no confidence, and count as equally sure")
    return Labels(
        sheet.name,
        names.classes,
        [row.task for row in rows],
        np.array(label, np.intp),
        np.nan_to_num(confidence, nan=UNSTATED_CONFIDENCE),
        np.array(known, np.intp),
        [row.group for row in rows],
        [row.text for row in rows],
        may_hide_gold=not (gold or sheet.has("method")) and bool((confidence == 1).any()),
        kind=kind,
        given=given,
        sides=[row.sides for row in rows],
        known_tags=tag_counts(from_gold) if kind is Kind.TAGS else {},
    )


def _refuse_other_tables(sheet: Sheet) -> None:
    if sheet.has(DRAW_COLUMN):
        cause = "this is a spot check's sheet; the labels file that it was drawn from comes first"
    elif any(map(sheet.has, USUAL_NAMES["annotator"])):
        cause = "these are annotations; `labelfuse aggregate` turns them into labels"
    elif sheet.has("item", "score") and not sheet.has("label"):
        cause = "this is a ranking; `aggregate --pairs` gives each task's winner, to be checked"
    elif sheet.folded[:2] == ["task", "question"] and (sheet.has("confidence") or shown_by(sheet)):
        cause = "it holds several questions; give `aggregate` one of them with --question"
    else:
        return
    raise BadFile(f"{sheet.name}: {cause}")


def _rows(sheet: Sheet, at: dict[str, int], by: str | None, kind: Kind) -> Iterator[_Row]:
    def reader(name: str) -> Callable[[Sequence[Any]], str]:
        found = columns_named(sheet, name, [name])
        return (lambda row: cells.text(row[found[0]])) if found else lambda _row: ""

    spell, group_of = speller(sheet), _group_reader(sheet, by)
    is_chosen = kind is Kind.COMPARISON and sheet.has("chosen")
    confidence, text = map(
        reader, ("probability", "prompt") if is_chosen else ("confidence", "text")
    )
    status, method = map(reader, ("status", "method"))
    sides_of = _sides_reader(sheet) if kind is Kind.COMPARISON else lambda _row: ()
    for place, row in sheet.rows():
        task, label = cells.verbatim(row[at["task"]]), spell(row[at["label"]])
        if not (task.strip() or label):
            continue
        try:
            cells.check_name("task", task if task.strip() else "")
            if label and kind is not Kind.TAGS:
                cells.check_name("label", label)
            sides = sides_of(row) if label else ()
            sure, group = _confidence(confidence(row)), group_of(row)
        except ValueError as error:
            raise sheet.error(place, str(error)) from None
        is_gold = method(row).lower() == "gold"
        state, shown_text = fold(status(row)), spell(text(row))
        yield _Row(task, label, sure, state, is_gold, group, shown_text, place, sides)


def _sides_reader(sheet: Sheet) -> Callable[[Sequence[Any]], tuple[str, ...]]:
    """They are in order of name, so the sheet does not give the winner away."""
    spell = speller(sheet)
    names = next((it for it in _SIDES if sheet.has(*it)), ["probabilities"])
    columns = [at for name in names for at in columns_named(sheet, name, [name])[:1]]

    def sides(row: Sequence[Any]) -> tuple[str, ...]:
        found = [spell(row[at]) for at in columns]
        found = list(choices.structure(found[0]) or ())[:2] if len(found) == 1 else found
        if len({*found} - {""}) != 2:
            raise ValueError("a comparison needs its two items")
        return tuple(sorted(found))

    return sides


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


def _classes(sheet: Sheet, labels: set[str], kind: Kind) -> ClassNames:
    """The probabilities also name the classes that no task was given."""
    listed = next(sheet.records(), (0, {}))[1].get("probabilities")
    if not isinstance(listed, dict):
        least = KINDS[kind].least_classes
        headings = [one for one in sheet.header if one.lower().startswith(CLASS_PREFIX)]
        listed = [one[len(CLASS_PREFIX) :] for one in headings if len(headings) >= least]
    stated = ClassNames(sorted({cells.text(name) for name in listed} - {""}))
    classes = {*stated.classes, *(one for one in labels if stated.find(one) is None)}
    if len(classes) > MAX_CLASSES:
        raise BadFile(f"{sheet.name}: there are more than {MAX_CLASSES} classes, the limit")
    return ClassNames(sorted(classes, key=lambda name: (spelling_key(name), name)))


def _with_gold(
    rows: list[_Row], read: Callable[[_Row, str], Any], path: Path, encoding: str | None, note: Note
) -> list[_Row]:
    """A label that differs from its gold did not come from it, and may be drawn like any other."""
    sheet, at = open_table(path, ("task", "label"), encoding, note)
    spell = speller(sheet)
    given = [(spell(row[at["task"]]), spell(row[at["label"]])) for _, row in sheet.rows()]
    tasks = cells.without_decimals([task for task, _ in given])
    gold = {task: label for task, (_, label) in zip(tasks, given, strict=True) if label}

    def is_same(row: _Row) -> bool:
        with suppress(BadFile):
            return bool(read(row, gold[row.task]) == read(row, row.label))
        return False

    agrees = {row.task: is_same(row) for row in rows if row.task in gold}
    if not agrees:
        note(f"{sheet.name}: none of the labelled tasks has gold here")
    if differing := [task for task, same in agrees.items() if not same]:
        note(
            f"{sheet.name}: {len(differing):,} labels differ from their gold and may be drawn, "
            f"those of {listing(differing, most=3)}"
        )
    return [row._replace(is_gold=True) if agrees.get(row.task) else row for row in rows]
