"""The way in: a file of annotations in any format, and one of gold."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

from labelfuse.errors import BadFile, LabelfuseError, listing
from labelfuse.files.interpreting.gold import Gold, unstated_gold_hint
from labelfuse.files.interpreting.kinds import shown_kinds
from labelfuse.files.interpreting.parts import Part, open_all
from labelfuse.files.interpreting.projects import heading_in, read_with_projects
from labelfuse.files.interpreting.questions import by_question
from labelfuse.files.interpreting.reading import Reading
from labelfuse.files.interpreting.restoring import as_stated
from labelfuse.files.interpreting.votes import interpret
from labelfuse.files.options import DEFAULT_KIND, Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet

__all__ = ["ReadOptions", "questions_in", "read_and_account", "read_file", "read_questions"]


def read_questions(
    path: Path, gold_path: Path | None, options: ReadOptions, note: Note
) -> dict[str, Reading]:
    return questions_in(open_all(path, options, note), gold_path, options, note)


def questions_in(
    sheets: Mapping[str, Sheet], gold_path: Path | None, options: ReadOptions, note: Note
) -> dict[str, Reading]:
    """Read each question under its name, which is empty where only one thing was asked."""
    note = cache(note)  # what holds for each question is said once
    options = replace(as_stated(next(iter(sheets.values())), options), takes_several=True)
    parts = _in_their_kinds(sheets, options, note)
    heading = heading_in(sheets, options)
    read = partial(read_with_projects, _read, heading) if heading else _read
    return {
        name: read(part, gold_path, replace(its, all_questions=len(parts) > 1), note)
        for name, (part, its) in parts.items()
    }


def read_file(path: Path, gold_path: Path | None, options: ReadOptions, note: Note) -> Reading:
    """Read the one question that the file holds, or that the options choose."""
    sheets = open_all(path, options, note)
    options = as_stated(next(iter(sheets.values())), options)
    (part, its), *others = (parts := _in_their_kinds(sheets, options, note := cache(note))).values()
    if others:
        raise BadFile(
            f"{next(iter(sheets.values())).name} holds the questions {listing([*parts])}, and "
            "this command takes one; choose it with --question. If they are one question "
            "about several items, name a column for each item in --task-field"
        )
    return _read(part, gold_path, replace(its, all_questions=False), note)


def _in_their_kinds(
    sheets: Mapping[str, Sheet], options: ReadOptions, note: Note
) -> dict[str, tuple[Part, ReadOptions]]:
    """Give each question's rows, with the options that read them."""
    parts, kinded = by_question(sheets, options, note), {}
    cells = {name: table["label"].values for name, (table, _) in parts.items()}
    shown = shown_kinds(cells) if len(parts) > 1 or options.question else {}
    for name, (table, found) in parts.items():
        stated = None if found.kind == DEFAULT_KIND else found.kind
        its = replace(options.of_question(name, stated or shown.get(name)), question=name)
        if its.asks is not options.of_question(name).asks:
            undo = f"--kind '{name}={DEFAULT_KIND}' reads it as classes"
            note(f"took the question {name!r} to be of the kind {its.kind} ({undo})")
        # The kind decides which other columns are read, and how.
        is_misread = its.asks.name != (found.kind or options.asks.name)
        kinded[name] = by_question(sheets, its, note)[name] if is_misread else (table, found), its
    if options.keep_empty and not any(its.asks.cells.may_be_empty for _, its in kinded.values()):
        raise LabelfuseError("--keep-empty needs --multi-label")
    return kinded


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


def check_named(options: ReadOptions, readings: Mapping[str, Reading]) -> None:
    """Refuse a kind that a user gave to a question which the file does not hold."""
    if not options.question and (unknown := {*(options.kinds or ())} - {"", *readings}):
        there = f"there are {listing([*readings])}" if any(readings) else "the file has only one"
        raise LabelfuseError(f"--kind: no question is named {listing(sorted(unknown))}; {there}")
