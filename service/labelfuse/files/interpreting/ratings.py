"""Reads answers that are numbers on a scale."""

import math
import re
from collections.abc import Iterable

from dateutil.parser import parserinfo

from labelfuse.errors import BadFile, listing
from labelfuse.files.interpreting.answers import NO_ANSWER, Answers
from labelfuse.files.interpreting.classes import Values
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.values import cells, choices

_OUT_OF = re.compile(r"/\s*(\d+)|%")
_WORDS = re.compile(r"[^\W\d]+")
_MONTHS = {name.lower() for names in parserinfo.MONTHS for name in names}


def read_rating(text: str, mark: str = ".", highest: float | None = None) -> float:
    """Read a number, as long as what follows it does not make it another."""
    value, rest = cells.rating(text, mark)
    if _words(rest) in _MONTHS:
        raise ValueError(
            f"the rating {text[:40]!r} is a date, as a spreadsheet makes of 4/5; export the column "
            "as text"
        )
    if (top := _top(rest)) is not None and highest is not None and top != highest:
        raise ValueError(
            f"the rating {text[:40]!r} is out of {top:g}, and the scale ends at {highest:g}"
        )
    return value


def _top(rest: str) -> float | None:
    return float(found[1] or 100) if (found := _OUT_OF.fullmatch(rest)) else None


def _words(rest: str) -> str:
    return " ".join(_WORDS.findall(rest.casefold()))


class Ratings(Answers):
    """Each distinct number is a class, spelled as Python reads it."""

    def __init__(self, options: ReadOptions) -> None:
        super().__init__(options)
        self.classes = Values()
        self._mark = "."
        self._as_thousands = ""
        self._highest = options.scale[1] if options.scale else None
        """Unless it is stated, the first rating such as `4/5` shows it."""
        self._spellings: dict[float, tuple[str, str]] = {}
        """For each number, the words that first followed it, and that cell."""

    def expect(self, labels: Iterable[str]) -> None:
        """A column with no sure sign of its decimal mark takes the one that the scale allows."""
        low, high = self._options.scale or (-math.inf, math.inf)
        labels = [one for one in labels if choices.structure(one) is None]
        is_small = max(-low, high) < 1000 and not any("." in one for one in labels)
        self._mark = cells.decimal_mark([*labels, f"0{',' if is_small else self._mark}5"])

    def labels_in(self, cell: str) -> list[str]:
        given = [one for one in super().labels_in(cell) if not cells.is_unstated(one)]
        mark = self._mark if given == [cell] else "."  # JSON has no decimal commas
        return [cells.text(self._value(one, mark)) for one in given]

    def _value(self, text: str, mark: str) -> float:
        value, rest = read_rating(text, mark, self._highest), cells.rating(text, mark)[1]
        self._highest = self._highest or _top(rest)
        if words := _words(rest).removesuffix("s"):
            first, cell = self._spellings.setdefault(value, (words, text))
            # Several numbers with a hyphen and the same three letters are dates, as in `4-Mai`.
            others = (
                one
                for number, (same, one) in self._spellings.items()
                if same == words and number != value
            )
            if first != words or (
                rest[0] == "-" and len(words) == 3 and (cell := next(others, ""))
            ):
                raise ValueError(
                    f"the ratings {cell[:40]!r} and {text[:40]!r} do not read as numbers on one "
                    "scale; keep only the numbers"
                )
        return value

    def read(self, cell: str, what: str = "answer") -> int:
        if not (given := self.labels_in(cell)):
            return NO_ANSWER
        if len(given) > 1:
            raise ValueError(f"the {what} holds several ratings, {listing(given, most=3)}")
        low, high = self._options.scale or (-math.inf, math.inf)
        if not low <= float(given[0]) <= high:
            raise ValueError(
                f"the {what} {cell[:40]} is off the scale of {low:g} to {high:g}; "
                "if it means none, give it to --missing"
            )
        if cell.replace(",", "") == given[0] != cell:
            self._as_thousands = cell
        return self.number([self.classes.index(given[0])])

    def scale(self, file: str, note: Note) -> tuple[float, float]:
        """The one that was stated, or else the whole numbers around all that was read."""
        if self._options.scale:
            return self._options.scale
        numbers = list(map(float, self.classes.names(note)))
        low, high = float(math.floor(min(numbers))), float(math.ceil(max(numbers)))
        if self._highest is not None:
            if high > self._highest:
                raise BadFile(
                    f"{file}: some ratings are out of {self._highest:g}, and one is {high:g}"
                )
            high = self._highest
        if not 0 < high - low < math.inf:
            raise BadFile(
                f"{file}: the ratings do not show their range; give it, as in --scale 1 5"
            )
        if self._as_thousands:
            note(f"{file}: read the comma in {self._as_thousands} as marking thousands")
        note(
            f"{file}: took the scale to be {low:g} to {high:g}, from the ratings "
            "(--scale LOW HIGH gives another)"
        )
        return low, high
