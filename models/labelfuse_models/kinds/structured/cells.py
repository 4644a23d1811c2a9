"""Reads a cell that lists regions, as labelfuse or another tool spells them."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Mapping, Sequence
from typing import Any, ClassVar

from labelfuse_models.cells import choices, spelling
from labelfuse_models.cells.reader import CellReader

_CLASS_KEYS = ("class", "label", "labels", "rectanglelabels", "category", "type", "tag")


class RegionReader(CellReader, ABC):
    marks_regions = True
    telltale: ClassVar[str]
    """A field that only this kind's regions have."""

    @abstractmethod
    def numbers(self, region: Mapping[str, Any]) -> dict[str, Any]:
        """Give a region's numbers under the API's names. A KeyError says that one is missing."""

    def as_object(self, row: list[Any]) -> Any:
        """Name the cells of a region that is a bare list."""
        return row

    def parse(self, cell: str, what: str = "answer", pair: Sequence[str] = ()) -> Any:
        if (listed := super().parse(cell, what, pair)) is None:
            return None
        return [one for region in listed for one in self.regions(region)]

    def regions(self, region: Any) -> list[Any]:
        """One with several classes is a region of each. What is none is left for the checks."""
        region = self.as_object(region) if isinstance(region, list) else region
        try:
            numbers = self.numbers(region)
            names = next(region[key] for key in _CLASS_KEYS if key in region)
        except (KeyError, TypeError, AttributeError, StopIteration):
            return [region]
        names = names if isinstance(names, list) else [names]
        return [numbers | {"class": spelling.text(name)} for name in names] or [numbers]

    @classmethod
    def of_control(cls, values: list[Any]) -> str:
        if not all(isinstance(one, dict) and cls.telltale in one for one in values):
            raise ValueError("it marks no such regions")
        return spelling.text(values)

    @classmethod
    def recognises(
        cls, headings: Collection[str], rows: Sequence[Mapping[str, Any]], *, is_export: bool
    ) -> bool:
        labels = (choices.structure(spelling.text(row.get("label"))) for row in rows)
        first = next((one[0] for one in labels if isinstance(one, list) and one), None)
        return isinstance(first, dict) and first.keys() >= {cls.telltale, "class"}
