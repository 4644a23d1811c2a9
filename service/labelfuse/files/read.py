"""The way in: a file of annotations in any format, and one of gold."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from labelfuse.errors import BadFile, LabelfuseError, listing
from labelfuse.files.interpreting.gold import Gold, unstated_gold_hint
from labelfuse.files.interpreting.parts import Part, open_all
from labelfuse.files.interpreting.projects import heading_in, read_with_projects
from labelfuse.files.interpreting.questions import by_question
from labelfuse.files.interpreting.reading import Reading
from labelfuse.files.interpreting.restoring import as_stated
from labelfuse.files.interpreting.votes import interpret
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet

__all__ = ["ReadOptions", "read_and_account", "read_file", "read_questions", "read_sheets"]


def read_questions(
    path: Path, gold_path: Path | None, options: ReadOptions, note: Note
) -> dict[str, Reading]:
    """Read each question under its name, which is empty where only one thing was asked."""
    note = cache(note)  # what holds for each question is said once
    sheets = open_all(path, options, note)
    options = replace(as_stated(next(iter(sheets.values())), options), takes_several=True)
    parts = _parts(sheets, options, note)
    options = replace(options, all_questions=len(parts) > 1)
    heading = heading_in(sheets, options)
    read = partial(read_with_projects, _read, heading) if heading else _read
    return {
        name: read(part, gold_path, replace(options, question=name), note)
        for name, part in parts.items()
    }


def read_file(path: Path, gold_path: Path | None, options: ReadOptions, note: Note) -> Reading:
    return read_sheets(open_all(path, options, note), gold_path, options, note)


def read_sheets(
    sheets: Mapping[str, Sheet], gold_path: Path | None, options: ReadOptions, note: Note
) -> Reading:
    """Read the one question that these sheets hold, or that the options choose."""
    options = as_stated(next(iter(sheets.values())), options)
    (name, part), *others = (parts := _parts(sheets, options, note := cache(note))).items()
    if others:
        raise BadFile(
            f"{next(iter(sheets.values())).name} holds the questions {listing([*parts])}, and "
            "only `aggregate` takes several; choose one with --question. If they are one question "
            "about several items, name a column for each item in --task-field"
        )
    return _read(part, gold_path, replace(options, question=name, all_questions=False), note)


def _parts(sheets: Mapping[str, Sheet], options: ReadOptions, note: Note) -> dict[str, Part]:
    if options.keep_empty and not options.asks.cells.may_be_empty:
        raise LabelfuseError("--keep-empty needs --multi-label")
    return by_question(sheets, options, note)


def _read(part: Part, gold_path: Path | None, options: ReadOptions, note: Note) -> Reading:
    def read_gold(gold: Gold) -> None:
        if gold_path is not None:
            gold.read_file(gold_path)

    return interpret(*part, options, note, read_gold)


def read_and_account(
    path: Path, gold_path: Path | None, options: ReadOptions, note: Note
) -> Reading:
    """Read one question, and tell `note` what became of every row."""
    reading = read_file(path, gold_path, options, note)
    for line in reading.account.lines():
        note(line)
    if unstated := reading.unstated_gold:
        note(unstated_gold_hint(unstated))
    return reading
