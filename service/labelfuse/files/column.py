"""A column of text, with each distinct cell kept once."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from labelfuse_models.data import Indices, Mask


@dataclass(frozen=True)
class Column:
    values: list[str]
    """The distinct cells, without the spaces around them."""
    codes: NDArray[np.int32]
    """Each row's position in `values`."""

    @classmethod
    def merging(cls, values: Sequence[str], codes: NDArray[Any]) -> Self:
        """From values that may repeat."""
        distinct: dict[str, int] = {}
        merged = np.array([distinct.setdefault(one, len(distinct)) for one in values], np.int32)
        return cls(list(distinct), merged[codes])

    @classmethod
    def blank(cls, length: int) -> Self:
        return cls([""], np.broadcast_to(np.int32(0), length))

    def __getitem__(self, row: int) -> str:
        return self.values[int(self.codes[row])]

    @property
    def is_blank(self) -> bool:
        return not any(self.values)

    def is_empty(self) -> Mask:
        return np.asarray(self.codes == (self.values.index("") if "" in self.values else -1))

    def used(self, rows: Mask) -> Indices:
        """The codes that these rows have."""
        occurs = np.zeros(len(self.values), dtype=np.bool_)
        occurs[self.codes if rows.all() else self.codes[rows]] = True
        return np.flatnonzero(occurs)

    def where(self, keep: Mask) -> Self:
        if keep.all():
            return self
        used = self.used(keep)
        renumbered = np.zeros(len(self.values), dtype=np.int32)
        renumbered[used] = np.arange(len(used))
        return type(self)([self.values[one] for one in used.tolist()], renumbered[self.codes[keep]])
