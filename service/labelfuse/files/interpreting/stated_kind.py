"""The kind of question that a file of labelfuse's own says it is about."""

import math
from collections.abc import Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from labelfuse.errors import BadFile
from labelfuse.files.formats.exported import content_of
from labelfuse.files.options import Kind, ReadOptions
from labelfuse.files.sheets.sheet import Sheet
from labelfuse.files.values import cells, choices

_SAMPLE_ROWS = 200


def as_stated(sheet: Sheet, options: ReadOptions) -> ReadOptions:
    """Fill in an export's kind and scale, where the options leave them open."""
    if content_of(sheet) is None or options.kind is Kind.CLASS or options.label_field:
        return options
    first = next(sheet.records(), (0, {}))[1]
    stated = cells.text(first.get("kind"))
    if stated not in list(Kind) or stated == Kind.CLASS:
        return options
    if options.asks not in (Kind.CLASS, stated):
        raise BadFile(f"{sheet.name} is an export of the kind '{stated}', and not '{options.asks}'")
    scale = _scale(sheet, first) if stated == Kind.RATING else None
    if scale and options.scale not in (None, scale):
        cause = f"it states the scale {scale[0]:g} to {scale[1]:g}, which is not the one wanted"
        raise BadFile(f"{sheet.name}: {cause}")
    # An export spells out an empty list of tags, so an empty cell is a retraction.
    return replace(options, kind=Kind(stated), scale=scale or options.scale, skip_empty=True)


def shown_by(sheet: Sheet) -> Kind | None:
    """Of a table of labels or gold, by its shape. None if it may be of classes."""
    is_ranked = sheet.has("item", "score") or sheet.has("chosen", "rejected")
    if (is_ranked and not sheet.has("label")) or (sheet.has("left", "right") and content_of(sheet)):
        return Kind.COMPARISON
    if sheet.has("low", "high"):
        return Kind.RATING
    if sheet.has("labels") and not sheet.has("label"):
        return Kind.TAGS
    records = [record for _, record in islice(sheet.records(), _SAMPLE_ROWS)]
    labels = [one["label"] for one in records if one.get("label", "") != ""]
    if labels and all(isinstance(choices.structure(cells.text(one)), list) for one in labels):
        # A class may look like a list too, but then it has a probability under that name.
        first, chances = cells.text(labels[0]), records[0].get("probabilities")
        is_class = sheet.has(f"p_{first}") or (isinstance(chances, dict) and first in chances)
        return None if is_class or not first.startswith(('["', "[]")) else Kind.TAGS
    outcomes = {tuple(it) for one in records if isinstance(it := one.get("probabilities"), dict)}
    return Kind.COMPARISON if len(outcomes) > 1 else None


def _scale(sheet: Sheet, record: Mapping[str, Any]) -> tuple[float, float] | None:
    if not (cell := cells.text(record.get("scale"))):
        return None
    try:
        low, high = map(float, choices.structure(cell))
    except (TypeError, ValueError, OverflowError):
        low = high = math.nan
    if not 0 < high - low < math.inf:
        raise BadFile(f"{sheet.name}: the scale {cell[:40]!r} is not a range like [1, 5]")
    return low, high
