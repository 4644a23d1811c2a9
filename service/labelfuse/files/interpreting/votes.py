"""Turns a file's entries into its votes, with an account of every row."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats import entries
from labelfuse.files.formats.entries import SIDES, Found
from labelfuse.files.interpreting import bounds, ids, missing, pairs, repeats, restoring, task_key
from labelfuse.files.interpreting.account import Account, Dropped
from labelfuse.files.interpreting.answers import NO_ANSWER, Answers
from labelfuse.files.interpreting.edits import read_edits
from labelfuse.files.interpreting.extras import Extras
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.interpreting.gold import Gold
from labelfuse.files.interpreting.probabilities import read_probabilities
from labelfuse.files.interpreting.reading import GoldDetails, Reading, Rows
from labelfuse.files.options import Note, ReadOptions, about
from labelfuse_models.core.confidence import DEFAULT_CONFIDENCE
from labelfuse_models.core.data import Assumptions, Mask


def interpret(
    table: Gathered,
    found: Found,
    options: ReadOptions,
    note: Note,
    more_gold: Callable[[Gold], None],
) -> Reading:
    """`more_gold` adds the gold from elsewhere, which overrules the file's own."""
    kind, tell = options.asks, about(table.name, note)
    options = replace(options, date_order=options.date_order or found.date_order)
    options = restoring.with_stated_scale(table, options)
    answers, edits = _prepared(table, found, options, tell), read_edits(table, options)
    retractions = edits.is_retraction if edits else ~table.everything
    reasons = _reasons(table, found, options) | {entries.RETRACTION: retractions}
    candidates = ~np.logical_or.reduce([*reasons.values()])
    answer = table.numbers("label", candidates, answers.read, answers.read(""))
    answer[~candidates] = NO_ANSWER
    votes = answer != NO_ANSWER
    dropped = _dropped(table, reasons | {entries.NO_LABEL: candidates & ~votes}, votes)

    marked = table["dropped"].is_cell(entries.GOLD)
    ids.check(table, "task", votes | marked | retractions)
    ids.check(table, "annotator", votes | retractions)
    several = [] if edits else list(repeats.repeated(table["task"], table["annotator"], votes))
    ids.refuse_missing_marks(table, several, options)
    is_contested = any(len(set(answer[rows].tolist())) > 1 for rows in several)
    adds_up = options.is_multi_label and is_contested and not found.is_export
    adds_up = adds_up and all(len(one) <= 1 for one in answers.labels)
    if is_contested and not (adds_up or options.keep_latest):
        task_key.check(table, found, several, int(votes.sum()), note)

    extras, named = Extras(table, found, options, answers, note), ids.has_usable_task(table)
    confidence, confidence_scale = extras.confidences(votes)
    timed = votes | marked | retractions | ~table["id"].is_empty()
    rows = Rows(
        table["task"],
        table["annotator"],
        answer,
        extras.second_choices(votes),
        confidence,
        extras.moments(timed, are_needed=is_contested),
        extras.seconds(votes),
        extras.marked_gold(marked),
        table["id"],
        extras.suggestions(votes),
        tuple(table[side] for side in SIDES if kind.has_sides),
    )
    current = repeats.current(rows, several, answers if adds_up else None)
    if edits:
        current &= edits.is_last
    if adds_up:
        tell("no cell has several labels, so an annotator's rows on a task add up")
    if options.keeps_empty and (empty := int((votes & table["label"].is_empty()).sum())):
        if empty == votes.sum() and not (options.is_multi_label or options.all_questions):
            raise BadFile(f"{table.name}: every answer is empty; --label-field names their column")
        undo = " (--skip-empty drops them)" if options.kind else ""
        meaning = "no tag applies" if options.is_multi_label else "there is nothing to write down"
        tell(f"{empty} empty answers say that {meaning}{undo}")

    annotated = table["task"].where(votes).values
    gold = Gold(answers, options, note, annotated, partial(pairs.of_tasks, table))
    gold.truths = extras.gold(named & ~marked, answer) | repeats.marked_gold(rows)
    gold.details = dict.fromkeys(gold.truths, GoldDetails(options.picked))
    more_gold(gold)
    texts = extras.texts(named)
    bounds.check(table, answers, texts, (answer, rows.suggested), gold.truths)
    distributions = read_probabilities(table, votes, answers.classes, options, note)
    classes, labels = answers.renamed(note)
    given = [answer, rows.suggested, [*gold.truths.values()]]
    seconds = rows.second_choice[votes & (rows.second_choice != NO_ANSWER)]
    if len(seconds) and (only_second := np.setdiff1d(seconds, np.concatenate(given)).tolist()):
        note(
            f"{listing([labels[one] for one in only_second])} is only ever a second "
            "choice and counts as a class; if it means none, name it with --missing"
        )
    try:
        scale = answers.reader.final_scale(tell)
    except ValueError as error:
        raise BadFile(f"{table.name}: {error}") from None
    assumptions = Assumptions(
        tuple(options.machines or ()), options.default_confidence or DEFAULT_CONFIDENCE
    )
    _note_machines(table, votes, assumptions, distributions is not None, tell)
    used, summary = int((votes if adds_up else current).sum()), _summary(rows, classes, scale)
    return Reading(
        Account(
            table.name, found.title, found.fields, used, int(votes.sum()) - used, dropped, summary
        ),
        kind,
        classes,
        labels,
        rows,
        current,
        gold.truths,
        gold.details,
        {task: gold.pairs[task] for task in gold.truths if kind.has_sides},
        texts,
        gold.metadata | extras.metadata(named),
        extras.media(named),
        scale,
        confidence_scale,
        distributions,
        assumptions,
        edits,
        found.label_studio,
    )


def _prepared(table: Gathered, found: Found, options: ReadOptions, note: Note) -> Answers:
    """Tidy the table's cells, and give the reader of its labels once that has seen them."""
    answers = Answers(options)
    reader, is_untouched = answers.reader, bool(found.exported and found.exported.is_untouched)
    reader.separator = reader.separator or found.separator
    if found.exported:
        restoring.restore_names(table, found.exported, answers, note)
    missing.blank_out(table, options, note, is_typed=not (found.is_export or is_untouched))
    if options.asks.reads_texts:
        bounds.count_code_points(table, found, type(reader), note)
    ids.tidy(table, note, is_exact=options.exact_labels or is_untouched)
    if not options.asks.has_sides:
        answers.expect(table["label"].values, note, is_typed=not found.is_export)
    elif table.length:
        reader.exact |= is_untouched
        pairs.settle(table, found, answers, note)
    return answers


def _reasons(table: Gathered, found: Found, options: ReadOptions) -> dict[str, Mask]:
    column = table["dropped"]
    reasons = {why: column.codes == code for code, why in enumerate(column.values) if why}
    nameless, is_empty = (
        column.is_empty() & table["annotator"].is_empty(),
        table["label"].is_empty(),
    )
    if found.is_export:
        reasons[entries.NO_ANNOTATOR] = nameless & ~is_empty
    if options.keeps_empty:  # nobody's empty answer is still none
        unanswered = column.is_cell(entries.NOT_ANNOTATED)
        reasons[entries.NOT_ANNOTATED] = unanswered | (nameless & is_empty)
    return reasons


def _dropped(table: Gathered, reasons: dict[str, Mask], votes: Mask) -> dict[str, Dropped]:
    dropped = {
        reason: Dropped(int(rows.sum()), table.where(int(rows.argmax())))
        for reason, rows in reasons.items()
        if rows.any()
    }
    if not votes.any():
        why = ", ".join(f"{rows} ({reason})" for reason, (rows, _) in dropped.items())
        cause = f"; every row was dropped: {why}" if why else " under the header"
        raise BadFile(f"{table.name}: there are no annotations{cause}")
    return dropped


def _summary(rows: Rows, classes: list[str], scale: tuple[float, float] | None) -> str:
    votes = rows.answer != NO_ANSWER
    if classes:
        return f"the classes are {listing(sorted(classes), most=20)}"
    if scale:
        return f"the answers are ratings from {scale[0]:g} to {scale[1]:g}"
    if rows.sides:
        return (
            f"the answers compare {len(np.union1d(*(it.used(votes) for it in rows.sides)))} items"
        )
    return f"there are {len(np.unique(rows.answer[votes]))} different answers"


def _note_machines(
    table: Gathered, votes: Mask, assumptions: Assumptions, has_probabilities: bool, note: Note
) -> None:
    if has_probabilities and not assumptions.machines:
        note("if some annotators are models, name them, as in --machines 'llm:*'")
    names = table["annotator"].where(votes).values if assumptions.machines else []
    for pattern in assumptions.machines:
        if not Assumptions((pattern,)).are_machines(names).any():
            note(f"no annotator matches --machines {pattern!r}")
