"""A table with a row for each answer, or with several answers side by side in a row."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice
from typing import Any

from labelfuse.errors import listing
from labelfuse.files.formats.class_columns import as_cell, class_columns
from labelfuse.files.formats.entries import SIDES, Entry, Found
from labelfuse.files.formats.exported import Exported
from labelfuse.files.formats.fields import (
    REMARKS,
    REQUIRED,
    ROW_ID,
    STRICT,
    SeveralQuestions,
    among,
    columns_named,
    locate,
    matching,
    shown,
    sides,
    unasked,
    usual_names,
)
from labelfuse.files.formats.layout import Layout
from labelfuse.files.options import Content, Note, ReadOptions, flag, kind_flag
from labelfuse.files.sheets.sheet import SAMPLE_ROWS, Sheet
from labelfuse.files.values import cells
from labelfuse.files.values.media import medium_of
from labelfuse_models.cells import spelling
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.registry import KINDS

INDEX_NAMES = ("", "unnamed:_0", "_index_level_0_", "index", "id")


def required(options: ReadOptions) -> list[str]:
    """A pair of items can stand for its task, and a file for its annotator."""
    spared = {"task": options.asks.has_sides, "annotator": options.may_lack_annotators}
    return [role for role in REQUIRED if not spared.get(role)]


def lacking(sheet: Sheet, options: ReadOptions, *, by_number: bool = True) -> list[str]:
    def has(role: str) -> bool:
        if (wanted := options.field(role)) is None:
            return options.no_header or any(map(sheet.has, usual_names(options)[role]))
        # Any row has a column 2, so a number says nothing of which row is the header.
        is_vague = not by_number and not wanted.strip("0123456789,* ")
        return bool(wanted and not is_vague and matching(sheet, role, wanted))

    return [role for role in required(options) if not has(role)]


def what_is_lacking(sheet: Sheet, options: ReadOptions) -> str:
    missing = lacking(sheet, options)
    names = listing([options.field(role) or role for role in missing])
    flags = " and ".join(map(flag, missing))
    verb = "names another" if len(missing) == 1 else "name others"
    hints = {
        "the file has no header, give --no-header": missing == required(options),
        **{
            f"each answer is {kind.cells.answer_is}, give --kind {name}": True
            for name, kind in KINDS.items()
            if options.kind is None and _looks_like(sheet, kind, "label" in missing)
        },
        "each annotator has a file, name them all, or give --annotator-field '' for one": (
            "annotator" in missing and "label" not in missing
        ),
        "it has a column for each question, give --all-questions": (
            missing == ["label"]
            and options.takes_several
            and not options.label_field
            and len(sheet.header) > 3
        ),
        "it has a row for each annotator, give --transpose": missing == ["task", "label"],
    }
    also = "".join(f"; if {hint}" for hint, applies in hints.items() if applies)
    return f"no column named {names} ({flags} {verb}); {shown(sheet)}{also}"


def _looks_like(sheet: Sheet, kind: type[QuestionKind], lacks_label: bool) -> bool:
    has_label = lacks_label and any(map(sheet.has, kind.cells.headings.get("label", ())))
    return any(sheet.has(*pair) for pair in kind.cells.sides) if kind.has_sides else has_label


def _is_side_by_side(sheet: Sheet, options: ReadOptions) -> bool:
    return len(matching(sheet, "annotator", options.annotator_field or "annotator")) > 1


def _is_missing(cell: str) -> bool:
    return not cell or cell in cells.MISSING_BY_SOFTWARE


def _usual_names(sheet: Sheet, options: ReadOptions) -> dict[str, list[str]]:
    """Give each role's usual names. Where the headings leave a choice, the cells settle it."""
    usual = {role: list(names) for role, names in usual_names(options).items()}
    usual["question"] = ["question"]
    if options.no_header:
        is_of_pairs = options.asks.has_sides
        order = ["annotator", "left", "right", "label"] if is_of_pairs else required(options)
        return usual | {role: [str(at + 1)] for at, role in enumerate(order)}

    def sample(name: str) -> list[str]:
        rows = (row for _, row in islice(sheet.rows(), SAMPLE_ROWS) if any(row))
        return [spelling.text(row[sheet.folded.index(name)]) for row in rows]

    if len(annotators := list(filter(sheet.has, usual["annotator"]))) > 1:
        # Those who are not signed in have a name but no number.
        usual["annotator"] = sorted(
            annotators, key=lambda name: any(map(_is_missing, sample(name)))
        )
    if _is_side_by_side(sheet, options):
        usual["task"] += INDEX_NAMES
    elif sheet.has("id") and not any(map(sheet.has, usual["task"])):
        ids = sample("id")  # they are the rows' own unless they repeat
        usual["task"] += ["id"] * (not annotators or len(set(ids)) < len(ids))
    return usual


def _question_columns(
    sheet: Sheet, options: ReadOptions, usual: Mapping[str, Sequence[str]], note: Note
) -> list[str]:
    """Find the columns of answers, whose cells recur and which differ within a task."""
    roles = {role: locate(sheet, options, role, names) for role, names in usual.items()}
    taken = {at for role, found in roles.items() if role != "label" for at in found}
    free = [
        at
        for at, name in enumerate(sheet.folded)
        if at not in taken and name not in REMARKS and not ROW_ID.fullmatch(name)
    ]
    if named := among([sheet.header[at] for at in free], options.question or ""):
        return named
    rows = [list(map(spelling.text, row)) for _, row in islice(sheet.rows(), SAMPLE_ROWS)]
    tasks = [tuple(row[at] for at in roles["task"]) for row in rows]
    people = [tuple(row[at] for at in roles["annotator"]) for row in rows]
    columns = {at: [row[at] for row in rows] for at in free}

    def is_fixed_by(keys: Sequence[tuple[str, ...]], at: int) -> bool:
        return len(set(zip(keys, columns[at], strict=True))) == len(set(keys)) <= len(keys) - 10

    varying = [
        at
        for at in free
        if any(columns[at])
        and not (is_fixed_by(tasks, at) or is_fixed_by(people, at))
        and not any(medium_of(sheet.header[at], it) for it in columns[at])
    ]
    asked = {at for at in varying if len({*columns[at]} - {""}) <= max(len(rows) / 2, 5)}
    asked |= {*roles["label"], *(at for at in free if sheet.header[at] in (options.kinds or ()))}
    # Transcripts cannot be told from comments.
    if others := [sheet.header[at] for at in varying if at not in asked]:
        hint = "--label-field lists the columns of answers"
        note(f"{sheet.name}: left out {listing(others)}, whose cells seldom recur ({hint})")
    return [sheet.header[at] for at in sorted(asked)]


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    usual = _usual_names(sheet, options)
    if options.no_header and options.asks.has_sides:
        left, right = options.left_field or "2", options.right_field or "3"
        options = replace(options, left_field=left, right_field=right)
    is_keyless = options.task_field is None and "task" in lacking(sheet, options)
    if is_keyless and (key := columns_named(sheet, "task", usual["task"])):
        options = replace(options, task_field=sheet.header[key[0]] or str(key[0] + 1))
    is_by_column = options.wants_questions and not (options.question_field or sheet.has("question"))
    if is_by_column and not options.label_field and {*lacking(sheet, options)} <= {"label"}:
        asked = _question_columns(sheet, options, usual, note)
        if asked and (len(asked) > 1 or options.question in asked or lacking(sheet, options)):
            raise SeveralQuestions(sheet.name, {name: name for name in asked})
    if lacking(sheet, options):
        is_wide = "annotator" in lacking(sheet, options) and len(sheet.header) > 3
        hint = "; if it has a column for each annotator, give --format wide"
        raise sheet.header_error(what_is_lacking(sheet, options) + hint * is_wide)
    named = {at for role in usual for at in locate(sheet, options, role, ())}
    roles = {
        role: [
            at
            for at in locate(sheet, options, role, names)
            if role in REQUIRED or options.field(role) or at not in named
        ]
        for role, names in usual.items()
    } | sides(sheet, options)
    if not (options.kind or options.kinds) and sheet.has(*SIDES):
        wanted = kind_flag("has_sides", "QUESTION=" * sheet.has("question"))
        note(f"{sheet.name}: to rank the items under left and right, give {wanted}")
    is_side_by_side = _is_side_by_side(sheet, options) or len(roles["label"]) > 1
    by_class = {} if is_side_by_side else class_columns(sheet.header)
    if not is_side_by_side and sheet.has("probabilities"):
        roles["probabilities"], by_class = [sheet.folded.index("probabilities")], {}
    exported = None if is_side_by_side else Exported.of(sheet)
    also = ["metadata", *(("confidence_scale", "classes") if exported else ())]
    if exported and exported.content is Content.HISTORY:
        also += ["action", "recorded_at"]
    for role in also:
        if sheet.folded.count(role) == 1 and (at := sheet.folded.index(role)) not in named:
            roles[role] = [at]
    is_untouched = exported is not None and exported.is_untouched
    if exported and is_untouched:
        by_class = exported.class_columns
    layout = Layout.of(sheet, roles, options, is_untouched)

    def with_probabilities(entry: Entry, row: Sequence[Any]) -> Entry:
        cell = as_cell((name, row[at]) for name, at in by_class.items())
        return entry._replace(probabilities=cell)

    headings = listing([sheet.header[at][:40] for at in by_class.values()], most=5)
    return layout.found(
        "a table with answers side by side" if layout.groups > 1 else "a long table",
        options,
        with_probabilities if by_class else None,
        fields=layout.fields | ({"probabilities": headings} if by_class else {}),
        columns=(lambda: None) if by_class else layout.columns,
        guessed=[role for role in unasked(options) if not (role in STRICT and sheet.has(role))],
        is_export=False,
        exported=exported,
    )
