"""Reads the labels that a spot check covers, from `aggregate`, a labels export or a release."""

import hashlib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import orjson

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats.exported import refuse_several_questions
from labelfuse.files.formats.fields import USUAL_NAMES, shown
from labelfuse.files.interpreting.restoring import kind_shown_by
from labelfuse.files.interpreting.table import Table
from labelfuse.files.options import DEFAULT_KIND, Note, kind_named
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.spot_checks.spelling import LabelReader, parse, spelling_key
from labelfuse.files.values import cells, metadata
from labelfuse.files.values.task_codes import DRAW_COLUMN
from labelfuse.limits import MAX_CLASSES
from labelfuse_models.cells import choices, spelling
from labelfuse_models.kinds.protocol import CLASS_PREFIX, QuestionKind
from labelfuse_models.spot_checks.coverage import Coverage

HEADINGS = {
    "task": (*USUAL_NAMES["task"], "id"),
    "label": ("label", "labels", "chosen", *USUAL_NAMES["gold"]),
}
UNSTATED_CONFIDENCE = 0.8
# A spreadsheet drops a number's last digits, which must not change the draw.
_DIGITS = 6
_OPTIONAL = {
    "confidence": ("confidence", "probability"),
    "text": ("text", "prompt"),
    "left": ("chosen", "left"),
    "right": ("rejected", "right"),
    **{name: (name,) for name in ("status", "method", "metadata", "probabilities")},
}


class Row(NamedTuple):
    task: str
    label: Any
    confidence: float
    status: str
    is_gold: bool
    group: str | None
    text: str
    pair: tuple[str, ...]
    """In order of name, so that the sheet does not give the winner away."""
    place: int


@dataclass(frozen=True)
class Labels:
    name: str
    kind: type[QuestionKind]
    classes: list[str]
    rows: list[Row]
    """The tasks to draw from. They are in order of id, so the file's order cannot matter."""
    coverage: Coverage
    may_hide_gold: bool
    """The file does not say where its labels came from, and some are certain."""

    @property
    def fingerprint(self) -> str:
        """The fingerprint ignores how the classes are spelled, and those that no task has."""
        tasks = [row.task for row in self.rows]
        group, known = self.coverage.group, self.coverage.known
        if self.kind.labels_are_classes:
            used = np.union1d(group, np.flatnonzero(known))
            classes = [spelling_key(self.classes[one]) for one in used]
            digest = hashlib.sha256(orjson.dumps([tasks, classes, known[used].tolist()]))
            digest.update(np.searchsorted(used, group).astype("<i8").tobytes())
        else:
            given = [
                round(it.label, _DIGITS) if self.kind.has_scale else it.label for it in self.rows
            ]
            digest = hashlib.sha256(orjson.dumps([tasks, given, known.tolist()]))
        digest.update(self.coverage.confidence.astype("<f8").tobytes())
        return digest.hexdigest()[:8]


def read_labels(
    path: Path,
    *,
    kind: str | None,
    encoding: str | None,
    note: Note,
    status: str | None = None,
    gold: Path | None = None,
    by: str | None = None,
) -> Labels:
    """`by` names the column, or the key of the metadata, that puts a task in a group."""
    columns = HEADINGS | _OPTIONAL | {"group": [by] if by else []}
    table = Table(path, columns, required=[*HEADINGS], encoding=encoding, note=note, check=_refuse)
    if status and not table.has("status"):
        cause = f"no column named 'status', which --status {status} needs"
        raise table.sheet.header_error(f"{cause}; {shown(table.sheet)}")
    asked = kind_named(kind or kind_shown_by(table.sheet) or DEFAULT_KIND)
    every = _distinct(table, list(_rows(table, asked, by)))
    if not (rows := [row for row in every if row.label or asked.cells.has_blank_label]):
        raise BadFile(f"{table.name}: there are no labels under the header")
    if len(rows) < len(every):
        note(f"{table.name}: left out {len(every) - len(rows):,} tasks with no label")
    reader = LabelReader(asked, _classes(table.sheet, rows, asked) if asked.least_classes else [])
    if status and not (rows := [row for row in rows if row.status == status]):
        raise BadFile(f"{table.name}: no task has the status {status!r}")
    rows = list(_read(table.sheet, rows, reader))
    if gold:
        rows = _with_gold(rows, reader, gold, encoding, note)
    known, rows = [row.label for row in rows if row.is_gold], [it for it in rows if not it.is_gold]
    confidence = np.array([row.confidence for row in rows]).round(_DIGITS)
    if unstated := int(np.isnan(confidence).sum()):
        note(f"{table.name}: {unstated:,} labels have no confidence, and count as equally sure")
    stated = np.nan_to_num(confidence, nan=UNSTATED_CONFIDENCE)
    return Labels(
        table.name,
        asked,
        reader.classes,
        rows,
        Coverage.of(asked, reader.classes, (row.label for row in rows), stated, known),
        may_hide_gold=not (gold or table.has("method")) and bool((confidence == 1).any()),
    )


def by_task(table: Table, field: str, known: Sequence[str]) -> dict[str, str]:
    """Give the known tasks' cells in one column. A spreadsheet may have made `5.0` of the id 5."""
    rows, wanted = [row for _, row in table.rows()], set(known)
    plain = spelling.without_decimals([row["task"] for row in rows])
    tasks = (
        row["task"] if row["task"] in wanted else it for row, it in zip(rows, plain, strict=True)
    )
    return {t: row[field] for t, row in zip(tasks, rows, strict=True) if row[field] and t in wanted}


def _refuse(sheet: Sheet) -> None:
    refuse_several_questions(sheet)
    if sheet.has(DRAW_COLUMN):
        cause = "this is a spot check's sheet; the labels file that it was drawn from comes first"
    elif any(map(sheet.has, USUAL_NAMES["annotator"])):
        cause = "these are annotations; `labelfuse aggregate` turns them into labels"
    elif sheet.has("item", "score") and not sheet.has("label"):
        cause = "this is a ranking; `aggregate --pairs` gives each task's winner, to be checked"
    elif sheet.folded[:2] == ["task", "question"] and (
        sheet.has("confidence") or kind_shown_by(sheet)
    ):
        cause = "it holds several questions; give `aggregate` one of them with --question"
    else:
        return
    raise BadFile(f"{sheet.name}: {cause}")


def _rows(table: Table, kind: type[QuestionKind], by: str | None) -> Iterator[Row]:
    """Read the table's rows, and leave each task's id and each label's cell as they stand."""
    for place, given in table.rows(spelling.verbatim):
        row = {field: table.unescaped(spelling.text(one)) for field, one in given.items() if one}
        task, label, group, pair = given["task"], row.get("label", ""), row.get("group"), set[str]()
        if not (task.strip() or label):
            continue
        with table.sheet.at(place):
            cells.check_name("task", task if task.strip() else "")
            if label and kind.has_sides:
                outcomes = list(choices.structure(row.get("probabilities", "")) or ())[:2]
                pair = {*map(spelling.text, outcomes)} or {
                    row.get("left", ""),
                    row.get("right", ""),
                }
                if len(pair - {""}) != 2:
                    raise ValueError("a comparison needs its two items")
            if by and not table.has("group"):
                group = spelling.text((metadata.read(row.get("metadata", "")) or {}).get(by))
            try:
                sure = cells.confidence(cell := row.get("confidence", ""), None)
            except ValueError:
                cause = f"the confidence {cell[:40]!r} is not a number from 0 to 1"
                raise ValueError(cause) from None
        status = spelling.fold(row["status"]) if "status" in row else ""
        is_gold = row.get("method", "").lower() == "gold"
        text, sides = row.get("text", ""), tuple(sorted(pair))
        yield Row(task, label, sure, status, is_gold, group or None, text, sides, place)


def _distinct(table: Table, rows: list[Row]) -> list[Row]:
    """Sort the rows by id. Ids are tidied unless that would make two tasks one."""
    tasks = spelling.without_decimals([table.unescaped(spelling.text(row.task)) for row in rows])
    if len(set(tasks)) < len({row.task for row in rows}):
        tasks = [table.unescaped(row.task) for row in rows]
    found: dict[str, Row] = {}
    for task, row in zip(tasks, rows, strict=True):
        if task in found:
            cause = f"task {task!r} is on {table.sheet.unit} {found[task].place} too"
            raise table.sheet.error(row.place, f"{cause}; keep one row for it")
        found[task] = row._replace(task=task)
    return [found[task] for task in sorted(found)]


def _classes(sheet: Sheet, rows: list[Row], kind: type[QuestionKind]) -> list[str]:
    """The probabilities also name the classes that no task was given."""
    listed = next(sheet.records(), (0, {}))[1].get("probabilities")
    if not isinstance(listed, dict):
        headings = [one for one in sheet.header if one.lower().startswith(CLASS_PREFIX)]
        listed = [
            one[len(CLASS_PREFIX) :] for one in headings if len(headings) >= kind.least_classes
        ]
    stated = LabelReader(kind, sorted({spelling.text(name) for name in listed} - {""}))
    classes = set(stated.classes)
    for cell, place in {row.label: row.place for row in rows}.items():
        with sheet.at(place):
            label = cell if kind.labels_are_classes else parse(kind, cell, classes, ()) or []
            for name in kind.classes_in(label):
                cells.check_name("label", name)
                classes.add(stated.find(name) or name)
        if len(classes) > MAX_CLASSES:
            raise BadFile(f"{sheet.name}: there are more than {MAX_CLASSES} classes, the limit")
    return sorted(classes, key=lambda name: (spelling_key(name), name))


def _read(sheet: Sheet, rows: list[Row], reader: LabelReader) -> Iterator[Row]:
    labels: dict[tuple[str, tuple[str, ...]], Any] = {}
    for row in rows:
        if (key := (row.label, row.pair)) not in labels:
            with sheet.at(row.place):
                labels[key] = row.label and reader.read(*key)
        if labels[key] is not None:
            yield row._replace(label=labels[key])


def _with_gold(
    rows: list[Row], reader: LabelReader, path: Path, encoding: str | None, note: Note
) -> list[Row]:
    """A label that differs from its gold did not come from it, and may be drawn like any other."""
    table = Table(path, HEADINGS, required=[*HEADINGS], encoding=encoding, note=note)
    gold = by_task(table, "label", [row.task for row in rows])

    def is_same(row: Row) -> bool:
        with suppress(ValueError):
            truth, encode = reader.read(gold[row.task], row.pair), reader.kind.encode_label
            return truth is not None and encode(truth) == encode(row.label)
        return False

    agrees = {row.task: is_same(row) for row in rows if row.task in gold}
    if not agrees:
        note(f"{table.name}: none of the labelled tasks has gold here")
    if differing := [task for task, same in agrees.items() if not same]:
        note(
            f"{table.name}: {len(differing):,} labels differ from their gold and may be drawn, "
            f"those of {listing(differing, most=3)}"
        )
    return [row._replace(is_gold=True) if agrees.get(row.task) else row for row in rows]
