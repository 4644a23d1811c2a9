"""Reads a pandas data frame as a long table, and remembers the values behind its text."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import numpy as np
import pandas

from labelfuse.errors import LabelfuseError, listing
from labelfuse.files.formats.class_columns import as_cell, class_columns
from labelfuse.files.formats.entries import Found
from labelfuse.files.formats.fields import REQUIRED, STRICT, pick, side_keys, usual_names
from labelfuse.files.formats.long import required
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.interpreting.gold import Gold, read_picking
from labelfuse.files.interpreting.questions import asked_in
from labelfuse.files.interpreting.reading import GoldDetails, Reading
from labelfuse.files.interpreting.votes import interpret
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.values.column import Column
from labelfuse.limits import MAX_ID_CHARACTERS
from labelfuse_models.cells import spelling

_NAME = "the data frame"


class FrameReader:
    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._tasks: dict[str, Hashable] = {}
        self._labels: dict[str, Any] = {}
        self._by_key: dict[str, Any] = {}
        self._task_text = _id_speller(self._tasks)

    def read(self, frame: pandas.DataFrame, gold: Any, note: Note) -> Reading:
        if not hasattr(frame, "iloc") or not hasattr(frame, "columns"):
            raise TypeError(f"expected a pandas data frame, and got {type(frame).__name__}")
        headings = list(map(str, frame.columns))
        spellers = {"task": self._task_text, "annotator": _id_speller({})}
        spellers |= dict.fromkeys(("left", "right", "label", "second_choice"), self._label_text)
        spellers["suggested"] = self._label_text
        if self._options.asks.reads_texts:
            spellers["text"] = spelling.verbatim
        names = self._names(headings)
        columns = {
            role: _column(frame.iloc[:, headings.index(name)], spellers.get(role, spelling.text))
            for role, name in names.items()
        }
        columns |= _probability_column(frame)

        def read_gold(found: Gold) -> None:
            try:
                rows = list(self._gold_rows(gold))
                found.answers.expect({label for _, label, *_ in rows}, note)
                for task, label, picked, sides, is_stated in rows:
                    details = GoldDetails(read_picking(picked))
                    found.add(task, label, sides, details, is_stated=is_stated)
            except ValueError as error:
                raise LabelfuseError(f"gold: {error}") from None

        table = Gathered.of_columns(_NAME, columns, lambda row: f"row {frame.index[row]}")
        table.context = lambda rows: (
            frame.iloc[list(rows)].set_axis(headings, axis=1).to_dict("list")
        )
        if asked := asked_in(table, self._options):
            raise LabelfuseError(
                f"{_NAME} holds the questions {listing(asked)}; pass the rows of one at a time"
            )
        shown = {role: repr(name) for role, name in names.items()}
        found = Found(_NAME, shown, lambda: iter(()), is_export=False)
        return interpret(table, found, self._options, note, read_gold)

    def tasks(self, names: Sequence[str]) -> pandas.Index:
        given = [self._tasks.get(name, name) for name in names]
        return pandas.Index(given, name="task", tupleize_cols=False)

    def typed(self, name: str) -> Any:
        """Give a class, a tag or an item with the type that it came in."""
        return self._labels.get(name, self._by_key.get(spelling.class_key(name), name))

    def _label_text(self, value: Any) -> str:
        if isinstance(value, list | tuple | set | frozenset | np.ndarray):
            if self._options.asks.label_type is list:
                return spelling.text(list(map(self._part, value)))
            value = tuple(value)
        self._labels.setdefault(text := spelling.text(value), value)
        self._by_key.setdefault(spelling.class_key(text), value)
        return text

    def _part(self, part: Any) -> Any:
        """Spell a tag, or the class of an object. A span or a box may also be a list."""
        if isinstance(part, dict):
            return part | ({"class": self._label_text(part["class"])} if "class" in part else {})
        is_listed = self._options.asks.has_parts and isinstance(part, list | tuple | np.ndarray)
        return np.array(part, object).tolist() if is_listed else self._label_text(part)

    def _names(self, headings: list[str]) -> dict[str, str]:
        usual = usual_names(self._options)
        names = side_keys(_NAME, self._options, headings)
        for role in (*REQUIRED, *STRICT, "suggested", "text", "question"):
            if name := pick(headings, usual[role] if role in REQUIRED else [role]):
                if headings.count(name) > 1:
                    raise LabelfuseError(f"{_NAME} has two columns named {name!r}")
                names[role] = name
            elif role in required(self._options):
                wanted = "worker" if role == "annotator" else role
                raise LabelfuseError(f"{_NAME} has no column {wanted!r}, only {listing(headings)}")
        return names

    def _gold_rows(self, gold: Any) -> Iterator[tuple[str, str, str, list[str], bool]]:
        """Yield each one's task, label, picking and items, and whether it has a label."""
        if not isinstance(gold, pandas.DataFrame):
            rows = [{"task": t, "label": one} for t, one in ({} if gold is None else gold).items()]
        else:
            gold = gold if "label" in gold else gold.rename(columns={"true_label": "label"})
            is_of_pairs = self._options.asks.has_sides and {"left", "right"} <= {*gold}
            if "label" not in gold or not ("task" in gold or is_of_pairs):
                raise LabelfuseError("gold as a data frame needs the columns 'task' and 'label'")
            rows = gold.to_dict("records")
        for row in rows:
            given = {name: one for name, one in row.items() if pandas.isna(one) is not True}
            yield (
                self._task_text(given["task"]) if "task" in given else "",
                self._label_text(given.get("label")),
                spelling.text(given.get("picked")),
                [self._label_text(given.get(side)) for side in ("left", "right")],
                "label" in given,
            )


def _id_speller(originals: dict[str, Hashable]) -> Callable[[Any], str]:
    """An id may be any value, so one that a file could not hold gets a name that it could."""
    stand_ins: dict[str, str] = {}

    def spell(value: Any) -> str:
        text = value if isinstance(value, str) else spelling.text(value)
        if len(text) > MAX_ID_CHARACTERS or not text.isprintable() or _looks_altered(text):
            text = stand_ins.setdefault(text, f"\x01{len(stand_ins):012}")
        originals.setdefault(text, value)
        return text

    return spell


def _looks_altered(text: str) -> bool:
    """Whether this id, in a file, would be taken for a spreadsheet's doing."""
    return text.endswith((".0", ".00", ",0", ",00"))


def _column(series: pandas.Series, spell: Callable[[Any], str]) -> Column:
    try:
        codes, values = series.factorize()
    except TypeError:  # lists have no hash
        codes, values = np.where(series.isna(), -1, np.arange(len(series))), series
    missing = [""] * bool((codes < 0).any())  # its code is -1, and so the last
    return Column.merging([*map(spell, values.tolist()), *missing], codes)


def _probability_column(frame: pandas.DataFrame) -> dict[str, Column]:
    if not (by_class := class_columns(list(map(str, frame.columns)))):
        return {}
    rows = frame.iloc[:, list(by_class.values())].itertuples(index=False, name=None)
    stated = [as_cell(zip(by_class, row, strict=True)) for row in rows]
    return {"probabilities": Column.merging(stated, np.arange(len(stated)))}
