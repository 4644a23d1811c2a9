"""Reads a file of true labels."""

from dataclasses import replace
from pathlib import Path

from labelfuse.files.formats.exported import Exported, is_empty_export
from labelfuse.files.formats.fields import SIDES, USUAL_NAMES, usual_names
from labelfuse.files.formats.long import INDEX_NAMES
from labelfuse.files.interpreting.answers import Answers
from labelfuse.files.interpreting.exported_labels import Labelled, classes_of, labelled, tags_of
from labelfuse.files.interpreting.reading import GoldDetails
from labelfuse.files.interpreting.stated_kind import shown_by
from labelfuse.files.interpreting.table import Table
from labelfuse.files.interpreting.task_tables import read_tasks
from labelfuse.files.options import Kind, Note, Picking, ReadOptions
from labelfuse.files.sheets.sheet import Sheet, fold
from labelfuse.files.values import cells, task_codes
from labelfuse.files.values.metadata import Metadata
from labelfuse.files.writing.output import from_text
from labelfuse.limits import MAX_ID_CHARACTERS, MAX_REASON_CHARACTERS


def read_picking(cell: str) -> Picking | None:
    """
    >>> [read_picking(cell) for cell in ["Random", "n/a"]]
    [<Picking.RANDOM: 'random'>, None]
    """
    if cells.is_unstated(cell):
        return None
    if cells.class_key(cell) not in list(Picking):
        raise ValueError(f"picked is {cell[:40]!r}, and it must be random, chosen or empty")
    return Picking(cells.class_key(cell))


def read_gold(
    path: Path,
    options: ReadOptions,
    note: Note,
    answers: Answers,
    annotated: list[str] | None,
    details: dict[str, GoldDetails] | None = None,
    metadata: dict[str, Metadata] | None = None,
    coded: set[str] | None = None,
) -> dict[str, int]:
    """`details` is filled in with how each task was picked, by whom and with what note.

    `metadata` is filled in with the tasks' own, if the file is an export that has it, and
    `coded` with the tasks that a spot check's sheet names.
    """

    if is_empty_export(path):
        note(f"{path}: there is no gold in it")
        return {}

    key = [one.strip() for one in (options.task_field or "").split(",")]
    columns = _headings(options, key)
    table = Table(
        path,
        columns,
        required=["label"] if options.asks is Kind.COMPARISON else ["task", "label"],
        encoding=options.encoding,
        note=note,
        may_lack_header=options.no_header,
    )
    sheet = table.sheet
    exported = Exported.of(sheet)
    if exported and not exported.has_annotations and options.gold_field is None:
        if metadata is not None and sheet.has("metadata"):
            items = read_tasks(sheet, replace(options, task_field=None, text_field=""), note)
            metadata |= {one["task"]: one["metadata"] for one in items if "metadata" in one}
        return exported_gold(sheet, exported, options, note, answers, annotated, details)
    is_by_row = any(map(sheet.has, columns["question"]))
    if options.all_questions and not (is_by_row or sheet.has(options.question or "")):
        cause = "there are several questions, so gold needs a column `question`, or one for each"
        raise sheet.error(sheet.header_place, cause)
    is_joined = len(key) > 1 and sheet.has(*key)
    rows = []
    known = set(annotated or ())
    for place, given in table.rows():
        # Our own files put a ' before what a spreadsheet would run as a formula.
        row = {
            name: one if one in known else from_text(one)
            for name, one in zip(columns, given, strict=True)
        }
        if row["code"]:
            options = replace(options, exact_labels=True)  # which here only bears on the ids
            try:
                row["task"] = task_codes.task_of(row["code"], row["task"])
            except ValueError as error:
                raise sheet.error(place, str(error)) from None
            if coded is not None:
                coded.add(row["task"])
        if not is_by_row or fold(row["question"]) == fold(options.question or ""):
            task = cells.joined([row[f"key {one}"] for one in key]) if is_joined else row["task"]
            remarks, sides = (row["by"] or None, row["note"] or None), (row["left"], row["right"])
            rows.append(Labelled(place, task, row["label"], row["picked"], *remarks, sides))
    return _gold_in(sheet, rows, options, note, answers, annotated, details)


def _headings(options: ReadOptions, key: list[str]) -> dict[str, list[str]]:
    """What each field may go by, best first. `key` has the columns of a task's id."""

    def named(role: str) -> list[str]:
        return [name] if (name := options.field(role)) else []

    is_of_pairs, question = options.asks is Kind.COMPARISON, options.question
    tasks = ["task_id", "question_id"] if is_of_pairs else [*USUAL_NAMES["task"], *INDEX_NAMES]
    labels = ["label", *named("label"), *named("gold"), *USUAL_NAMES["gold"]]
    return {
        "task": ["task", *named("task"), *filter(None, key[:1]), *tasks],
        "label": [*filter(None, [question]), *labels, *usual_names(options)["label"]],
        **{name: [name] for name in GoldDetails._fields},
        "code": [task_codes.COLUMN],
        "question": [*named("question"), "question"] if question else [],
        "left": [*named("left"), *(left for left, _ in SIDES)] if is_of_pairs else [],
        "right": [*named("right"), *(right for _, right in SIDES)] if is_of_pairs else [],
        **{f"key {name}": [name] for name in key if len(key) > 1},
    }


def exported_gold(
    sheet: Sheet,
    exported: Exported,
    options: ReadOptions,
    note: Note,
    answers: Answers,
    annotated: list[str] | None,
    details: dict[str, GoldDetails] | None,
    *,
    with_estimates: bool = True,
) -> dict[str, int]:
    """Without `with_estimates`, only the labels that were gold in the exported project."""
    rows = list(labelled(sheet, exported, with_estimates=with_estimates))
    are_tags = options.kind is Kind.TAGS and shown_by(sheet) is Kind.TAGS
    stated = (tags_of if are_tags else classes_of)(sheet, exported)
    names = [(sheet.header_place, name) for name in stated]
    if are_tags:  # no tags are written `[]`, so an empty cell is no label
        rows = [row for row in rows if row.label]
    if exported.is_untouched:
        names += [(row.place, row.label) for row in rows if row.label and not are_tags]
        options = replace(options, exact_labels=True)  # which here only bears on the ids
    # Of `cat` and `Cat`, the annotations' class goes to the one that they spell.
    for place, name in sorted(names, key=lambda one: not answers.classes.has_seen(one[1])):
        try:
            answers.name_class(name, is_tag=are_tags)
        except ValueError as error:
            raise sheet.error(place, str(error)) from None
    if not rows and not with_estimates:
        return {}
    return _gold_in(sheet, rows, options, note, answers, annotated, details)


def _gold_in(
    sheet: Sheet,
    rows: list[Labelled],
    options: ReadOptions,
    note: Note,
    answers: Answers,
    annotated: list[str] | None,
    details: dict[str, GoldDetails] | None,
) -> dict[str, int]:
    known, spelled = set(annotated or ()), [row.task for row in rows]
    plain = spelled if options.exact_labels else cells.without_decimals(spelled)
    gold: dict[str, int] = {}
    corrected, too_long, unlabelled = 0, 0, []
    answers.expect(row.label for row in rows)
    for row, without_decimals in zip(rows, plain, strict=True):
        place, task, label, picked, by, remark, sides = row
        try:
            truths = answers.truths(task if task in known else without_decimals, label, sides)
            if not truths:
                unlabelled.append(place)
                continue
            for task in truths:
                cells.check_name("task", task)
            how = read_picking(picked) or options.picked
        except ValueError as error:
            raise sheet.error(place, str(error)) from None
        corrected += any(gold.get(task, truth) != truth for task, truth in truths.items())
        gold |= truths
        if details is not None:
            kept = (
                _storable(by or None, MAX_ID_CHARACTERS),
                _storable(remark, MAX_REASON_CHARACTERS),
            )
            details |= dict.fromkeys(truths, GoldDetails(how, *kept))
            too_long += kept != (by or None, remark)
    if unlabelled:
        first = f"{sheet.unit} {unlabelled[0]}"
        hint = " (write [] for no tags, or give --keep-empty)" * options.multi_label
        note(f"{sheet.name}: skipped {len(unlabelled)} rows with no label, first on {first}{hint}")
    if too_long:
        note(f"{sheet.name}: left out `by` or `note` on {too_long} rows, as too long or not text")
    if not gold:
        note(f"{sheet.name}: there is no gold under the header")
    if corrected:
        note(f"{sheet.name}: {corrected} rows change a task's gold; the last one counts")
    if annotated is not None and (unannotated := len(gold.keys() - known)):
        note(f"{sheet.name}: {unannotated} of {len(gold)} tasks have no annotations")
    return gold


def _storable(cell: str | None, limit: int) -> str | None:
    return cell if cell is not None and len(cell) <= limit and cells.is_storable(cell) else None


def unstated_gold_hint(count: int) -> str:
    return (
        f"{count} gold tasks do not say how they were picked, so they check nothing and the "
        "probabilities are unchecked; if they were drawn at random, give --picked random"
    )
