"""The sheet on which an expert labels the drawn tasks, with no sight of their labels."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats.entries import SIDES
from labelfuse.files.formats.fields import USUAL_NAMES, shown
from labelfuse.files.interpreting.table import Table
from labelfuse.files.options import Note, TableFormat
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.spot_checks.draws import Draw
from labelfuse.files.spot_checks.labels import HEADINGS, Row, by_task
from labelfuse.files.spot_checks.spelling import LabelReader
from labelfuse.files.values import cells
from labelfuse.files.values.task_codes import DRAW_COLUMN, is_respelled
from labelfuse.files.writing import tables_out
from labelfuse_models.cells import spelling

_SKIPS = ("?", "skip", "skipped")


class Answer(NamedTuple):
    label: Any = None
    is_declined: bool = False
    """The expert marked the task as one that could not be labelled."""
    group: str | None = None
    place: int = 0


def sheet_bytes(
    draw: Draw, drawn: Sequence[Row], texts: Mapping[str, str], *, raw: bool
) -> Iterator[bytes]:
    sides = SIDES if drawn[0].pair else ()
    columns = ["task", "label", *sides, *(["text"] if texts else []), DRAW_COLUMN]
    rows = [
        {"task": row.task, "label": None, "text": texts.get(row.task), DRAW_COLUMN: draw.code(turn)}
        | dict(zip(sides, row.pair, strict=True))
        for turn, row in enumerate(drawn)
    ]
    return tables_out.table(TableFormat.CSV, dict.fromkeys(columns, str), [rows], raw=raw)


def read_texts(
    path: Path, tasks: Sequence[str], *, field: str | None, encoding: str | None, note: Note
) -> dict[str, str]:
    """The table may repeat a task, as a file of annotations does."""
    columns = {"task": HEADINGS["task"], "text": (field,) if field else USUAL_NAMES["text"]}
    table = Table(path, columns, required=[*columns], encoding=encoding, note=note)
    texts = {t: one for t, one in by_task(table, "text", tasks).items() if cells.is_storable(one)}
    if not texts:
        raise BadFile(f"{table.name}: it has no text for any of {listing(tasks, most=3)}")
    if len(texts) < len(tasks):
        note(f"{table.name}: {len(tasks) - len(texts):,} of the drawn tasks have no text")
    return texts


def has_answers(path: Path) -> bool:
    """Whether writing here would destroy an expert's work."""
    try:
        return any(row["label"] for _, row, _ in FilledSheet(path, None, lambda _: None).rows)
    except BadFile:
        return False


class FilledSheet:
    def __init__(self, path: Path, encoding: str | None, note: Note, by: str | None = None) -> None:
        required = HEADINGS | {DRAW_COLUMN: (DRAW_COLUMN,)}
        columns = required | {"group": [by] if by else []}
        table = Table(
            path, columns, required=[*required], encoding=encoding, note=note, check=_check
        )
        self.name, self._sheet, self._note = table.name, table.sheet, note
        self.rows: list[tuple[int, dict[str, str], int | None]] = []
        """Each one's place, its cells, and the turn that its code gives it."""
        draws: dict[Draw, int] = {}
        for place, row in table.rows():
            turn = None
            with table.sheet.at(place):
                if row[DRAW_COLUMN]:
                    draw, turn = Draw.read(row[DRAW_COLUMN])
                    draws.setdefault(draw, place)
                if len(draws) > 1:
                    first = f"{table.sheet.unit} {min(draws.values())}"
                    raise ValueError(f"this row is of another draw than {first}; score each apart")
            if any(row[field] for field in required):
                self.rows.append((place, row, turn))
        if not draws:
            raise BadFile(f"{self.name}: no row has its code in the column {DRAW_COLUMN!r}")
        (self.draw,) = draws

    def answers(self, drawn: Sequence[Row], reader: LabelReader) -> list[Answer]:
        """Give the expert's answer to each drawn task, in the order to label them."""
        answers, respelled = [Answer()] * len(drawn), []
        turns = {row.task: turn for turn, row in enumerate(drawn)}
        for place, row, coded in self.rows:
            with self._sheet.at(place):
                turn = _turn(row["task"], coded, drawn, turns)
                task, old = drawn[turn].task, answers[turn]
                label = _label(row["label"], drawn[turn].pair, reader)
                if None not in (label, old.label) and label != old.label:
                    first = f"{self._sheet.unit} {old.place}"
                    raise ValueError(
                        f"task {task!r} has another label on {first}; keep one of them"
                    )
            respelled += [f"{row['task']!r} was {task!r}"] * (row["task"] != task.strip())
            new = old if label is None else old._replace(label=label, place=place)
            is_declined = old.is_declined or row["label"].lower() in _SKIPS
            answers[turn] = new._replace(is_declined=is_declined, group=row["group"] or old.group)
        if respelled:
            self._note(
                f"{self.name}: {len(respelled):,} task ids have changed, and were found by their "
                f"codes; for example, {respelled[0]}"
            )
        return answers


def _turn(task: str, coded: int | None, drawn: Sequence[Row], turns: Mapping[str, int]) -> int:
    """The id decides, since a sort may have left the codes behind, unless it was respelled."""
    if coded is not None:
        meant = drawn[coded].task.strip()
        if task == meant or is_respelled(meant, task, is_drawn=task in turns):
            return coded
    if task not in turns:
        raise ValueError(f"task {task[:40]!r} was not drawn, and only drawn tasks count")
    return turns[task]


def _label(cell: str, pair: Sequence[str], reader: LabelReader) -> Any:
    if not cell or (cell.lower() in _SKIPS and cell not in pair and not reader.find(cell)):
        return None
    try:
        return reader.read(cell, pair)
    except ValueError:
        if spelling.is_unstated(cell):
            return None
        raise


def _check(sheet: Sheet) -> None:
    if not sheet.has(DRAW_COLUMN):
        raise BadFile(
            f"{sheet.name}: it lacks the column {DRAW_COLUMN!r} of a sheet from `spot-check draw` "
            f"(give the labels first, then the sheet); {shown(sheet)}"
        )
