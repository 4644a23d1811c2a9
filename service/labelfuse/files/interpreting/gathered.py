"""A file's entries by column, so that each distinct cell is read only once."""

from array import array
from bisect import bisect
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any, Self, TypeVar

import numpy as np

from labelfuse.errors import BadFile
from labelfuse.files.formats.entries import Entry, Found, Placed
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values.column import Column
from labelfuse_models.core.data import Mask

Value = TypeVar("Value")

FILE = "\0file"
"""The heading in a context that says which of several files a row is from."""

_ENTRIES_AT_ONCE = 50_000


@dataclass
class Gathered:
    name: str
    columns: dict[str, Column]
    """One for each field of an entry."""
    where: Callable[[int], str]
    """Says where in the file a row is."""
    context: Callable[[Sequence[int]], dict[str, list[Any]]] = lambda _: {}
    """Gives these rows' cells in all of the file's columns, read or not, by heading."""

    @classmethod
    def of_file(cls, sheet: Sheet, found: Found) -> Self:
        sheet, places = found.sheet or sheet, None
        if (columns := found.columns()) is None:
            columns, places = _encoded(found.entries())
        elif all("" in one.values for one in columns.values()):
            filled = ~np.logical_and.reduce([one.is_empty() for one in columns.values()])
            columns = {role: one.where(filled) for role, one in columns.items()}

        def places_of(rows: Sequence[int]) -> list[int]:
            known = places or [at for at, _ in islice(found.entries(), max(rows) + 1)]
            return [known[row] for row in rows]

        def context(rows: Sequence[int]) -> dict[str, list[Any]]:
            wanted = places_of(rows)
            given: dict[int, Sequence[Any]] = dict.fromkeys(wanted, ())
            given |= ((place, row) for place, row in sheet.rows() if place in given)
            return {h: [given[place][at] for place in wanted] for at, h in enumerate(sheet.header)}

        table = cls.of_columns(
            sheet.name, columns, lambda row: f"{sheet.unit} {places_of([row])[0]}"
        )
        return replace(table, context=context)

    @classmethod
    def of_columns(
        cls, name: str, columns: Mapping[str, Column], where: Callable[[int], str]
    ) -> Self:
        blank = Column.blank(len(columns["label"].codes))
        return cls(name, {role: columns.get(role, blank) for role in Entry._fields}, where)

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        """Put the tables one under another."""
        if len(parts) == 1:
            return parts[0]
        starts = np.cumsum([0, *(part.length for part in parts)]).tolist()
        names = list(dict.fromkeys(part.name for part in parts))

        def where(row: int) -> str:
            part = parts[at := bisect(starts, row) - 1]
            return part.where(row - starts[at]) + f" of {part.name}" * (len(names) > 1)

        def context(rows: Sequence[int]) -> dict[str, list[Any]]:
            found: defaultdict[str, list[Any]] = defaultdict(lambda: [None] * len(rows))
            for part, start in zip(parts, starts, strict=False):
                own = {
                    n: at for n, row in enumerate(rows) if 0 <= (at := row - start) < part.length
                }
                given = part.context([*own.values()]) if own else {}
                for heading, cells in (given | {FILE: [part.name] * len(own)}).items():
                    for number, cell in zip(own, cells, strict=True):
                        found[heading][number] = cell
            return found

        columns = {role: Column.stacked([one[role] for one in parts]) for role in Entry._fields}
        name = names[0] + f" and {len(names) - 1} more" * (len(names) > 1)
        return cls(name, columns, where, context)

    @property
    def length(self) -> int:
        return len(self["label"].codes)

    @property
    def everything(self) -> Mask:
        return np.ones(self.length, dtype=np.bool_)

    def only(self, keep: Mask) -> Self:
        rows = np.flatnonzero(keep)
        return type(self)(
            self.name,
            {role: column.where(keep) for role, column in self.columns.items()},
            lambda row: self.where(int(rows[row])),
            lambda some: self.context(rows[list(some)].tolist()),
        )

    def __getitem__(self, role: str) -> Column:
        return self.columns[role]

    def respell(self, role: str, spelled: list[str]) -> None:
        if spelled != self[role].values:
            self.columns[role] = Column.merging(spelled, self[role].codes)

    def error(self, rows: Mask, cause: str) -> BadFile:
        """Report a fault at the first of these rows."""
        return BadFile(f"{self.name}, {self.where(int(rows.argmax()))}: {cause}")

    def meanings(
        self, role: str, rows: Mask, meaning: Callable[[str], Value], absent: Value
    ) -> list[Value]:
        """Read each distinct cell. Those that are empty or not in these rows are `absent`."""
        column = self[role]
        found = [absent] * len(column.values)
        for code in () if column.is_blank else column.used(rows).tolist():
            if cell := column.values[code]:
                try:
                    found[code] = meaning(cell)
                except ValueError as error:
                    raise self.error(rows & (column.codes == code), str(error)) from None
        return found

    def numbers(self, role: str, rows: Mask, meaning: Callable[[str], Any], absent: Any) -> Any:
        """Give an array with the meaning of each row's cell, which is a number like `absent`."""
        dtype = np.int32 if isinstance(absent, int) else np.float64
        return np.array(self.meanings(role, rows, meaning, absent), dtype)[self[role].codes]


def _encoded(entries: Iterable[Placed]) -> tuple[dict[str, Column], "array[int]"]:
    known: list[dict[str, int]] = [{} for _ in Entry._fields]
    codes, places = [array("i") for _ in known], array("q")
    remaining = iter(entries)
    while part := list(islice(remaining, _ENTRIES_AT_ONCE)):
        at, rows = zip(*part, strict=True)
        places.extend(at)
        for values, numbers, cells in zip(known, codes, zip(*rows, strict=True), strict=True):
            if numbers or any(cells):
                if not numbers:  # until now the column was empty, and took no room
                    numbers.extend([0] * (len(places) - len(part)))
                numbers.extend([values.setdefault(cell, len(values)) for cell in cells])
            else:
                values[""] = 0
    columns = {
        role: Column(list(values), np.frombuffer(numbers, np.int32))
        if numbers
        else Column.blank(len(places))
        for role, values, numbers in zip(Entry._fields, known, codes, strict=True)
    }
    return columns, places
