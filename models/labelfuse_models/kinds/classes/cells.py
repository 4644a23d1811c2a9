"""Reads a cell that names one class."""

import re
from collections.abc import Sequence
from typing import Any

from labelfuse_models.cells import choices
from labelfuse_models.cells.reader import BadCell, ChoiceReader, Source
from labelfuse_models.cells.spelling import class_key
from labelfuse_models.errors import listing

_RANGE = re.compile(r"\[[\d.-]+, ?[\d.-]+\]")


class ClassReader(ChoiceReader):
    controls = ("choices", "taxonomy", "rating", "pairwise")

    _seen: frozenset[str] = frozenset()

    def expect(self, source: Source) -> None:
        if source.is_typed and not (self.exact or self.separator):
            self._seen |= set(map(class_key, source.cells))

    def parse(self, cell: str, what: str = "answer", pair: Sequence[str] = ()) -> Any:
        if cell in self.names or (self.exact and _RANGE.fullmatch(cell)):
            return cell
        chosen = self.chosen(cell)
        if len(several := self._parts(chosen[0]) if len(chosen) == 1 else chosen) > 1:
            may_be_one = len(chosen) == 1 or _RANGE.fullmatch(cell)
            other = ", or --exact-labels if that is one class" if may_be_one else ""
            raise BadCell(
                f"the {what} is multi-label ({listing(several, most=3)})",
                f"give --multi-label to read it as tags{other}",
            )
        return self.only(chosen, what)

    def _parts(self, label: str) -> list[str]:
        """Split `a|b` if its parts are labels of other rows, since then it is several."""
        for separator in choices.SEPARATORS if self._seen else ():
            parts = choices.chosen(label.split(separator))
            known = [class_key(part) in self._seen for part in parts]
            # One class may well have a comma in its name, or be a number with a decimal comma.
            is_listed = (
                all(known) and not "".join(parts).isdigit() if separator == "," else any(known)
            )
            if len(parts) > 1 and is_listed:
                return parts
        return [label]
