"""Collects true labels, from a table of gold, an export or a data frame."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from labelfuse.errors import listing
from labelfuse.files.formats.entries import SIDES
from labelfuse.files.formats.exported import Exported, is_empty_export
from labelfuse.files.formats.fields import USUAL_NAMES, usual_names
from labelfuse.files.formats.long import INDEX_NAMES
from labelfuse.files.interpreting.answers import NO_ANSWER, Answers
from labelfuse.files.interpreting.pairs import Pair, pair_name
from labelfuse.files.interpreting.reading import GoldDetails
from labelfuse.files.interpreting.restoring import classes_named_by
from labelfuse.files.interpreting.table import Table
from labelfuse.files.interpreting.task_tables import read_tasks
from labelfuse.files.options import Content, Note, Picking, ReadOptions, about
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values import cells, task_codes
from labelfuse.files.values.metadata import Metadata
from labelfuse.files.writing.output import from_text
from labelfuse.limits import MAX_ID_CHARACTERS, MAX_REASON_CHARACTERS
from labelfuse_models.cells import choices, spelling
from labelfuse_models.cells.spelling import fold
from labelfuse_models.core.caching import cached_property

_FROM_TEXT = "bert"


class Labelled(NamedTuple):
    place: int
    task: str
    label: str
    sides: Sequence[str]
    picked: str = ""
    by: str | None = None
    note: str | None = None
    is_stated: bool = False
    """Whether an empty label is an empty text, and not a missing one."""


def read_picking(cell: str) -> Picking | None:
    """Read how a gold task was picked.

    >>> [read_picking(cell) for cell in ["Random", "n/a"]]
    [<Picking.RANDOM: 'random'>, None]
    """
    if spelling.is_unstated(cell):
        return None
    if spelling.class_key(cell) not in list(Picking):
        raise ValueError(f"picked is {cell[:40]!r}, and it must be random, chosen or empty")
    return Picking(spelling.class_key(cell))


def unstated_gold_hint(count: int) -> str:
    return (
        f"{count} gold tasks do not say how they were picked, so they check nothing and the "
        "probabilities are unchecked; if they were drawn at random, give --picked random"
    )


class Gold:
    def __init__(
        self,
        answers: Answers,
        options: ReadOptions,
        note: Note,
        annotated: Collection[str] | None = None,
        pairs: Callable[[], dict[str, Pair]] = dict,
    ) -> None:
        """`annotated` and `pairs` are those of the annotations that the gold comes with."""
        self.answers, self._options, self._note = answers, options, note
        self._annotated, self._answered_pairs = annotated, pairs
        self.truths: dict[str, int] = {}
        """Each task's label, by its number in `answers`."""
        self.details: dict[str, GoldDetails] = {}
        self.metadata: dict[str, Metadata] = {}
        self.is_filled_sheet = False
        """Whether it is on a sheet that labelfuse wrote, whose tasks were there at the time."""

    @cached_property
    def pairs(self) -> dict[str, Pair]:
        return self._answered_pairs()

    def add(
        self,
        task: str,
        cell: str,
        sides: Sequence[str],
        details: GoldDetails,
        *,
        is_stated: bool = False,
    ) -> list[str]:
        """Take one row, and give the tasks that it settles. A row with no label settles none."""
        pair: Sequence[str] = ()
        if self.answers.kind.has_sides:
            is_checked = any(sides) or self._annotated is not None
            is_item = cell in sides or cell in self.answers.reader.names
            if not cell or (is_checked and spelling.is_unstated(cell) and not is_item):
                return []
            pair = self._pair(task, sides)
        if is_stated and not cell and self.answers.reader.has_blank_label:
            truth = self.answers.number("")
        elif (truth := self.answers.read(cell, "gold", pair)) == NO_ANSWER:
            return []
        tasks = [task]
        if pair:  # without a task, it settles every task that holds the pair
            tasks = [task] if task else self._by_pair.get(frozenset(pair), [pair_name(*pair)])
            self.pairs.update(dict.fromkeys(tasks, (pair[0], pair[1])))
        for one in tasks:
            cells.check_name("task", one)
            self.truths[one] = truth
            self.details[one] = details._replace(picked=details.picked or self._options.picked)
        return tasks

    def _pair(self, task: str, sides: Sequence[str]) -> Sequence[str]:
        known = self.pairs.get(task, ())
        if not any(sides):
            if not known and self._annotated is not None:
                cause = f"nobody answered the task {task[:40]!r}, so it needs left and right"
                raise ValueError(cause)
            return known
        items = self._items
        pair = [items.get(one) or items.get(spelling.class_key(one), one) for one in sides]
        if known and {*known} != {*pair}:
            raise ValueError(f"the task {task[:40]!r} compares {listing(known)}")
        return pair

    @cached_property
    def _items(self) -> dict[str, str]:
        items = {item: item for pair in self.pairs.values() for item in pair}
        by_key = {} if self.answers.reader.exact else {spelling.class_key(it): it for it in items}
        return by_key | items

    @cached_property
    def _by_pair(self) -> dict[frozenset[str], list[str]]:
        tasks: dict[frozenset[str], list[str]] = {}
        for task, pair in self.pairs.items():
            tasks.setdefault(frozenset(pair), []).append(task)
        return tasks

    def read_file(self, path: Path) -> None:
        if is_empty_export(path):
            return self._note(f"{path}: there is no gold in it")
        options = self._options
        key = [one.strip() for one in (options.task_field or "").split(",")]
        table = Table(
            path,
            _headings(options, key),
            required=["label"] if options.asks.has_sides else ["task", "label"],
            encoding=options.encoding,
            note=self._note,
            may_lack_header=options.no_header,
        )
        exported = Exported.of(sheet := table.sheet)
        if exported and not exported.has_annotations and options.gold_field is None:
            if sheet.has("metadata"):
                how = replace(options, task_field=None, text_field="")
                items = read_tasks(sheet, how, self._note)
                self.metadata |= {it["task"]: it["metadata"] for it in items if "metadata" in it}
            return self.read_export(sheet, exported, with_estimates=True)
        if options.all_questions and not (
            table.has("question") or sheet.has(options.question or "")
        ):
            raise sheet.header_error(
                "there are several questions, so gold needs a column `question`, or one for each"
            )
        if table.has("code") or sheet.has(task_codes.DRAW_COLUMN):
            # On an expert's sheet, an empty cell is one that they have not reached.
            self.answers.reader.keep_empty = options.keep_empty
        is_joined, rows, known = len(key) > 1 and sheet.has(*key), [], self._known
        for place, given in table.rows(spelling.text):
            row = {name: one if one in known else from_text(one) for name, one in given.items()}
            task = cells.joined([row[f"key {one}"] for one in key]) if is_joined else row["task"]
            if row["code"]:
                self.is_filled_sheet = True
                with sheet.at(place):
                    task = task_codes.task_of(row["code"], row["task"])
            if not table.has("question") or fold(row["question"]) == fold(options.question or ""):
                remarks = row["picked"], row["by"], row["note"] or None
                # `aggregate` puts each of several questions' labels in its own kind's column.
                label = row["label"] or row["label of kind"] * table.has("question")
                sides = [row[side] for side in SIDES]
                rows.append(Labelled(place, task, label, sides, *remarks, options.keep_empty))
        return self._take(sheet, rows, keeps_ids=self.is_filled_sheet)

    def read_export(self, sheet: Sheet, exported: Exported, *, with_estimates: bool) -> None:
        """Without `with_estimates`, take only the labels that were gold in their project."""
        # An export spells out an empty list, so an empty cell is no label.
        answers, rows = self.answers, list(_exported(sheet, exported, with_estimates))
        is_listed = answers.kind.label_type is list
        rows = [row for row in rows if row.label or not is_listed]
        names = [(sheet.header_place, name) for name in classes_named_by(sheet, exported)]
        for row in rows if exported.is_untouched or is_listed else ():
            label = choices.structure(row.label) if is_listed else row.label
            if label and isinstance(label, answers.kind.label_type):
                names += [(row.place, name) for name in answers.kind.classes_in(label)]
        # Of `cat` and `Cat`, the annotations' class goes to the one that they spell.
        for place, name in sorted(names, key=lambda one: not answers.classes.has_seen(one[1])):
            with sheet.at(place):
                answers.name_classes([name])
        if rows or with_estimates:
            self._take(sheet, rows, keeps_ids=exported.is_untouched)

    @cached_property
    def _known(self) -> set[str]:
        return set(self._annotated or ())

    def _take(self, sheet: Sheet, rows: list[Labelled], *, keeps_ids: bool) -> None:
        note, spelled = about(sheet.name, self._note), [row.task for row in rows]
        is_exact = keeps_ids or self._options.exact_labels
        plain = spelled if is_exact else spelling.without_decimals(spelled)
        own: dict[str, int] = {}
        corrected, too_long, unlabelled = 0, 0, []
        self.answers.expect({row.label for row in rows}, note)
        for row, tidied in zip(rows, plain, strict=True):
            by = _storable(row.by or None, MAX_ID_CHARACTERS)
            remark = _storable(row.note, MAX_REASON_CHARACTERS)
            with sheet.at(row.place):
                details = GoldDetails(read_picking(row.picked), by, remark)
                task = row.task if row.task in self._known else tidied
                settled = self.add(task, row.label, row.sides, details, is_stated=row.is_stated)
                truths = {it: self.truths[it] for it in settled}
            unlabelled += [] if truths else [row.place]
            too_long += bool(truths) and (by, remark) != (row.by or None, row.note)
            corrected += any(own.get(task, truth) != truth for task, truth in truths.items())
            own |= truths
        if unlabelled:
            first = f"{sheet.unit} {unlabelled[0]}"
            or_listed = "write [] for no tags, or " * self._options.is_multi_label
            hint = f" ({or_listed}give --keep-empty)" * self.answers.kind.cells.may_be_empty
            note(f"skipped {len(unlabelled)} rows with no label, first on {first}{hint}")
        if too_long:
            note(f"left out `by` or `note` on {too_long} rows, as too long or not text")
        if not own:
            note("there is no gold under the header")
        if corrected:
            note(f"{corrected} rows change a task's gold; the last one counts")
        if self._annotated is not None and (unannotated := len(own.keys() - self._known)):
            note(f"{unannotated} of {len(own)} tasks have no annotations")


def _headings(options: ReadOptions, key: list[str]) -> dict[str, list[str]]:
    """Give the headings that each field may go by, best first. `key` has those of a task's id."""

    def named(role: str) -> list[str]:
        return [name] if (name := options.field(role)) else []

    sides, question = options.asks.cells.sides, options.question
    tasks = ["task_id", "question_id"] if sides else [*USUAL_NAMES["task"], *INDEX_NAMES]
    labels = ["label", *named("label"), *named("gold"), *USUAL_NAMES["gold"]]
    return {
        "task": ["task", *filter(None, [",".join(key), key[0]]), *tasks],
        "label": [*filter(None, [question]), *labels, *usual_names(options)["label"]],
        "label of kind": [options.asks.cells.written_as],
        **{name: [name] for name in GoldDetails._fields},
        "code": [task_codes.COLUMN],
        "question": [*named("question"), "question"] if question else [],
        **{role: [*named(role), *(one[at] for one in sides)] for at, role in enumerate(SIDES)},
        **{f"key {name}": [name] for name in key if len(key) > 1},
    }


def _exported(sheet: Sheet, exported: Exported, with_estimates: bool) -> Iterator[Labelled]:
    """A label that is only a guess from no evidence comes as an empty one."""

    def optional(cell: Any) -> str | None:
        is_none = cell is None or not (exported.has_nulls or exported.text(cell))
        return None if is_none else exported.text(cell)

    for place, row in () if exported.content is Content.TASKS else sheet.records():
        task, label, *sides = (exported.text(row.get(name)) for name in ("task", "label", *SIDES))
        method, gold, count, picked = (
            spelling.class_key(spelling.text(row.get(name)))
            for name in ("method", "gold", "annotations", "picked")
        )
        if not (task or label):
            continue
        stated = Labelled(place, task, label, sides, is_stated=exported.is_untouched)
        if exported.content is Content.GOLD:
            by, note = optional(row.get("by")), optional(row.get("note"))
            yield stated._replace(picked=picked, by=by, note=note)
        elif method == "gold" or gold in ("true", "1"):
            yield stated
        elif with_estimates:
            has_evidence = count != "0" or method == _FROM_TEXT
            yield stated if has_evidence else Labelled(place, task, "", sides)


def _storable(cell: str | None, limit: int) -> str | None:
    return cell if cell is not None and len(cell) <= limit and cells.is_storable(cell) else None
