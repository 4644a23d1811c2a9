"""A column of text, with each distinct cell kept once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from labelfuse.files.values.cells import joined
from labelfuse_models.core.data import Indices, Mask


@dataclass(frozen=True)
class Column:
    values: list[str]
    """The distinct cells, without the spaces around them."""
    codes: NDArray[np.int32]
    """Each row's position in `values`."""

    @classmethod
    def merging(cls, values: Sequence[str], codes: NDArray[Any]) -> Self:
        """Make a column of values that may repeat."""
        distinct: dict[str, int] = {}
        merged = np.array([distinct.setdefault(one, len(distinct)) for one in values], np.int32)
        return cls(list(distinct), merged[codes])

    @classmethod
    def joined(cls, parts: Sequence[Self], joiner: str = ":") -> Self:
        """Join several columns into one id."""
        firsts, codes = cls.combinations(parts)
        rows = zip(*(part.at(firsts) for part in parts), strict=True)
        return cls.merging([joined(row, joiner) for row in rows], codes)

    @classmethod
    def combinations(cls, parts: Sequence[Self]) -> tuple[Indices, Indices]:
        """Give the first row of each distinct combination of cells, and number the rows by it."""
        firsts = codes = np.zeros(len(parts[0].codes), dtype=np.intp)
        for part in parts:
            keys = codes * len(part.values) + part.codes
            _, firsts, codes = np.unique(keys, return_index=True, return_inverse=True)
        return firsts, codes

    @classmethod
    def stacked(cls, parts: Sequence[Self]) -> Self:
        starts = np.cumsum([0, *(len(part.values) for part in parts)])
        codes = np.concatenate([part.codes + at for part, at in zip(parts, starts, strict=False)])
        return cls.merging([value for part in parts for value in part.values], codes)

    @classmethod
    def blank(cls, length: int) -> Self:
        return cls.constant("", length)

    @classmethod
    def constant(cls, cell: str, length: int) -> Self:
        return cls([cell], np.broadcast_to(np.int32(0), length))

    def __getitem__(self, row: int) -> str:
        return self.values[int(self.codes[row])]

    def at(self, rows: Indices) -> list[str]:
        return [self.values[code] for code in self.codes[rows].tolist()]

    @property
    def is_blank(self) -> bool:
        return not any(self.values)

    def is_empty(self) -> Mask:
        return self.is_cell("")

    def is_cell(self, cell: str) -> Mask:
        return np.asarray(self.codes == (self.values.index(cell) if cell in self.values else -1))

    def with_cell(self, rows: Mask, cell: str) -> Self:
        return self.merging([*self.values, cell], np.where(rows, len(self.values), self.codes))

    def used(self, rows: Mask) -> Indices:
        """Give the codes that these rows have."""
        occurs = np.zeros(len(self.values), dtype=np.bool_)
        occurs[self.codes if rows.all() else self.codes[rows]] = True
        return np.flatnonzero(occurs)

    def where(self, keep: Mask) -> Self:
        return self if keep.all() else type(self)(self.values, self.codes[keep]).compact()

    def compact(self) -> Self:
        """Drop the values that no row has."""
        used = self.used(np.ones(len(self.codes), dtype=np.bool_))
        renumbered = np.zeros(len(self.values), dtype=np.int32)
        renumbered[used] = np.arange(len(used))
        return type(self)([self.values[one] for one in used.tolist()], renumbered[self.codes])
