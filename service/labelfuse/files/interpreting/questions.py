"""Sorts the answers in some files by the question that they answer."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace

import numpy as np

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats.detection import found_in
from labelfuse.files.formats.fields import SeveralQuestions, among
from labelfuse.files.formats.ticks import own_parts
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.interpreting.parts import Part, check_overlap, name_annotators
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values.column import Column
from labelfuse_models.core.data import Mask

MAX_QUESTIONS = 200

_NUMBERED = re.compile(r"(.+)[_-](\d+)")


def by_question(sheets: Mapping[str, Sheet], options: ReadOptions, note: Note) -> dict[str, Part]:
    """Split the answers by question. A lone question's name is empty."""
    files = {name: list(_by_field(sheet, options, note)) for name, sheet in sheets.items()}
    name_annotators(
        {name: [one[1] for one in found] for name, found in files.items()}, options, note
    )
    if len(files) > 1:
        check_overlap([part for found in files.values() for _, part in found[:1]], note)
    fields: dict[str, list[Part]] = {}
    for field, part in (one for found in files.values() for one in found):
        fields.setdefault(field, []).append(part)
    questions = {}
    for field, parts in fields.items():
        table, found = Gathered.stacked([table for table, _ in parts]), parts[0][1]
        for asked, rows in _by_column(table, options):
            questions[":".join(filter(None, (asked, field)))] = rows, found
    if options.question and not (chosen := _chosen(questions, options)):
        there = f"there are {listing([*questions])}" if any(questions) else "the file has only one"
        raise BadFile(f"{table.name}: no question is named {options.question!r}; {there}")
    names = chosen if options.question else list(questions)
    answered = [name for name in names if _has_answer(questions[name][0]).any()] or names[:1]
    if unanswered := [name for name in names if name not in answered]:
        note(f"{table.name}: nobody answered {listing(unanswered)}")
    return {
        name: (replace(one, name=f"{one.name}, question {name!r}") if name else one, found)
        for name in answered
        for one, found in [questions[name]]
    }


def _chosen(names: Collection[str], options: ReadOptions) -> list[str]:
    return among([name for name in names if name], options.question or "")


def _by_field(sheet: Sheet, options: ReadOptions, note: Note) -> Iterator[tuple[str, Part]]:
    """Read each field that holds labels as if it were the only one."""
    try:
        found = found_in(sheet, options, note)
    except SeveralQuestions as several:
        if not (options.label_field or options.wants_questions):
            every = ", or label them all with --all-questions" * options.takes_several
            raise BadFile(f"{several}{every}{several.also}") from None
        fields = dict(zip(own_parts([*several.fields], ".:"), several.fields.values(), strict=True))
        shown = several.kinds
    else:
        yield "", (Gathered.of_file(sheet, found), found)
        return
    # A control that is repeated for each part of a task is numbered from 0.
    numbered = {name: match for name in fields if (match := _NUMBERED.fullmatch(name))}
    sizes = Counter(one[1] for one in numbered.values())
    repeated = {one[1] for one in numbered.values() if one[2] == "0" and sizes[one[1]] > 1}
    stems = {name: one[1] for name, one in numbered.items() if one[1] in repeated}
    wanted = _chosen({*fields, *stems.values()}, options)
    for name, field in fields.items():
        if wanted and name not in wanted and stems.get(name) not in wanted:
            continue
        its = options.of_question(stems.get(name, name), shown.get(field))
        found = found_in(sheet, replace(its, label_field=field), note)
        found = replace(found, kind=its.kind)
        table = Gathered.of_file(sheet, found)
        if name in stems and name not in wanted:
            table = table.only(np.isin(table["task"].codes, table["task"].used(_has_answer(table))))
            table.columns["task"] = Column.joined(
                [table["task"], Column.constant(name, table.length)]
            )
            table.columns["id"] = Column.blank(table.length)
            series = [one for one in stems if stems[one] == stems[name]]
            found = replace(found, fields={**found.fields, "label": listing(series, most=5)})
            name = stems[name]
        yield name, (table, found)


def asked_in(table: Gathered, options: ReadOptions) -> list[str]:
    """Give the questions that a column names, unless it only holds the tasks' texts."""
    question, task = table["question"], table["task"]
    is_split = not question.is_blank
    if is_split and not (options.question_field or options.question):
        asked = len(Column.joined([task, question]).values)
        recurs = asked >= 1.5 * len(question.values) or len(task.values) == 1
        is_split = asked > len(task.values) and recurs and len(question.values) <= MAX_QUESTIONS
    return sorted(filter(None, question.values)) if is_split else []


def _by_column(table: Gathered, options: ReadOptions) -> Iterator[tuple[str, Gathered]]:
    question = table["question"]
    if not asked_in(table, options):
        yield "", table
        return
    if len(question.values) > MAX_QUESTIONS:
        raise BadFile(
            f"{table.name}: there are over {MAX_QUESTIONS} questions; if they are parts of their "
            "tasks, name their column in --task-field too"
        )
    if (lost := question.is_empty() & _has_answer(table)).any():
        raise table.error(lost, "the question is empty (--question-field '' leaves it unread)")
    for code, name in sorted(enumerate(question.values), key=lambda one: one[1]):
        if name:
            yield name, table.only(question.codes == code)


def _has_answer(table: Gathered) -> Mask:
    label = table["label"]
    return np.array([one not in ("", "[]") for one in label.values], np.bool_)[label.codes]
