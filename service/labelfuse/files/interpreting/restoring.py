"""Takes what a file of labelfuse's own says of its project: the kind, the scales and the names."""

import math
from dataclasses import replace
from itertools import islice
from typing import Any

from labelfuse.errors import BadFile
from labelfuse.files.formats.entries import SIDES
from labelfuse.files.formats.exported import Exported, content_of
from labelfuse.files.interpreting.answers import Answers
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import DEFAULT_KIND, Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse_models.cells import choices, spelling
from labelfuse_models.kinds.registry import KINDS

_SAMPLE_ROWS = 200
_IDS, _LABELS = ("task", "annotator", *SIDES), ("label", "second_choice", "suggested")


def as_stated(sheet: Sheet, options: ReadOptions) -> ReadOptions:
    """Fill in an export's kind and scale, where the options leave them open."""
    if content_of(sheet) is None or options.kind == DEFAULT_KIND or options.label_field:
        return options
    first = _first_record(sheet)
    if (stated := spelling.text(first.get("kind"))) not in KINDS or stated == DEFAULT_KIND:
        return options
    if (asked := options.asks.name) not in (DEFAULT_KIND, stated):
        raise BadFile(f"{sheet.name} is an export of the kind '{stated}', and not '{asked}'")
    scale = options.scale
    if KINDS[stated].has_scale and (cell := spelling.text(first.get("scale"))):
        with sheet.at(sheet.header_place):
            low, high = scale = _range("scale", cell)
        if options.scale not in (None, scale):
            cause = f"it states the scale {low:g} to {high:g}, which is not the one wanted"
            raise BadFile(f"{sheet.name}: {cause}")
    # An export spells out an empty list, so an empty cell is a retraction.
    return replace(options, kind=stated, scale=scale, skip_empty=KINDS[stated].label_type is list)


def kind_shown_by(sheet: Sheet) -> str | None:
    """Tell the kind of a table of labels or gold from its shape, if that shows it."""
    rows = [record for _, record in islice(sheet.records(), _SAMPLE_ROWS)]
    is_export = content_of(sheet) is not None
    for name, kind in KINDS.items():
        if kind.cells.recognises(sheet.folded, rows, is_export=is_export):
            return name
    return None


def classes_named_by(sheet: Sheet, exported: Exported) -> list[str]:
    """Give all of a project's classes, where its export of labels or gold names them."""
    first = _first_record(sheet)
    listed = first.get("probabilities", first.get("classes"))
    listed = choices.structure(listed) if isinstance(listed, str) else listed
    named = listed if isinstance(listed, dict | list) else exported.class_columns
    return list(map(spelling.verbatim, named))


def need_naming(classes: list[str]) -> bool:
    """Whether a reader that forgives spellings might take any of these for something else.

    >>> [need_naming(one) for one in (["a", "b"], ["a", "A"], ["1.0", "1.5"], ["a", "a|b"])]
    [False, True, True, True]
    """
    answers = Answers(ReadOptions())
    answers.expect(classes, lambda _: None)
    try:
        for name in classes:
            answers.read(spelling.text(name))
    except ValueError:
        return True
    is_decimal = any(spelling.without_decimals([name]) != [name] for name in classes)
    return is_decimal or answers.classes.names(lambda _: None) != classes


def with_stated_scale(table: Gathered, options: ReadOptions) -> ReadOptions:
    def read(cell: str) -> tuple[float, float] | None:
        return _range("confidence_scale", cell) if cell.strip() else None

    stated = {*table.meanings("confidence_scale", table.everything, read, None)} - {None}
    if len(scales := stated | {options.confidence_scale} - {None}) > 1:
        ranges = " and ".join(f"{one[0]:g} to {one[1]:g}" for one in sorted(filter(None, scales)))
        cause = "it mixes two" if len(stated) > 1 else "it states another than the one wanted"
        raise BadFile(f"{table.name}: the confidence scales {ranges} differ; {cause}")
    return replace(options, confidence_scale=stated.pop()) if stated else options


def restore_names(table: Gathered, exported: Exported, answers: Answers, note: Note) -> None:
    """Tidy an export's cells, apart from its ids and the classes that it names."""
    classes = list(exported.class_columns) if exported.is_untouched else []
    for listed in map(choices.structure, map(str.strip, table["classes"].values)):
        if isinstance(listed, list) and all(isinstance(one, str) for one in listed):
            classes += listed
    try:
        answers.name_classes(classes)
    except ValueError as error:
        raise BadFile(f"{table.name}: among its classes, {error}") from None
    # A winner is spelled as its item is.
    known = {*classes, *(exported.text(one) for side in SIDES for one in table[side].values)}
    for role, column in list(table.columns.items()):
        if role == "text" and answers.kind.reads_texts:
            continue
        spelled = list(
            map(exported.text if role in _IDS + _LABELS else spelling.text, column.values)
        )
        if role in _LABELS:
            spelled = [one if one in known else spelling.text(one) for one in spelled]
        elif role in _IDS:
            spelled = [one if one.strip() else "" for one in spelled]
            if padded := next((one for one in spelled if one != one.strip()), None):
                note(f"this is an export, so {role} ids like {padded!r} keep spaces")
        table.respell(role, spelled)


def _first_record(sheet: Sheet) -> dict[str, Any]:
    return next(sheet.records(), (0, {}))[1]


def _range(name: str, cell: str) -> tuple[float, float]:
    try:
        low, high = map(float, choices.structure(cell.strip()))
    except (TypeError, ValueError, OverflowError):
        low = high = math.nan
    if not 0 < high - low < math.inf:
        raise ValueError(f"the {name} {cell[:40]!r} is not a range like [1, 5]")
    return low, high
