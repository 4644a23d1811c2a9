"""Tells the formats apart by their columns."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import islice

from labelfuse.errors import BadFile
from labelfuse.files.formats import (
    appen,
    argilla,
    doccano,
    label_studio_csv,
    label_studio_json,
    long,
    mturk,
    nested,
    prodigy,
    ranks,
    survey,
    toloka,
    wide,
)
from labelfuse.files.formats.entries import Found
from labelfuse.files.formats.exported import content_of
from labelfuse.files.formats.fields import matching, shown, usual_names
from labelfuse.files.options import Content, Format, Note, ReadOptions
from labelfuse.files.sheets.opening import open_sheet
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.sheets.source import Source
from labelfuse_models.kinds.registry import KINDS

Reader = Callable[[Sheet, ReadOptions, Note], Found]

_PLATFORMS: list[tuple[Format, Callable[[Sheet], bool], Reader]] = [
    (Format.LABEL_STUDIO, label_studio_json.recognises, label_studio_json.read),
    (Format.LABEL_STUDIO, label_studio_csv.recognises, label_studio_csv.read),
    (Format.MTURK, mturk.recognises, mturk.read),
    (Format.TOLOKA, toloka.recognises, toloka.read),
    (Format.PRODIGY, prodigy.recognises, prodigy.read),
    (Format.ARGILLA, argilla.recognises, argilla.read),
    (Format.APPEN, appen.recognises, appen.read),
    (Format.DOCCANO, doccano.recognises, doccano.read),
]
_OF_RECORDS = (
    label_studio_json.read,
    label_studio_csv.read,
    prodigy.read,
    argilla.read,
    doccano.read,
)
"""They know what the JSON in their cells means."""


def opened(source: Source, options: ReadOptions) -> Sheet:
    return open_sheet(source, options, partial(_fit, options))


def found_in(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    content = content_of(sheet)
    if content is Content.ANNOTATORS:
        raise BadFile(
            f"{sheet.name} is an export of annotators' statistics, which cannot be read back; "
            "they are worked out from the annotations and gold, so export those"
        )
    if sheet.has("chosen_item", "rejected_item", "tie_probability") and not options.is_laid_out:
        raise BadFile(
            f"{sheet.name} is an export of pairs, which cannot be read back; they are worked out "
            "from the annotations and gold, so export those"
        )
    if content not in (None, Content.ANNOTATIONS, Content.HISTORY) and not options.is_laid_out:
        use = "`labelfuse import`" if content is Content.TASKS else "--gold or `labelfuse import`"
        raise BadFile(f"{sheet.name} is an export of {content}, not annotations; give it to {use}")
    if content is None and _platform(sheet, options) not in _OF_RECORDS:
        sheet = sheet if _has_regions(sheet, options) else nested.unpacked(sheet, options)
        if options.asks.has_sides:
            sheet, options = ranks.as_pairs(sheet, options, note)
    read = _reader(sheet, options)
    if (
        read is long.read
        and options.label_field is None
        and "label" in long.lacking(sheet, options)
    ):
        holders = (one for one in nested.ANSWERS if matching(sheet, "label", f"{one}.*"))
        options = replace(options, label_field=next(holders, None))
    found = read(sheet, options, note)
    return replace(found, sheet=found.sheet or sheet)


def _has_regions(sheet: Sheet, options: ReadOptions) -> bool:
    """Spans and boxes would be taken for forms. A lone question must state its kind."""
    if options.kind or options.label_field or not sheet.has("label"):
        return False
    rows = [record for _, record in islice(sheet.records(), nested.SAMPLE_ROWS)]
    for name, kind in KINDS.items():
        shown = (kind.cells.recognises(sheet.folded, [one], is_export=False) for one in rows)
        if kind.cells.marks_regions and any(shown):
            has_questions = sheet.has(options.question_field or "question")
            if has_questions and options.wants_questions:
                return True
            several = ", or --all-questions if there are several questions" * has_questions
            raise BadFile(f"{sheet.name}: its labels are {name}, so give --kind {name}{several}")
    return False


def _platform(sheet: Sheet, options: ReadOptions) -> Reader | None:
    # A table that has our own three columns is ours, whatever else it has.
    is_ours = any(map(sheet.has, ("task", "task_id"))) and not long.lacking(sheet, ReadOptions())
    if is_ours and options.input_format is None:
        return None
    allowed = (one for one in _PLATFORMS if options.input_format in (None, one[0]))
    return next((read for _, recognises, read in allowed if recognises(sheet)), None)


def _fit(options: ReadOptions, sheet: Sheet) -> float:
    if content_of(sheet) or _platform(sheet, options):
        return 1
    return 1 - len(long.lacking(sheet, options, by_number=False)) / len(long.required(options))


def _reader(sheet: Sheet, options: ReadOptions) -> Reader:
    if platform := _platform(sheet, options):
        return platform
    if options.input_format not in (None, Format.LONG, Format.WIDE):
        cause = f"this does not look like a file from {options.input_format}; {shown(sheet)}"
        raise sheet.header_error(cause)
    if options.transpose:
        return survey.read
    if options.input_format is Format.LONG:
        return long.read
    usual = usual_names(options)
    has_annotator = options.annotator_field or any(map(sheet.has, usual["annotator"]))
    is_bare = not (options.task_field or options.label_field or options.no_header)
    has_ids = any(map(sheet.has, usual["task"] + usual["label"]))
    if has_annotator and is_bare and not has_ids and survey.recognises(sheet, options):
        return survey.read
    if options.input_format is Format.WIDE:
        return wide.read
    if has_annotator or options.annotator_field == "":
        return long.read
    if options.label_field:
        return wide.read if len(matching(sheet, "label", options.label_field)) > 1 else long.read
    if options.no_header:
        is_plain = options.task_field is None and not options.asks.has_sides
        return wide.read if is_plain and wide.is_matrix(sheet) else long.read
    return long.read if any(map(sheet.has, usual["label"])) else wide.read
