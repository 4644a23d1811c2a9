"""Numbers the labels in a file's cells: answers, second choices, suggestions and gold."""

import json
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from labelfuse.errors import LabelfuseError
from labelfuse.files.interpreting.classes import Classes
from labelfuse.files.options import Note, ReadOptions
from labelfuse_models.cells import spelling
from labelfuse_models.cells.reader import Source
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.question import Question

NO_ANSWER = -1


class Answers:
    """The kind reads each cell. Labels that differ only in how classes are spelled are one."""

    def __init__(self, options: ReadOptions) -> None:
        self._options, self.kind, self.reader = options, options.asks, options.cell_reader()
        try:
            self.classes = Classes(options.classes or (), exact=options.exact_labels)
        except ValueError as error:
            raise LabelfuseError(f"--class: {error}") from None
        self.labels: list[Any] = []
        """By number. Until they are `renamed`, each class is spelled as it first was."""
        self._numbers: dict[Any, int] = {}
        self._checker: QuestionKind | None = None

    def name_classes(self, names: Iterable[str]) -> None:
        """Take the classes that an export names, unless the options say that they are none."""
        options, self.reader.is_export = self._options, True
        for name in names if self.kind.least_classes else ():
            if name not in (options.missing or ()) and name in (options.classes or [name]):
                self.classes.name(name)
                self.reader.names.add(name)

    def expect(
        self,
        cells: Iterable[str],
        note: Note,
        *,
        is_typed: bool = True,
        headings: Mapping[str, str] | None = None,
    ) -> None:
        """Show the kind a whole column before its cells are read."""
        unknown = [one for one in cells if not self.classes.knows(one)]
        self.reader.expect(Source(unknown, note, is_typed, headings or {}))

    def read(self, cell: str, what: str = "answer", pair: Sequence[str] = ()) -> int:
        label = self.reader.parse(cell, what, pair)
        return NO_ANSWER if label is None else self.number(label)

    def read_optional(self, cell: str, what: str) -> int:
        """Read a cell beside the answer, where `NA` and the like mean none unless known."""
        is_known = cell in self.reader.names or self.classes.knows(cell)
        return self.read(cell, what) if is_known or not spelling.is_unstated(cell) else NO_ANSWER

    def number(self, label: Any) -> int:
        label = self.kind.with_classes(label, self.classes.first_spelling)
        if (key := _key(label)) not in self._numbers:
            self._check(label)
            self._numbers[key] = len(self.labels)
            self.labels.append(label)
        return self._numbers[key]

    def resembles(self, labels: Sequence[Any]) -> bool:
        """Whether a column that was only guessed at holds labels like the answers."""
        if self.kind.least_classes:
            named = [name for one in labels for name in self.kind.classes_in(one)]
            return not named or any(map(self.classes.knows, named))
        if self.kind.has_scale and not {*labels} <= {0, 1}:  # those two may only be marks
            return True
        return not labels or any(_key(one) in self._numbers for one in labels)

    def renamed(self, note: Note) -> tuple[list[str], list[Any]]:
        """Give the classes and the labels in their final spelling, once all have been read."""
        names = self.classes.names(note)
        rename = dict(zip(self.classes.first_spellings, names, strict=True)).__getitem__
        return names, [self.kind.with_classes(one, rename) for one in self.labels]

    def _check(self, label: Any) -> None:
        """A file may hold only what the service would take."""
        names = self.classes.first_spellings
        if self._checker is None or len(self._checker.question.names) < len(names):
            scale = self._options.scale or (-math.inf, math.inf)
            self._checker = self.kind(Question(list(names), scale=scale))
        if cause := self._checker.why_invalid(label):
            raise ValueError(f"the label {spelling.text(label)[:40]!r} is not valid: {cause}")


def _key(label: Any) -> Any:
    return json.dumps(label, sort_keys=True) if isinstance(label, list | dict) else label
