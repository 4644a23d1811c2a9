"""The sheet on which an expert labels the drawn tasks, with no sight of their labels."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats.fields import columns_named, shown
from labelfuse.files.options import Note, TableFormat
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.spot_checks.draws import Draw
from labelfuse.files.spot_checks.tables import DRAW_COLUMN, open_table, speller
from labelfuse.files.values import cells
from labelfuse.files.writing import tables_out


class Entry(NamedTuple):
    place: int
    task: str
    label: str
    turn: int | None
    """As the row's code has it."""
    group: str | None


@dataclass(frozen=True)
class FilledSheet:
    table: Sheet
    draw: Draw
    entries: list[Entry]


def sheet_bytes(
    draw: Draw, tasks: Mapping[str, Sequence[str]], texts: Mapping[str, str], *, raw: bool
) -> Iterator[bytes]:
    """`tasks` has the items that each compares, if any."""
    sides = ["left", "right"] * any(tasks.values())
    columns = ["task", "label", *sides, *(["text"] if texts else []), DRAW_COLUMN]
    rows = [
        {"task": task, "label": None, "text": texts.get(task), DRAW_COLUMN: draw.code(turn)}
        | dict(zip(sides, items, strict=True))
        for turn, (task, items) in enumerate(tasks.items())
    ]
    return tables_out.table(TableFormat.CSV, dict.fromkeys(columns, str), [rows], raw=raw)


def read_texts(
    path: Path, tasks: Sequence[str], *, field: str | None, encoding: str | None, note: Note
) -> dict[str, str]:
    """Those of these tasks. The table may repeat a task, as a file of annotations does."""
    column = field or "text"
    sheet, at = open_table(path, ("task", column), encoding, note)
    spell, wanted = speller(sheet), set(tasks)
    rows = [(spell(row[at["task"]]), spell(row[at[column]])) for _, row in sheet.rows()]
    plain = cells.without_decimals([task for task, _ in rows])
    texts = {
        task if task in wanted else without_decimals: text
        for (task, text), without_decimals in zip(rows, plain, strict=True)
        if text and cells.is_storable(text) and wanted & {task, without_decimals}
    }
    if not texts:
        raise BadFile(f"{sheet.name}: it has no text for any of {listing(tasks, most=3)}")
    if len(texts) < len(wanted):
        note(f"{sheet.name}: {len(wanted) - len(texts):,} of the drawn tasks have no text")
    return texts


def read_sheet(
    path: Path, *, encoding: str | None, note: Note, by: str | None = None
) -> FilledSheet:
    required = ("task", "label", DRAW_COLUMN)
    sheet, at = open_table(path, required, encoding, note, check=_refuse_without_codes)
    spell, by_column = speller(sheet), columns_named(sheet, "group", [by] if by else [])
    draws: dict[Draw, int] = {}
    entries = []
    for place, row in sheet.rows():
        task, label, code = (spell(row[at[role]]) for role in required)
        if not (task or label or code):
            continue
        turn = None
        if code:
            try:
                draw, turn = Draw.read(code)
            except ValueError as error:
                raise sheet.error(place, str(error)) from None
            draws.setdefault(draw, place)
        if len(draws) > 1:
            first = f"{sheet.unit} {min(draws.values())}"
            raise sheet.error(place, f"this row is of another draw than {first}; score each apart")
        group = spell(row[by_column[0]]) if by_column else ""
        entries.append(Entry(place, task, label, turn, group or None))
    if not draws:
        raise BadFile(f"{sheet.name}: no row has its code in the column {DRAW_COLUMN!r}")
    return FilledSheet(sheet, next(iter(draws)), entries)


def has_answers(path: Path) -> bool:
    """Whether writing here would destroy an expert's work."""
    try:
        entries = read_sheet(path, encoding=None, note=lambda _: None).entries
    except BadFile:
        return False
    return any(entry.label for entry in entries)


def _refuse_without_codes(sheet: Sheet) -> None:
    if not sheet.has(DRAW_COLUMN):
        raise BadFile(
            f"{sheet.name}: it lacks the column {DRAW_COLUMN!r} of a sheet from `spot-check draw` "
            f"(give the labels first, then the sheet); {shown(sheet)}"
        )
