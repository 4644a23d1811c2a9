"""Rows that each rank several items, which are read as a comparison of every two of them."""

import re
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import combinations, islice
from typing import Any

from labelfuse.errors import listing
from labelfuse.files.formats import fields, ticks
from labelfuse.files.options import Note, ReadOptions
from labelfuse.files.sheets.rearranged import Rearranged
from labelfuse.files.sheets.sheet import SAMPLE_ROWS, Row, Sheet
from labelfuse_models.cells import choices, spelling

MAX_RANKED = 100

_ADDED = ["left of each pair", "right of each pair", "winner of each pair"]
_RANK = re.compile(r"(?<![a-z])rank|rank(ing|s)?(?![a-z])")

Ranked = list[tuple[str, float]]
Reader = Callable[[Sequence[Any]], Ranked]
"""Gives a row's items with their ranks, of which the lowest is best."""


def as_pairs(sheet: Sheet, options: ReadOptions, note: Note) -> tuple[Sheet, ReadOptions]:
    """Give a sheet with a row for each pair and the options that read it, if rows are rankings."""
    if not (columns := _ranking_columns(sheet, options)):
        return sheet, options
    items = _item_columns(sheet, options, columns)
    read = _by_rank(sheet, columns, items) or _by_order(columns)
    headings = listing([sheet.header[at] for at in columns], most=5)
    note(f"{sheet.name}: read {headings} as a ranking, which compares every two of its items")
    kept = [at for at in range(len(sheet.header)) if at not in (*columns, *items)]

    def rows() -> Iterator[Row]:
        for place, row in sheet.rows():
            with sheet.at(place):
                pairs = list(_pairs(read(row), None if items else row))
            yield from ((place, [*(row[at] for at in kept), *one]) for one in pairs or [("",) * 3])

    left, right, label = _ADDED
    pairwise = replace(options, left_field=left, right_field=right, label_field=label, winners=None)
    return Rearranged(sheet, [*(sheet.header[at] for at in kept), *_ADDED], rows), pairwise


def _ranking_columns(sheet: Sheet, options: ReadOptions) -> list[int]:
    """Find the columns of ranks, or the one that lists the items. A table of pairs has none."""
    ranks = [at for at, name in enumerate(sheet.folded) if _RANK.search(name)]
    usual = fields.columns_named(sheet, "label", fields.usual_names(options)["label"])
    named = fields.matching(sheet, "label", options.label_field) if options.label_field else usual
    if len(ranks) > 1 and {*named} <= {*ranks}:
        return named if len(named) > 1 else ranks
    if options.no_header or _side_columns(sheet, options):
        return []
    columns = named or ranks
    is_listed = len(columns) == 1 and any(len(_order(it)) > 1 for it in _sample(sheet, columns))
    return columns if is_listed or len(columns) > 1 else []


def _side_columns(sheet: Sheet, options: ReadOptions) -> list[int]:
    with suppress(ValueError):
        return list(map(sheet.header.index, fields.side_names(options, sheet.header).values()))
    named = (fields.matching(sheet, "item", options.field(it) or "") for it in ("left", "right"))
    return [one[0] for one in named if len(one) == 1] if options.right_field else []


def _item_columns(sheet: Sheet, options: ReadOptions, ranks: Sequence[int]) -> list[int]:
    """Find the series that is numbered or lettered as the ranks are: `sys2` goes with `rank2`."""
    named = fields.matching(sheet, "items", options.left_field) if options.left_field else []
    if len(named) == len(ranks) > 1 or len(ranks) == 1:
        return named
    first, *others = ticks.differences([sheet.folded[at] for at in ranks])
    series = []
    for at, name in enumerate(sheet.folded):
        before, found, after = name.rpartition(first) if first else ("", "", "")
        siblings = [before + one + after for one in others]
        if found and at not in ranks and sheet.has(*siblings) and (not named or at in named):
            series.append([at, *map(sheet.folded.index, siblings)])
    if len(series) > 1:
        starts = listing([sheet.header[one[0]] for one in series])
        raise sheet.header_error(
            f"the ranked items could be in the columns that start with any of {starts}; name one "
            f"of those, as in --left-field {sheet.header[series[0][0]]}"
        )
    return series[0] if series else []


def _by_rank(sheet: Sheet, columns: Sequence[int], items: Sequence[int]) -> Reader | None:
    """Read cells that are ranks. Without columns of items, each heading names its item."""
    names = ticks.own_parts([sheet.header[at] for at in columns], ".:_ [")
    if not items:
        places = {str(number) for number in range(len(columns) + 1)}
        if not places.issuperset(map(spelling.class_key, _sample(sheet, columns))):
            return None
        if all(_RANK.search(sheet.folded[at]) and sheet.folded[at][-1].isdigit() for at in columns):
            raise sheet.header_error(
                "these numbers could be ranks or items; name the columns of the items with "
                "--left-field, or head each column of ranks with its item's name"
            )

    def read(row: Sequence[Any]) -> Ranked:
        named = [spelling.text(row[at]) for at in items] or [it.rstrip("]") for it in names]
        given = zip(named, (spelling.text(row[at]) for at in columns), strict=True)
        return [(it, _rank(cell)) for it, cell in given if not _is_unranked(cell)]

    return read


def _by_order(columns: Sequence[int]) -> Reader:
    """Read cells that are items, best first, in one cell or across several."""

    def read(row: Sequence[Any]) -> Ranked:
        cells = [spelling.text(row[at]) for at in columns]
        levels = _order(cells[0]) if len(cells) == 1 else [[cell] for cell in cells]
        return [(item, rank) for rank, level in enumerate(levels) for item in level if item]

    return read


def _order(cell: str) -> list[list[str]]:
    """Split a cell into its items, best first, with those that tie together.

    >>> _order("oak > elm = fir"), _order('["oak", ["elm", "fir"]]') == _order("oak > elm = fir")
    ([['oak'], ['elm', 'fir']], True)
    """
    if not isinstance(levels := choices.structure(cell), list):
        separator = ">" if ">" in cell or "=" in cell else choices.separator_in([cell]) or ">"
        levels = [level.split("=") for level in cell.split(separator)]
    return [list(map(spelling.text, one if isinstance(one, list) else [one])) for one in levels]


def _pairs(ranked: Ranked, row: Sequence[Any] | None) -> Iterator[tuple[str, ...]]:
    """Yield each pair with its winner. Given the `row`, the sides are unknown and are shuffled."""
    if len(ranked) > MAX_RANKED:
        raise ValueError(f"the row ranks {len(ranked)} items, and the limit is {MAX_RANKED}")
    seed = zlib.crc32(spelling.text(row).encode(errors="replace"))
    for (one, its), (other, theirs) in combinations(ranked, 2):
        # A winner that always stood on the left would look like that side's pull.
        is_swapped = (
            row is not None and zlib.crc32(f"{one} {other}".encode(errors="replace"), seed) & 1
        )
        winner = "tie" if its == theirs else one if its < theirs else other
        yield (other, one, winner) if is_swapped else (one, other, winner)


def _rank(cell: str) -> float:
    try:
        return spelling.number(cell)[0]
    except ValueError as error:
        raise ValueError(f"the rank {error}") from None


def _is_unranked(cell: str) -> bool:
    return spelling.is_unstated(cell) or cell.startswith("-")


def _sample(sheet: Sheet, columns: Sequence[int]) -> set[str]:
    rows = islice(sheet.rows(), SAMPLE_ROWS)
    return {
        it for _, row in rows for at in columns if not _is_unranked(it := spelling.text(row[at]))
    }
