"""Takes what an export of annotations says of its project: the scale, the classes and the names."""

import math
from dataclasses import replace

from labelfuse.errors import BadFile
from labelfuse.files.formats.exported import Exported
from labelfuse.files.interpreting.answers import Answers
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.values import cells, choices

_SIDES = ("left", "right")
_IDS, _LABELS = ("task", "annotator", *_SIDES), ("label", "second_choice", "suggested")


def need_naming(classes: list[str]) -> bool:
    """Whether a reader that forgives spellings might take any of these for something else.

    >>> [need_naming(one) for one in (["a", "b"], ["a", "A"], ["1.0", "1.5"], ["a", "a|b"])]
    [False, True, True, True]
    """
    answers = Answers(ReadOptions())
    answers.watch_for_joined(classes)
    try:
        for name in classes:
            answers.read(cells.text(name))
    except ValueError:
        return True
    is_decimal = any(cells.without_decimals([name]) != [name] for name in classes)
    return is_decimal or answers.classes.names(lambda _: None) != classes


def with_stated_scale(table: Gathered, options: ReadOptions) -> ReadOptions:
    stated = {_scale(table, cell) for cell in table["confidence_scale"].values if cell.strip()}
    if not stated:
        return options
    if len(scales := stated | {options.confidence_scale} - {None}) > 1:
        ranges = " and ".join(f"{one[0]:g} to {one[1]:g}" for one in sorted(filter(None, scales)))
        cause = "it mixes two" if len(stated) > 1 else "it states another than the one wanted"
        raise BadFile(f"{table.name}: the confidence scales {ranges} differ; {cause}")
    return replace(options, confidence_scale=stated.pop())


def stated_classes(table: Gathered, exported: Exported) -> list[str]:
    names = list(exported.class_columns) if exported.is_untouched else []
    for cell in filter(str.strip, table["classes"].values):
        listed = choices.structure(cell.strip())
        if isinstance(listed, list) and all(isinstance(one, str) for one in listed):
            names += listed
    return list(dict.fromkeys(names))


def respell(table: Gathered, exported: Exported, classes: list[str], note: Note) -> None:
    """The cells come as they stand in the file. Only ids and known classes may stay so."""
    known = set(classes)
    if not table["left"].is_blank:  # a winner is spelled as its item is
        known = {exported.text(one) for role in _SIDES for one in table[role].values}
    for role, column in list(table.columns.items()):
        spelled = list(map(exported.text if role in _IDS + _LABELS else cells.text, column.values))
        if role in _LABELS:
            spelled = [one if one in known else cells.text(one) for one in spelled]
        elif role in _IDS:
            spelled = [one if one.strip() else "" for one in spelled]
            if padded := next((one for one in spelled if one != one.strip()), None):
                note(f"{table.name}: this is an export, so {role} ids like {padded!r} keep spaces")
        table.respell(role, spelled)


def _scale(table: Gathered, cell: str) -> tuple[float, float]:
    try:
        lowest, highest = map(float, choices.structure(cell.strip()))
    except (TypeError, ValueError, OverflowError):
        lowest = highest = math.nan
    if not (lowest < highest and math.isfinite(highest - lowest)):
        rows = table["confidence_scale"].codes == table["confidence_scale"].values.index(cell)
        raise table.error(rows, f"the confidence_scale {cell[:40]!r} is not a range like [1, 5]")
    return lowest, highest
