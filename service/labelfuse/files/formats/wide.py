"""A table with a row for each task and a column for each annotator, as cleanlab takes it."""

from collections import Counter, deque
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

import numpy as np

from labelfuse.errors import listing
from labelfuse.files.formats import fields, long, wide_doubts, wide_headings
from labelfuse.files.formats.entries import NOT_ANNOTATED, Entry, Found, Placed
from labelfuse.files.formats.fields import REMARKS, USUAL_NAMES, columns_named, locate
from labelfuse.files.formats.nested import ANSWERS
from labelfuse.files.formats.ticks import own_parts
from labelfuse.files.formats.wide_doubts import Sample
from labelfuse.files.options import Format, Note, ReadOptions
from labelfuse.files.sheets.sheet import SAMPLE_ROWS, Sheet
from labelfuse.files.values import cells
from labelfuse_models.cells import spelling
from labelfuse_models.cells.spelling import fold

NO_VOTE = frozenset({"", "NaN", "nan", "<NA>", "#N/A"})
SUMS = "a row of totals"

NOT_ANNOTATORS = {name for names in USUAL_NAMES.values() for name in names}
NOT_ANNOTATORS |= {*long.INDEX_NAMES[1:], *REMARKS, "fold", "split", "question"}
_LEAST_FOR_A_FORMULA, _LEAST_DISPUTED, _MOST_SUMMARIES = 8, 30, 4


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    """Read a wide table. One that could be something else is refused, unless the user insists."""
    sample = sample_of(sheet)
    task = _task_columns(sheet, options, sample)
    usual = {"text": USUAL_NAMES["text"], "gold": USUAL_NAMES["gold"], "question": ["question"]}
    extras = {role: locate(sheet, options, role, names) for role, names in usual.items()}
    extras = {role: found for role, found in extras.items() if found and found[0] not in task[1:]}
    extras |= fields.sides(sheet, options)
    taken = {*task, *(at for found in extras.values() for at in found)}
    offered = locate(sheet, options, "label", ()) or [
        at for at in sample if sheet.folded[at] not in NOT_ANNOTATORS
    ]
    offered = [at for at in offered if at not in taken]
    headings = Counter(sheet.header[at] for at in offered)
    if repeated := [name for name, count in headings.items() if count > 1 and name]:
        cause = f"two columns are named {listing(repeated)}"
        raise sheet.header_error(f"{cause}; if that is no header, give --no-header")
    columns: Sample = {sheet.header[at]: sample.get(at, []) for at in offered}
    if "*" in (options.label_field or "*") and not options.no_header:
        columns = _of_one_question(sheet, options, _without_derived(sheet, columns, note))
    if not (options.input_format is Format.WIDE or options.label_field):
        _check(sheet, options, task, sample, columns)
    if options.asks.labels_are_classes and (odd := wide_doubts.strangers(columns)):
        note(
            f"{sheet.name}: {listing(odd)} agrees with the other columns only by chance; if it is "
            "no annotator, name those that are with --label-field"
        )
    annotators = [at for at in offered if sheet.header[at] in columns]
    names = [sheet.header[at] for at in annotators]
    if {fold(name).partition(".")[0] for name in names if "." in name} & {*ANSWERS}:
        names = own_parts(names, ".")  # they were the keys of an object in one cell

    def entries() -> Iterator[Placed]:
        seen: set[str] = set()
        for number, (place, row) in enumerate(sheet.rows()):
            name = cells.joined([spelling.text(row[at]) for at in task]) if task else str(number)
            about = Entry(
                name, **{role: spelling.text(row[at]) for role, (at, *_) in extras.items()}
            )
            about = about._replace(gold="") if about.gold in NO_VOTE else about
            given = zip(names, (spelling.text(row[at]) for at in annotators), strict=True)
            votes = [(who, label) for who, label in given if label not in NO_VOTE]
            is_summary = _is_summary(sheet, place, name, [label for _, label in votes], seen)
            for who, label in votes:
                seen.add(label)
                yield place, about._replace(annotator=who, label=label, dropped=SUMS * is_summary)
            if not votes and any(map(spelling.text, row)):
                yield place, about._replace(dropped=NOT_ANNOTATED)

    shown = {"task": listing([sheet.header[at] or "index" for at in task]) or "the row's number"}
    shown["annotators"] = listing(names)
    shown |= {role: repr(sheet.header[found[0]]) for role, found in extras.items()}
    return Found("a wide table", shown, entries, guessed=fields.unasked(options), is_export=False)


def is_matrix(sheet: Sheet) -> bool:
    """Whether a sheet with no header holds nothing but labels, as MACE's input does."""
    sample = {sheet.header[at]: column for at, column in sample_of(sheet).items()}
    slots = list(zip(*list(sample.values())[:2], strict=True))
    distinct = {slot for slot in slots if all(slot)}
    return (
        len(sample) > 2 and len(distinct) < 0.75 * len(slots) and not wide_doubts.unshared(sample)
    )


def _is_summary(sheet: Sheet, place: int, name: str, labels: list[str], seen: set[str]) -> bool:
    """A task may be called `total` too, but is not likely to come last and bring new numbers."""
    if not wide_headings.SUMMARY.fullmatch(fold(name).rstrip(":")) or seen.issuperset(labels):
        return False
    last = deque((at for at, row in sheet.rows() if any(row)), maxlen=_MOST_SUMMARIES)
    return bool(seen) and place in last and wide_doubts.numbers([labels]) is not None


def sample_of(sheet: Sheet) -> dict[int, list[str]]:
    rows = [list(map(spelling.text, row)) for _, row in islice(sheet.rows(), SAMPLE_ROWS)]
    rows = [["" if cell in NO_VOTE else cell for cell in row] for row in rows if any(row)]
    sample = {at: [row[at] for row in rows] for at in range(len(sheet.header))}
    # A column with neither heading nor cells is a margin.
    return {at: column for at, column in sample.items() if sheet.header[at] or any(column)}


def _task_columns(sheet: Sheet, options: ReadOptions, sample: Mapping[int, list[str]]) -> list[int]:
    if options.task_field is not None:
        return locate(sheet, options, "task", ())
    if named := columns_named(sheet, "task", [*USUAL_NAMES["task"], *long.INDEX_NAMES[1:]]):
        return named
    if unnamed := [at for at in sample if not sheet.header[at]]:
        return unnamed[:1]
    free = (at for at in sample if sheet.folded[at] not in NOT_ANNOTATORS)
    return next(([at] for at in free if holds_ids(at, sample, options)), [])


def holds_ids(at: int, sample: Mapping[int, list[str]], options: ReadOptions) -> bool:
    """Under an unknown heading, a column holds ids if none repeats and few are labels."""
    if not (all(ids := sample[at]) and len(set(ids)) == len(ids)):
        return False
    if options.asks.has_scale and (rated := wide_doubts.numbers([ids])) is not None:
        return at == min(sample) and len(ids) > 3 and bool((np.diff(rated) > 0).all())
    users = Counter(key for column in sample.values() for key in set(wide_doubts.keys(column)))
    return sum(users[spelling.class_key(one)] < 2 for one in ids) * 2 > len(ids)


def _check(
    sheet: Sheet,
    options: ReadOptions,
    task: Sequence[int],
    sample: Mapping[int, list[str]],
    columns: Sample,
) -> None:
    ids, key = (sample[task[0]], sheet.header[task[0]]) if task else ([], "")
    are_ratings = options.asks.has_scale
    doubt = next(wide_doubts.doubts(columns, are_ratings=are_ratings), None)
    headings = list(map(spelling.class_key, columns))
    is_numbered = any(headings == [str(n + one) for n in range(len(headings))] for one in (0, 1))
    is_indexed = bool(task) and sheet.folded[task[0]] in (*USUAL_NAMES["task"], "") and all(ids)
    labels = {key for column in columns.values() for key in wide_doubts.keys(column)}
    if not (is_numbered or is_indexed) and not labels.isdisjoint(headings):
        doubt = "the first row looks like the others"
    elif other := wide_doubts.other_reading(columns, ids, are_ratings=are_ratings, key=key):
        cause = f"{other}. If every column is another annotator, give --format wide"
        raise sheet.header_error(cause)
    if doubt:
        raise sheet.header_error(
            f"this may not be a table with a column for each annotator, since {doubt}. "
            f"If it has a row for each answer, {long.what_is_lacking(sheet, options)}. If it does "
            "have a column for each annotator, give --format wide, or name them with --label-field",
        )


def _without_derived(sheet: Sheet, columns: Sample, note: Note) -> Sample:
    """Leave out totals, agreement and settled labels, by their headings or by their cells."""
    named = wide_headings.derived(columns)
    families = Counter(map(wide_headings.unnumbered, columns))
    kept: dict[str, list[str]] = {}
    for heading, column in columns.items():
        is_alone = families[wide_headings.unnumbered(heading)] == 1
        if heading not in named and not (is_alone and _follows_from(column, [*kept.values()])):
            kept[heading] = column
    if len(kept) < 2:
        return columns
    if left_out := [heading for heading in columns if heading not in kept]:
        note(
            f"{sheet.name}: left out {listing(left_out)}, as no annotator's own answers "
            "(--label-field names the annotators' columns, and --gold-field one of true labels)"
        )
    return kept


def _follows_from(column: list[str], before: list[list[str]]) -> bool:
    """Whether it is the agreement, count, sum, mean or majority of the columns to its left."""
    if not 2 <= len(before) <= 50 or len(column) < _LEAST_FOR_A_FORMULA or not all(column):
        return False
    votes = [Counter(filter(None, row)) for row in zip(*before, strict=True)]
    said = set(zip(column, (len(one) == 1 for one in votes), strict=True))
    if len(said) == len(set(column)) == len({agreed for _, agreed in said}) == 2:
        return column not in before
    disputed = [one for one in votes if len(one) > 1 and max(one.values()) * 2 > one.total()]
    is_majority = all(
        one[cell] == max(one.values()) for cell, one in zip(column, votes, strict=True) if one
    )
    if is_majority and len(disputed) >= _LEAST_DISPUTED:
        return True
    if (own := wide_doubts.numbers([column])) is None or len(set(column)) < 2 or column in before:
        return False
    formulas = [counts := np.array([one.total() for one in votes])]
    if (table := wide_doubts.numbers(before)) is not None:
        formulas += [sums := np.nansum(table, axis=0), sums / np.maximum(counts, 1)]
    return any(np.allclose(own[0], one, atol=0.051) for one in formulas)


def _of_one_question(sheet: Sheet, options: ReadOptions, columns: Sample) -> Sample:
    """Keep one question's columns, by the grouping of the headings whose groups agree most."""

    def agreement(questions: Mapping[str, list[str]]) -> float:
        groups = ([columns[heading] for heading in one] for one in questions.values())
        return wide_doubts.agreement([row for one in groups for row in zip(*one, strict=True)])

    questions = max(wide_headings.grids(columns), key=agreement, default=None)
    if questions is None or (options.input_format is Format.WIDE and not options.wants_questions):
        return columns
    names = fields.label_candidates(questions)
    if len(names) == 1:
        return {heading: columns[heading] for heading in questions[names[0]]}
    places = {one: [str(sheet.header.index(h) + 1) for h in questions[one]] for one in names}
    raise fields.SeveralQuestions(
        sheet.name,
        {name: ",".join(found) for name, found in places.items()},
        f"each annotator seems to have a column for each of the questions {listing(names)}",
        ". If every column is another annotator, give --format wide",
    )
