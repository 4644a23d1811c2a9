"""Reads a label as a labels file or an expert spells it."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from labelfuse.errors import listing
from labelfuse_models.cells import spelling
from labelfuse_models.cells.reader import BadCell, Source
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.spot_checks.scoring import judging


def spelling_key(label: str) -> str:
    """Give what spellings of one class have in common. A spreadsheet also saves `01` as `1`."""
    key = spelling.class_key(label)
    return key.lstrip("0") or "0" if key.isdigit() else key


def parse(kind: type[QuestionKind], cell: str, names: set[str], pair: Sequence[str]) -> Any:
    """Each cell is read by itself, since nobody keeps to one separator or decimal mark."""
    reader = kind.cells(kind.label_type, names=names, is_export=True)
    reader.expect(Source([cell], lambda _: None))
    try:
        return reader.parse(cell, "label", pair)
    except BadCell as error:
        raise ValueError(error.cause) from None


class LabelReader:
    """Finds each class as it is spelled, or else in any spelling that only it could have."""

    def __init__(
        self, kind: type[QuestionKind], classes: Sequence[str], tolerance: float | None = None
    ) -> None:
        self.kind = judging(kind, classes, tolerance)
        self.classes, self._names = list(classes), set(classes)
        uses = Counter(map(spelling_key, classes))
        self._by_key = {spelling_key(one): one for one in classes if uses[spelling_key(one)] == 1}

    def find(self, name: str) -> str | None:
        return name if name in self._names else self._by_key.get(spelling_key(name))

    def read(self, cell: str, pair: Sequence[str]) -> Any:
        """Give the label as the API has it, or None. A ValueError says why it is none."""
        if (
            not (name := self.find(cell))
            and self.kind.label_type is list
            and cell.lower() == "none"
        ):
            return []
        if (label := parse(type(self.kind), name or cell, self._names, pair)) is not None:
            label = self.kind.with_classes(label, self._class)
            if cause := self.kind.why_invalid(label):
                raise ValueError(f"the label {cell[:40]!r} is not valid: {cause}")
        return label

    def _class(self, name: str) -> str:
        if (found := self.find(name)) is None:
            raise ValueError(
                f"{name[:40]!r} is not one of the classes {listing(self.classes, most=20)}; "
                "correct it, write ? to skip the task, or add the class with --class"
            )
        return found
