"""A table with a row for each annotator and a column for each task, as surveys give it."""

from collections import Counter
from dataclasses import replace
from itertools import islice

from labelfuse.errors import listing
from labelfuse.files.formats import wide, wide_doubts, wide_headings
from labelfuse.files.formats.entries import Found
from labelfuse.files.formats.fields import USUAL_NAMES, locate
from labelfuse.files.options import Format, Note, ReadOptions
from labelfuse.files.sheets.rearranged import Rearranged, transposed
from labelfuse.files.sheets.sheet import Sheet

_RESPONDENTS = ("responseid", "response_id", "respondent_id", "respondent", "email_address", "name")
_ABOUT_THE_RESPONSE = {
    *("startdate", "enddate", "recordeddate", "status", "progress", "finished", "ipaddress"),
    *("duration_(in_seconds)", "externalreference", "distributionchannel", "userlanguage"),
    *("recipientlastname", "recipientfirstname", "recipientemail"),
    *("locationlatitude", "locationlongitude", *_RESPONDENTS),
}
_MOST_SUBHEADINGS = 2
_LEAST_QUESTION = 12
"""Characters."""


def read(sheet: Sheet, options: ReadOptions, note: Note) -> Found:
    sheet = _without_subheadings(sheet, options, note)
    key, tasks = _columns(sheet, options)
    turned = transposed(sheet, key, tasks)
    plain = replace(
        options, input_format=Format.WIDE, label_field=None, task_field=None, no_header=False
    )
    found = wide.read(turned, plain, note)
    shown = {**found.fields, "task": listing([sheet.header[at] for at in tasks], most=5)}
    return replace(found, title="a table with annotators in rows", fields=shown, sheet=turned)


def recognises(sheet: Sheet, options: ReadOptions) -> bool:
    """Whether a sheet with a column for the annotator, and none for the task, has a row each."""
    if options.input_format is Format.WIDE:
        return True
    (key, tasks), sample = _columns(sheet, options), wide.sample_of(sheet)
    columns = {sheet.header[at]: sample[at] for at in tasks}
    is_alike = not wide_doubts.unshared(columns, are_ratings=options.asks.has_scale)
    names = [] if key is None else sample[key]
    return len(tasks) > 2 and is_alike and len(set(names)) == len(names) > 1


def _columns(sheet: Sheet, options: ReadOptions) -> tuple[int | None, list[int]]:
    """Give the annotators' column, if there is one, and the tasks'."""
    sample, derived = wide.sample_of(sheet), wide_headings.derived(sheet.header)
    asked = locate(sheet, options, "label", ())
    not_tasks = {"", *wide.NOT_ANNOTATORS, *_ABOUT_THE_RESPONSE}
    free = [at for at in sample if sheet.header[at] not in derived]
    tasks = asked or [at for at in free if sheet.folded[at] not in not_tasks]
    if named := locate(sheet, options, "annotator", [*USUAL_NAMES["annotator"], *_RESPONDENTS]):
        key: int | None = named[0]
    elif options.annotator_field == "":
        key = None
    else:
        # Only the first column can be names under an unknown heading. Any other is a task.
        first = min(sample, default=0)
        others = {at: sample[at] for at in tasks} | {first: sample.get(first, [])}
        is_named = first not in asked and wide.holds_ids(first, others, options)
        key = first if is_named else None
    return key, [at for at in tasks if at != key]


def _without_subheadings(sheet: Sheet, options: ReadOptions, note: Note) -> Sheet:
    """A row of question texts repeats no cell of the table, where answers recur or are numbers."""
    tasks = _columns(sheet, options)[1]
    rows = list(zip(*map(wide.sample_of(sheet).__getitem__, tasks), strict=True))
    uses, count = Counter(cell for row in rows for cell in row), 0
    for row in rows[: min(_MOST_SUBHEADINGS, len(rows) - 2)]:
        # One person may well pick a few classes that nobody else does, but those are short.
        is_wordy = len(row) > 1 and all(len(cell) >= _LEAST_QUESTION for cell in row)
        if not is_wordy or any(uses[cell] > 1 for cell in row):
            break
        count += 1
    answers = [cell for row in rows[count:] for cell in row if cell]
    do_recur = 2 * len(set(answers)) <= len(answers) or wide_doubts.numbers([answers]) is not None
    if not (count and do_recur):
        return sheet
    last = [place for place, row in islice(filter(lambda one: any(one[1]), sheet.rows()), count)][
        -1
    ]
    note(f"{sheet.name}: took the rows up to {sheet.unit} {last} for headings, and not for answers")
    return Rearranged(sheet, sheet.header, lambda: (one for one in sheet.rows() if one[0] > last))
