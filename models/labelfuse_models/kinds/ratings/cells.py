"""Reads a cell that holds a number on a scale, and infers the scale if none is stated."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

from dateutil.parser import parserinfo

from labelfuse_models.cells import choices, spelling
from labelfuse_models.cells.reader import BadCell, ChoiceReader, Note, Source

_OUT_OF = re.compile(r"/\s*(\d+)|%")
_WORDS = re.compile(r"[^\W\d]+")
_MONTHS = {name.lower() for names in parserinfo.MONTHS for name in names}
_IF_NONE = "if it means none, give it to --missing"


@dataclass
class RatingReader(ChoiceReader):
    answer_is = "a number on a scale"
    headings: ClassVar = {"label": ("rating", "score", "stars", "value")}
    controls = ("rating", "number")

    _mark: str = "."
    _as_thousands: str = ""
    _out_of: float | None = None
    """The end of the scale, as the first rating such as `4/5` shows it."""
    _seen: set[float] = field(default_factory=set)
    _suffixes: dict[float, tuple[str, str]] = field(default_factory=dict)
    """For each number, the words that first followed it, and that cell."""

    def expect(self, source: Source) -> None:
        """A column with no sure sign of its decimal mark takes the one that the scale allows."""
        low, high = self.scale or (-math.inf, math.inf)
        plain = [one for one in source.cells if choices.structure(one) is None]
        is_small = max(-low, high) < 1000 and not any("." in one for one in plain)
        self._mark = spelling.decimal_mark([*plain, f"0{',' if is_small else self._mark}5"])

    def parse(self, cell: str, what: str = "answer", pair: Sequence[str] = ()) -> Any:
        stated = [one for one in choices.in_cell(cell) if not spelling.is_unstated(one)]
        if (text := self.only([one for one in stated if one not in self.missing], what)) is None:
            return None
        try:
            # JSON has no decimal commas.
            value, suffix = spelling.number(text, self._mark if text == cell else ".")
        except ValueError as error:
            raise BadCell(f"the rating {error}", _IF_NONE) from None
        self._check_suffix(text, value, suffix)
        low, high = self.scale or (-math.inf, math.inf)
        if not low <= value <= high:
            cause = f"the {what} {text[:40]} is off the scale of {low:g} to {high:g}"
            raise BadCell(cause, _IF_NONE)
        if cell.replace(",", "") == spelling.text(value) != cell:
            self._as_thousands = cell
        self._seen.add(value)
        return value

    def _check_suffix(self, text: str, value: float, suffix: str) -> None:
        """What follows a number must not make it another, as a unit or a month would."""
        if out_of := _OUT_OF.fullmatch(suffix):
            top = float(out_of[1] or 100)
            self._out_of = self.scale[1] if self.scale else self._out_of or top
            if top != self._out_of:
                cause = f"is out of {top:g}, and the scale ends at {self._out_of:g}"
                raise ValueError(f"the rating {text[:40]!r} {cause}")
        if (words := " ".join(_WORDS.findall(suffix.casefold()))) in _MONTHS:
            cause = f"the rating {text[:40]!r} is a date, as a spreadsheet makes of 4/5"
            raise BadCell(cause, "export the column as text")
        if words := words.removesuffix("s"):
            first, rival = self._suffixes.setdefault(value, (words, text))
            # Several numbers with a hyphen and the same three letters are dates, as in `4-Mai`.
            dates = (it for n, (its, it) in self._suffixes.items() if its == words and n != value)
            may_be_date = suffix[0] == "-" and len(words) == 3
            if first != words or (may_be_date and (rival := next(dates, ""))):
                both = f"the ratings {rival[:40]!r} and {text[:40]!r}"
                raise BadCell(
                    f"{both} do not read as numbers on one scale", "keep only the numbers"
                )

    def final_scale(self, note: Note) -> tuple[float, float]:
        """Give the scale that was stated, or else the whole numbers around all that was read."""
        if self.scale:
            return self.scale
        low, high = float(math.floor(min(self._seen))), float(math.ceil(max(self._seen)))
        if self._out_of is not None:
            if high > self._out_of:
                raise ValueError(f"some ratings are out of {self._out_of:g}, and one is {high:g}")
            high = self._out_of
        if not 0 < high - low < math.inf:
            raise BadCell("the ratings do not show their range", "give it, as in --scale 1 5")
        if self._as_thousands:
            note(f"read the comma in {self._as_thousands} as marking thousands")
        note(
            f"took the scale to be {low:g} to {high:g}, from the ratings "
            "(--scale LOW HIGH gives another)"
        )
        return low, high

    @classmethod
    def recognises(
        cls, headings: Collection[str], rows: Sequence[Mapping[str, Any]], *, is_export: bool
    ) -> bool:
        return {"label", "low", "high"} <= {*headings}
