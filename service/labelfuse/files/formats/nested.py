"""Unpacks the JSON inside a table's cells into columns with dotted names, and into rows."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any

from labelfuse.files.formats.fields import USUAL_NAMES
from labelfuse.files.options import ReadOptions
from labelfuse.files.sheets.rearranged import Rearranged
from labelfuse.files.sheets.sheet import Row, Sheet
from labelfuse_models.cells import choices, spelling
from labelfuse_models.cells.spelling import fold

ANSWERS = ("label", "labels", "annotation", "annotations", "answer", "answers", "responses")
"""The columns that are unpacked without being named."""

SAMPLE_ROWS, _MOST_COLUMNS = 200, 2_000
_NAMING_KEYS = ("task", "question", "name", "from_name")
_ANNOTATORS = frozenset(USUAL_NAMES["annotator"])
_SEVERAL = frozenset(f"{name}s" for name in _ANNOTATORS)
_OF_THE_TASK = frozenset({"id", *USUAL_NAMES["task"], *USUAL_NAMES["text"]})

_Unpacked = tuple[int, Sequence[Any], dict[str, Any]]
"""A row's place, its cells, and what their JSON holds by path."""


def unpacked(sheet: Sheet, options: ReadOptions) -> Sheet:
    """Give the sheet itself, unless a column that is to be read holds objects."""
    if options.asks.label_type is list and not options.asks.cells.reads_choices:
        return sheet  # the objects are the labels
    sample = [row for _, row in islice(sheet.rows(), SAMPLE_ROWS)]
    try:
        if (exploded := _exploded(sheet, sample)) is not None:
            return exploded
        given = (options.field(role) or "" for role in (*USUAL_NAMES, "question", "left", "right"))
        named = [f"{fold(part)}." for one in given for part in one.split(",")]
        nested = [
            at
            for at, name in enumerate(sheet.folded)
            if name in ANSWERS
            or name.startswith(("answer.", "output:"))
            or any(one.startswith(f"{name}.") for one in named)
            if any(_parts(_value(row[at])) for row in sample)
        ]
        if not nested:
            return sheet
        kept = [at for at in range(len(sheet.header)) if at not in nested]
        rows = (
            (place, row, _flat([(sheet.header[at], _value(row[at])) for at in nested]))
            for place, row in sheet.rows()
        )
        return _widened(sheet, kept, _with_keys_as_answers(list(rows), named))
    except RecursionError:
        raise sheet.header_error("a cell's JSON is nested too deeply") from None


def _with_keys_as_answers(rows: list[_Unpacked], named: Sequence[str]) -> list[_Unpacked]:
    """An object whose values never differ from `true` has its answer in its keys.

    That is how Potato keeps a choice. A path that the user has `named` is left as it is.
    """
    holds_answer: dict[str, bool] = {}
    for path, value in (leaf for _, _, leaves in rows for leaf in leaves.items()):
        parent, _, key = path.rpartition(".")
        is_mark = (
            spelling.text(value).lower() in ("true", key.lower()) and f"{fold(path)}." not in named
        )
        holds_answer[parent] = holds_answer.get(parent, bool(parent)) and is_mark
    for _, _, leaves in rows:
        for path in list(leaves):
            parent, _, key = path.rpartition(".")
            if holds_answer[parent]:
                del leaves[path]
                leaves.setdefault(parent, []).append(key)
    return rows


def _exploded(sheet: Sheet, sample: Sequence[Sequence[Any]]) -> Sheet | None:
    """Make a row for each answer, where a row of the sheet lists all of its task's."""
    found = [one for row in sample for one in _answers_in(sheet, row)]
    # A column `raters` that never lists two may only count them.
    sure = (at for at, answers in found if len(answers) > 1 or sheet.folded[at] not in _SEVERAL)
    if (source := next(sure, None)) is None:
        return None
    rows = []
    for place, row in sheet.rows():
        answers = dict(_answers_in(sheet, row)).get(source)
        if answers is None and spelling.text(row[source]) not in ("", "[]"):
            cause = f"{sheet.header[source]!r} does not pair each answer with an annotator"
            raise sheet.error(place, cause)
        rows += [(place, row, _flat(list(answer.items()))) for answer in answers or [{}]]
    # A task's own `label` is what its answers came to, and an answer's own `id` is not the task's.
    outer = _OF_THE_TASK.intersection(sheet.folded)
    rows = [
        (at, row, {k: v for k, v in one.items() if fold(k) not in outer}) for at, row, one in rows
    ]
    inner = {fold(key) for _, _, one in rows for key in one}
    kept = [at for at, name in enumerate(sheet.folded) if name not in inner and at != source]
    return _widened(sheet, kept, rows)


def _answers_in(sheet: Sheet, row: Sequence[Any]) -> Iterator[tuple[int, list[dict[str, Any]]]]:
    """Yield each column that lists a row's answers, as objects or beside their annotators."""
    values = {at: one for at, cell in enumerate(row) if type(one := _value(cell)) is list and one}
    if any(name in _ANNOTATORS and at not in values for at, name in enumerate(sheet.folded)):
        return
    if joined := [at for at, name in enumerate(sheet.folded) if name in _SEVERAL and row[at]]:
        texts = {at: cell for at, cell in enumerate(row) if isinstance(cell, str)}
        wanted = (at for at in texts if at == joined[0] or sheet.folded[at] in ANSWERS)
        values = {at: re.split("[,;|]", texts[at]) for at in wanted} | values
    for at, listed in values.items():
        if all(isinstance(one, dict) for one in listed):
            if not _ANNOTATORS.isdisjoint(map(fold, listed[0])):
                yield at, listed
        elif sheet.folded[at].removesuffix("s") in _ANNOTATORS:
            alike = {sheet.header[n]: one for n, one in values.items() if len(one) == len(listed)}
            alike["annotator"] = alike.pop(sheet.header[at])
            said = [heading for heading in alike if fold(heading) in ANSWERS]
            if len(said) == 1 and fold(said[0]) not in USUAL_NAMES["label"]:
                alike["label"] = alike[said[0]]
            if len(alike) > 1:
                yield at, [{k: one[n] for k, one in alike.items()} for n in range(len(listed))]


def _widened(sheet: Sheet, kept: Sequence[int], rows: Sequence[_Unpacked]) -> Sheet:
    added = list(dict.fromkeys(path for _, _, leaves in rows for path in leaves))
    if len(added) > _MOST_COLUMNS:
        raise sheet.header_error(f"its JSON has over {_MOST_COLUMNS:,} different keys")

    def widened() -> Iterator[Row]:
        for place, row, leaves in rows:
            yield place, [*(row[at] for at in kept), *map(leaves.get, added)]

    return Rearranged(sheet, [*(sheet.header[at] for at in kept), *added], widened)


def _value(cell: Any) -> Any:
    found = choices.structure(cell.strip()) if isinstance(cell, str) else None
    return cell if found is None else found


def _parts(value: Any) -> list[tuple[str, Any]]:
    """List by name what an object or a list of them holds. Labels have no parts."""
    parts = []
    for one in value if isinstance(value, list) else [value]:
        if isinstance(one, dict):
            name = next((one[key] for key in _NAMING_KEYS if isinstance(one.get(key), str)), None)
            if name and "value" in one:
                parts.append((name, one["value"]))
            elif not any(map(one.__contains__, choices.CONTROL_KEYS)) or _is_form(one):
                parts += one.items()
    return parts


def _is_form(value: dict[str, Any]) -> bool:
    """A form's field may go by the name of a control, as `rating` does, but not alone."""
    return len(value) > 1 or any(isinstance(one, dict) for one in value.values())


def _flat(named: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Flatten JSON values into their leaves, by dotted path.

    >>> _flat([("a", [{"task": "T0", "value": [{"choice": "x"}, {"choice": "y"}]}, {"b": 1}])])
    {'a.T0.choice': ['x', 'y'], 'a.b': 1}
    """
    leaves: dict[str, list[Any]] = {}

    def visit(path: str, value: Any) -> None:
        for key, part in (parts := _parts(value)):
            visit(f"{path}.{key}", part)
        if not parts and value not in (None, "", {}, [], [{}]):
            leaves.setdefault(path, []).append(value)

    for path, value in named:
        visit(path, value)
    return {path: found if len(found) > 1 else found[0] for path, found in leaves.items()}
