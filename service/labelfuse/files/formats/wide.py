"""A table with a row for each task and a column for each annotator, as cleanlab takes it."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, islice

from labelfuse.errors import listing
from labelfuse.files import cells, choices
from labelfuse.files.formats import long
from labelfuse.files.formats.entries import NOT_ANNOTATED, Entry, Found, Placed
from labelfuse.files.formats.fields import REMARKS, USUAL_NAMES, columns_named, locate, unasked
from labelfuse.files.options import Format, Note, ReadOptions
from labelfuse.files.sheets.sheet import Sheet

NO_VOTE = frozenset({"", "NaN", "nan", "<NA>", "#N/A"})
SAMPLE_ROWS = 2_000
LEAST_SHARED = 0.25

_MAYBE_NO_VOTE = {"NA", "N/A", "-", "null"}
_NOT_ANNOTATORS = {name for names in USUAL_NAMES.values() for name in names}
_NOT_ANNOTATORS |= {*long.INDEX_NAMES[1:], *REMARKS, "fold", "split", "agreement", "total"}
_NOT_ANNOTATORS |= {"majority", "majority_vote", "consensus", "consensus_label", "final_label"}


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    """Unless told that it is wide, it refuses a table that could be something else."""
    rows = [list(map(cells.text, row)) for _, row in islice(sheet.rows(), SAMPLE_ROWS)]
    sample = {at: [row[at] for row in rows if any(row)] for at in range(len(sheet.header))}
    # A column with neither heading nor cells is a margin.
    sample = {at: column for at, column in sample.items() if sheet.header[at] or any(column)}
    extras = {role: locate(sheet, options, role, USUAL_NAMES[role]) for role in ("text", "gold")}
    task = _task_column(sheet, options, sample)
    taken = {task, *extras["text"], *extras["gold"]}
    annotators = locate(sheet, options, "label", ()) or [
        at for at in sample if sheet.folded[at] not in _NOT_ANNOTATORS
    ]
    annotators = [at for at in annotators if at not in taken]
    is_told = options.input_format is Format.WIDE or options.label_field
    if not is_told and (doubt := _doubt(sheet, task, {at: sample[at] for at in annotators})):
        advice = "give --format wide, or name those columns with --label-field"
        also = f". If it has a column for each annotator, {advice}, since {doubt}"
        raise long.not_found(sheet, options, also)
    names = [sheet.header[at] for at in annotators]
    if repeated := [name for name, count in Counter(names).items() if count > 1 and name]:
        raise sheet.error(sheet.header_place, f"two columns are named {listing(repeated)}")
    for mark in sorted(_MAYBE_NO_VOTE - {*(options.missing or ())}):
        if any(mark in sample.get(at, ()) for at in annotators):
            note(
                f"{sheet.name}: {mark!r} counts as a class; if it means none, give it to --missing"
            )

    def entries() -> Iterator[Placed]:
        for number, (place, row) in enumerate(sheet.rows()):
            name = str(number) if task is None else cells.text(row[task])
            text, gold = (cells.text(row[found[0]]) if found else "" for found in extras.values())
            about = Entry(name, text=text, gold="" if gold in NO_VOTE else gold)
            given = zip(names, (cells.text(row[at]) for at in annotators), strict=True)
            votes = [(who, label) for who, label in given if label not in NO_VOTE]
            for who, label in votes:
                yield place, about._replace(annotator=who, label=label)
            if not votes and any(map(cells.text, row)):
                yield place, about._replace(dropped=NOT_ANNOTATED)

    fields = {"task": "the row's number" if task is None else repr(sheet.header[task] or "index")}
    fields["annotators"] = listing(names)
    fields |= {role: repr(sheet.header[found[0]]) for role, found in extras.items() if found}
    return Found("a wide table", fields, entries, guessed=unasked(options), is_export=False)


def _task_column(sheet: Sheet, options: ReadOptions, sample: Mapping[int, list[str]]) -> int | None:
    if options.task_field is not None:
        return next(iter(locate(sheet, options, "task", ())), None)
    if named := columns_named(sheet, "task", [*USUAL_NAMES["task"], *long.INDEX_NAMES[1:]]):
        return named[0]
    if unnamed := [at for at in sample if not sheet.header[at]]:
        return unnamed[0]
    # Under any other heading, a column holds ids if none repeats and few are labels.
    users = Counter(key for column in sample.values() for key in set(_keys(column)))
    for at, ids in sample.items():
        is_distinct = all(ids) and len(set(ids)) == len(ids)
        is_apart = sum(users[cells.class_key(one)] < 2 for one in ids) * 2 > len(ids)
        if is_distinct and is_apart and sheet.folded[at] not in _NOT_ANNOTATORS:
            return at
    return None


def _keys(column: Sequence[str]) -> list[str]:
    keys = []
    for cell, count in Counter(column).items():
        if cell not in NO_VOTE:
            try:
                labels = choices.in_cell(cell, choices.separator_in([cell]))
            except ValueError:
                labels = [cell]
            keys += list(map(cells.class_key, labels)) * count
    return keys


def _doubt(sheet: Sheet, task: int | None, columns: Mapping[int, list[str]]) -> str | None:
    """Why these may not be annotators' columns, which draw on the same few labels."""
    keys = {at: found for at, column in columns.items() if (found := _keys(column))}
    if len(keys) < 2:
        return "fewer than two columns could be an annotator's"
    users = Counter(key for found in keys.values() for key in set(found))
    shared = {at: sum(users[key] > 1 for key in found) / len(found) for at, found in keys.items()}
    odd = [at for at, share in shared.items() if share < LEAST_SHARED and len(keys[at]) > 2]
    if odd or not any(shared.values()):
        return f"{listing([sheet.header[at][:40] for at in odd or keys])} shares few of its values"
    headings = [sheet.folded[at] for at in columns]
    is_numbered = any(headings == [str(n + one) for n in range(len(headings))] for one in (0, 1))
    is_indexed = task is not None and sheet.folded[task] in (*USUAL_NAMES["task"], "")
    if not (is_numbered or is_indexed) and any(heading in users for heading in headings):
        return "the first row looks like the others"
    # In a long table two columns, the task and the annotator, tell every row apart.
    full = [column for column in list(columns.values())[:4] if len(column) > 5 and all(column)]
    for one, other in combinations(full, 2):
        if len(set(zip(one, other, strict=True))) == len(one) > max(len(set(one)), len(set(other))):
            return "two of the columns look like a task's and an annotator's ids"
    return None
