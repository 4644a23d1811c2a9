"""Reads entries out of columns. A row may hold several answers side by side."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import Any, Self

from labelfuse.errors import listing
from labelfuse.files.formats import fields, ticks
from labelfuse.files.formats.entries import Entry, Found, Placed
from labelfuse.files.options import ReadOptions, flag
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values import cells
from labelfuse.files.values.column import Column
from labelfuse.files.values.media import medium_of
from labelfuse_models.cells import spelling

Amend = Callable[[Entry, Sequence[Any]], Entry]
"""Changes an entry in the light of its whole row."""
_TEXT = Entry._fields.index("text")
_ROWS_FOR_MEDIA = 20


@dataclass(frozen=True)
class Layout:
    sheet: Sheet
    roles: Mapping[str, Sequence[int]]
    """Each has no column, one for the whole row, or one for each label column."""
    raw: bool = False
    """Leave text as it stands in the file."""
    key: Sequence[int] = ()
    """In place of the role `task`: columns that make up its id together."""
    options: Sequence[int] = ()
    """In place of the role `label`: a true-or-false column for each option."""
    has_exact_texts: bool = False
    """Leave the tasks' texts as they stand, since labels count their characters."""

    @classmethod
    def of(
        cls, sheet: Sheet, roles: Mapping[str, Sequence[int]], how: ReadOptions, raw: bool = False
    ) -> Self:
        """Work out what is meant where the task or the label has several columns."""
        roles, task, label = dict(roles), roles["task"], roles["label"]
        is_paired = len(task) == len(label) > 1 and _are_paired(sheet, task, label, how)
        options: Sequence[int] = ()
        if len(label) > 1 and not is_paired and len(roles["annotator"]) < 2:
            questions = ticks.by_question(sheet, label, are_tags=how.is_multi_label)
            is_listed = "," in (how.label_field or "")
            names = list(questions) if is_listed else fields.label_candidates(questions)
            if len(names) > 1:
                raise fields.SeveralQuestions(sheet.name, {name: name for name in names})
            label = questions[names[0]]
            roles["label"], options = ((), label) if len(label) > 1 else (label, ())
        is_key = (len(task) > 1 and not is_paired) or (task and task == roles.get("text"))
        roles["task"] = () if is_key else task
        roles["media"] = _media_column(sheet, but=label)
        return cls(sheet, roles, raw, task if is_key else (), options, how.asks.reads_texts)

    def __post_init__(self) -> None:
        for role, found in self.roles.items():
            if len(found) not in (0, 1, self.groups):
                cause = (
                    f"{flag(role)} matches {len(found)} columns, {self._headings(found)}, "
                    f"and it needs one, or one for each of the {self.groups} label columns"
                )
                raise self.sheet.header_error(cause)
        ids = {*self.roles["task"], *self.key, *self.roles["annotator"]}
        if both := {*self.roles["label"], *self.options} & ids:
            cause = f"{self._headings(sorted(both))} cannot be both a label and an id"
            raise self.sheet.header_error(cause)

    @property
    def groups(self) -> int:
        """How many answers a row has room for."""
        return max(len(self.roles["label"]), 1)

    @property
    def fields(self) -> dict[str, str]:
        roles = {**self.roles, "task": self.key or self.roles["task"]}
        roles["label"] = self.options or roles["label"]
        return {role: self._headings(found) for role, found in roles.items() if found}

    def found(self, title: str, options: ReadOptions, amend: Amend | None, **more: Any) -> Found:
        more = {"fields": self.fields, "guessed": fields.unasked(options)} | more
        return Found(title, entries=partial(self.entries, amend), **more)

    def entries(self, amend: Amend | None = None) -> Iterator[Placed]:
        groups = [self._picks(number) for number in range(self.groups)]
        # Side by side, a place that nobody filled is not an answer that lacks its label.
        own = [at for at, role in enumerate(Entry._fields) if len(self.roles.get(role, ())) > 1]
        spell = spelling.verbatim if self.raw else spelling.text
        names = ticks.option_names([self.sheet.header[at] for at in self.options])
        options = dict(zip(names, self.options, strict=True))
        for place, row in self.sheet.rows():
            for number, picks in enumerate(groups):
                entry = Entry._make(["" if at is None else spell(row[at]) for at in picks])
                if self.has_exact_texts and entry.text and (at := picks[_TEXT]) is not None:
                    entry = entry._replace(text=spelling.verbatim(row[at]))
                if self.key:
                    entry = entry._replace(task=cells.joined([spell(row[at]) for at in self.key]))
                if options and any(entry):
                    entry = entry._replace(label=self._ticked(place, row, options))
                if any(entry[at] for at in own) if number else any(entry):
                    yield place, amend(entry, row) if amend else entry

    def columns(self) -> dict[str, Column] | None:
        if len(self.roles["label"]) != 1 or self.has_exact_texts:
            return None
        picks = {role: found[0] for role, found in self.roles.items() if found}
        columns = self.sheet.columns(sorted({*picks.values(), *self.key}), raw=self.raw)
        if columns is None:
            return None
        key = {"task": Column.joined([columns[at] for at in self.key])} if self.key else {}
        return {role: columns[at] for role, at in picks.items()} | key

    def _ticked(self, place: int, row: Sequence[Any], options: Mapping[str, int]) -> str:
        with self.sheet.at(place):
            chosen = [one for one, at in options.items() if ticks.is_ticked(spelling.text(row[at]))]
        return spelling.text(chosen)

    def _picks(self, group: int) -> list[int | None]:
        found = [self.roles.get(role, ()) for role in Entry._fields]
        return [one[group % len(one)] if one else None for one in found]

    def _headings(self, found: Sequence[int]) -> str:
        return listing([self.sheet.header[at][:40] or str(at + 1) for at in found], most=5)


def _are_paired(sheet: Sheet, task: Sequence[int], label: Sequence[int], how: ReadOptions) -> bool:
    """Whether each label has its own task, as `id1,id2` and `q1,q2` do, and `doc,line` do not."""
    own, others = (ticks.differences([sheet.folded[at] for at in it]) for it in (task, label))
    is_numbered = max(map(len, own)) <= 2
    return is_numbered or own == others or "*" in (how.task_field or "")


def _media_column(sheet: Sheet, but: Sequence[int]) -> list[int]:
    found = (
        at
        for _, row in islice(sheet.rows(), _ROWS_FOR_MEDIA)
        for at, heading in enumerate(sheet.header)
        if at not in but and medium_of(heading, row[at])
    )
    return list(islice(found, 1))
