"""What every kind of file provides."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from labelfuse.errors import BadFile
from labelfuse.files.values.column import Column
from labelfuse_models.cells.spelling import fold
from labelfuse_models.core.caching import cached_property

Row = tuple[int, Sequence[Any]]
"""Its place in the file, and its cells. Only JSON and Parquet have cells that are not text."""

SAMPLE_ROWS = 2_000
"""How many rows show what a table's columns hold."""


class Sheet(ABC):
    name: str
    header: list[str]
    header_place: int = 1
    unit = "line"

    @abstractmethod
    def rows(self) -> Iterator[Row]:
        """Yield the rows, each as wide as the header. It may be called again."""

    def columns(self, wanted: Sequence[int], *, raw: bool = False) -> dict[int, Column] | None:
        """Give the cells by column, where that is faster than `rows` and sure to agree with it.

        They are tidied as `spelling.text` does, unless `raw`.
        """
        return None

    @cached_property
    def folded(self) -> list[str]:
        return [fold(heading) for heading in self.header]

    def has(self, *headings: str) -> bool:
        return all(fold(heading) in self.folded for heading in headings)

    def records(self) -> Iterator[tuple[int, dict[str, Any]]]:
        """Yield each row by its folded headings, without the cells that are null."""
        for place, row in self.rows():
            cells = zip(self.folded, row, strict=True)
            yield place, {heading: cell for heading, cell in cells if cell is not None}

    def error(self, place: int, cause: str) -> BadFile:
        return BadFile(f"{self.name}, {self.unit} {place}: {cause}")

    def header_error(self, cause: str) -> BadFile:
        return self.error(self.header_place, cause)

    @contextmanager
    def at(self, place: int) -> Iterator[None]:
        """Report a ValueError as a fault of the file at this place."""
        try:
            yield
        except ValueError as error:
            raise self.error(place, str(error)) from None
