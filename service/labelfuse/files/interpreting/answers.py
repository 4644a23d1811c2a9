"""Reads the cells that hold labels: answers, second choices and gold."""

import re
from collections.abc import Iterable, Sequence

from labelfuse.errors import LabelfuseError, listing
from labelfuse.files.interpreting.classes import Classes
from labelfuse.files.options import Kind, ReadOptions
from labelfuse.files.values import cells, choices

NO_ANSWER = -1

_RANGE = re.compile(r"\[[\d.-]+, ?[\d.-]+\]")


class Answers:
    """Numbers the distinct answers. Each is a set of classes, with one unless `multi_label`."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        try:
            self.classes = Classes(options.classes or (), exact=options.exact_labels)
        except ValueError as error:
            raise LabelfuseError(f"--class: {error}") from None
        self._numbers: dict[tuple[int, ...], int] = {}
        self._plain: set[str] = set()
        self._are_tags_named = False
        self.separator: str | None = None

    @property
    def sets(self) -> list[tuple[int, ...]]:
        return list(self._numbers)

    def number(self, classes: Iterable[int]) -> int:
        return self._numbers.setdefault(tuple(sorted(set(classes))), len(self._numbers))

    def name_class(self, name: str, *, is_tag: bool = False) -> None:
        """Take a class that an export names, unless the options say that it is none."""
        options = self._options
        is_ruled_out = name in (options.missing or ()) or name not in (options.classes or [name])
        is_same_kind = options.asks is (Kind.TAGS if is_tag else Kind.CLASS)
        if is_same_kind and not is_ruled_out:
            self.classes.name(name)
            self._are_tags_named |= is_tag

    def watch_for_joined(self, labels: Iterable[str]) -> None:
        """Refuse `a|b` where its parts are among these labels, since then it is several."""
        if not (self._options.exact_labels or self._options.classes):
            self._plain = set(map(cells.class_key, labels))

    def labels_in(self, cell: str) -> list[str]:
        if cell in (self._options.classes or ()) or self._is_exact_range(cell):
            return [cell]
        if self.classes.is_named(cell):
            return [cell]
        missing = self._options.missing or ()
        return [one for one in choices.in_cell(cell, self.separator) if one not in missing]

    def read(self, cell: str, what: str = "answer") -> int:
        if self._are_tags_named and isinstance(listed := choices.structure(cell), list):
            if all(isinstance(one, str) and self.classes.is_named(one) for one in listed):
                return self.number(map(self.classes.index, listed))
        elif self.classes.is_named(cell):
            return self.number([self.classes.index(cell)])
        labels = self.labels_in(cell)
        if not self._options.multi_label and len(several := self._parts(labels)) > 1:
            may_be_one = len(labels) == 1 or _RANGE.fullmatch(cell)
            other = ", or --exact-labels if that is one class" if may_be_one else ""
            raise ValueError(
                f"the {what} is multi-label ({listing(several, most=3)}); give --multi-label "
                f"to read it as tags{other}"
            )
        if not labels:
            is_spelled_out = cell == "[]" and what == "gold" and self._options.kind is Kind.TAGS
            return self.number(()) if self._options.keep_empty or is_spelled_out else NO_ANSWER
        return self.number(map(self.classes.index, labels))

    def expect(self, labels: Iterable[str]) -> None:
        """See a whole column before its cells are read."""
        if self._options.multi_label and self.separator is None:
            unknown = (one for one in labels if not self.classes.knows(one))
            self.separator = choices.separator_in(unknown)

    def truths(self, task: str, cell: str, sides: Sequence[str] = ()) -> dict[str, int]:
        """What a row of gold settles, which is nothing if it has no label."""
        truth = self.read(cell, "gold")
        return {} if truth == NO_ANSWER else {task: truth}

    def read_second_choice(self, cell: str) -> int:
        """A class's index, not an answer's."""
        labels = self.labels_in(cell)
        if len(labels) > 1:
            raise ValueError(f"there are several second choices, {listing(labels, most=3)}")
        return self.classes.index(labels[0]) if labels else NO_ANSWER

    def _is_exact_range(self, cell: str) -> bool:
        is_literal = self._options.exact_labels and not self._options.multi_label
        return is_literal and _RANGE.fullmatch(cell) is not None

    def _parts(self, labels: list[str]) -> list[str]:
        for separator in choices.SEPARATORS if len(labels) == 1 and self._plain else ():
            parts = choices.chosen(labels[0].split(separator))
            known = [cells.class_key(part) in self._plain for part in parts]
            # One class may well have a comma in its name, or be a number with a decimal comma.
            is_listed = (
                all(known) and not "".join(parts).isdigit() if separator == "," else any(known)
            )
            if len(parts) > 1 and is_listed:
                return parts
        return labels
