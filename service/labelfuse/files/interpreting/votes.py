"""From a file's entries to its votes, with an account of every row."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats import entries
from labelfuse.files.formats.entries import Found
from labelfuse.files.interpreting import missing, repeats, restoring, task_key
from labelfuse.files.interpreting.account import Account, Dropped
from labelfuse.files.interpreting.answers import NO_ANSWER, Answers
from labelfuse.files.interpreting.edits import read_edits
from labelfuse.files.interpreting.extras import Extras
from labelfuse.files.interpreting.gathered import Gathered
from labelfuse.files.interpreting.probabilities import Stated, read_probabilities
from labelfuse.files.interpreting.ratings import Ratings
from labelfuse.files.interpreting.reading import GoldDetails, Reading, Rows
from labelfuse.files.interpreting.winners import Winners
from labelfuse.files.options import Kind, Note, ReadOptions, flag
from labelfuse.files.values import cells, choices
from labelfuse.files.values.column import Column
from labelfuse.limits import MAX_ID_CHARACTERS
from labelfuse_models.core.confidence import DEFAULT_CONFIDENCE
from labelfuse_models.core.data import NO_CLASS, NO_ROW, Assumptions, Distributions, Mask

MoreGold = Callable[[Answers, list[str]], dict[str, int]]
"""Gives gold from elsewhere, knowing the answers and the annotated tasks."""

_ROUNDED = re.compile(r"\d[.,]\d+[eE]\+\d\d")


def interpret(
    table: Gathered, found: Found, options: ReadOptions, note: Note, more_gold: MoreGold | None
) -> Reading:
    stated_classes: list[str] = []
    if found.exported:
        options = restoring.with_stated_scale(table, options)
        stated_classes = restoring.stated_classes(table, found.exported)
        restoring.respell(table, found.exported, stated_classes, note)
    options = replace(options, date_order=options.date_order or found.date_order)
    is_untouched = bool(found.exported and found.exported.is_untouched)
    if is_untouched and options.asks is Kind.COMPARISON:
        options = replace(options, exact_labels=True)
    missing.blank_out(table, options, note, is_typed=not (found.is_export or is_untouched))
    _tidy(table, options, note, keeps_ids=is_untouched)
    answers = _answers(table, found, options, note)
    _name_classes(table, answers, stated_classes, are_tags=_is_of_tags(found, options))
    reasons = _reasons(table, found, options)
    retractions = np.zeros(len(table["task"].codes), dtype=np.bool_)
    if edits := read_edits(table, options):
        reasons[entries.RETRACTION] = retractions = edits.is_retraction
    unanswered = answers.read("")
    candidates = ~_any(reasons, len(table["task"].codes))
    numbers = table.meanings("label", candidates, answers.read, unanswered)
    answer = np.array(numbers, dtype=np.int32)[table["label"].codes]
    answer[~candidates] = NO_ANSWER
    votes = answer != NO_ANSWER
    reasons[entries.NO_LABEL] = candidates & ~votes
    dropped = {
        reason: Dropped(int(rows.sum()), table.where(int(rows.argmax())))
        for reason, rows in reasons.items()
        if rows.any()
    }
    if not votes.any():
        why = ", ".join(f"{rows} ({reason})" for reason, (rows, _) in dropped.items())
        cause = f"; every row was dropped: {why}" if why else " under the header"
        raise BadFile(f"{table.name}: there are no annotations{cause}")

    marked = reasons.get(entries.GOLD, np.zeros_like(votes))
    _check_names(table, "task", votes | marked | retractions)
    _check_names(table, "annotator", votes | retractions)
    named = _has_usable_name(table)
    extras = Extras(table, found, options, note)
    several = [] if edits else list(repeats.repeated(table["task"], table["annotator"], votes))
    missing.check_ids(table, several, options)
    is_contested = any(len(set(answer[rows].tolist())) > 1 for rows in several)
    is_listed_by_rows = options.multi_label and is_contested and not found.is_export
    is_listed_by_rows &= all(len(one) <= 1 for one in answers.sets)
    if is_contested and not (is_listed_by_rows or options.keep_latest):
        task_key.check(table, found, several, int(votes.sum()), note)
    confidence, scale = extras.confidences(votes)
    truths = table.meanings("gold", marked, lambda cell: answers.read(cell, "gold"), NO_ANSWER)
    rows = Rows(
        table["task"],
        table["annotator"],
        answer,
        extras.second_choices(votes, answers),
        confidence,
        extras.moments(
            votes | marked | retractions | ~table["id"].is_empty(), are_needed=is_contested
        ),
        extras.seconds(votes),
        np.where(marked, np.array(truths)[table["gold"].codes], NO_ANSWER)
        if marked.any()
        else np.broadcast_to(NO_ANSWER, len(votes)),
        table["id"],
        extras.suggestions(votes, answers),
        (table["left"], table["right"]) if isinstance(answers, Winners) else (),
    )

    current = _current(rows, several, answers if is_listed_by_rows else None)
    if edits:
        current &= edits.is_last
    if is_listed_by_rows:
        note(f"{table.name}: no cell has several labels, so an annotator's rows on a task add up")
    gold = extras.gold(named & ~marked, answers, answer) | repeats.marked_gold(rows)
    if more_gold is not None:
        gold |= more_gold(answers, table["task"].where(votes).values)
    stated = read_probabilities(table, votes, answers.classes, options, note)
    classes = answers.classes.names(note)
    _note_only_second(rows, answers, classes, note)
    used = int((votes if is_listed_by_rows else current).sum())
    replaced = int(votes.sum()) - used
    rated_on = answers.scale(table.name, note) if isinstance(answers, Ratings) else None
    summary = _summary(rows, votes, answers, rated_on)
    account = Account(
        table.name, found.title, found.fields, classes, used, replaced, dropped, summary
    )
    if options.kind is Kind.TAGS and (empty := int((votes & table["label"].is_empty()).sum())):
        note(
            f"{table.name}: {empty} empty answers say that no tag applies (--skip-empty drops them)"
        )
    assumptions = Assumptions(
        tuple(options.machines or ()), options.default_confidence or DEFAULT_CONFIDENCE
    )
    _note_machines(table, votes, assumptions, any(stated), note)
    return Reading(
        account,
        classes,
        answers.sets,
        rows,
        current,
        gold,
        extras.texts(named),
        scale,
        _distributions(stated, table["probabilities"], len(classes)),
        assumptions,
        dict.fromkeys(gold, GoldDetails(options.picked)) if options.picked else {},
        extras.metadata(named),
        edits,
        options.asks,
        rated_on,
        answers.pairs_of(gold) if isinstance(answers, Winners) else {},
        label_studio=found.label_studio,
    )


def _summary(rows: Rows, votes: Mask, answers: Answers, scale: tuple[float, float] | None) -> str:
    if scale:
        return f"the answers are ratings from {scale[0]:g} to {scale[1]:g}"
    if isinstance(answers, Winners):
        items = np.union1d(*(side.used(votes) for side in rows.sides))
        return f"the answers compare {len(items)} items"
    return ""


def _is_of_tags(found: Found, options: ReadOptions) -> bool:
    return options.kind is Kind.TAGS and bool(found.sheet and found.sheet.has("kind"))


def _name_classes(table: Gathered, answers: Answers, names: list[str], *, are_tags: bool) -> None:
    try:
        for name in names:
            answers.name_class(name, is_tag=are_tags)
    except ValueError as error:
        raise BadFile(f"{table.name}: among its classes, {error}") from None


def _distributions(
    stated: list[Stated | None], column: Column, n_classes: int
) -> Distributions | None:
    if not any(stated):
        return None
    table = np.zeros((len(stated), n_classes))
    for row, one in zip(table, stated, strict=True):
        row[list(one or ())] = list((one or {}).values())
    return Distributions(np.where(table.sum(axis=1)[column.codes] > 0, column.codes, NO_ROW), table)


def _note_machines(
    table: Gathered, votes: Mask, assumptions: Assumptions, has_probabilities: bool, note: Note
) -> None:
    if has_probabilities and not assumptions.machines:
        note(f"{table.name}: if some annotators are models, name them, as in --machines 'llm:*'")
    names = table["annotator"].where(votes).values if assumptions.machines else []
    for pattern in assumptions.machines:
        if not Assumptions((pattern,)).are_machines(names).any():
            note(f"{table.name}: no annotator matches --machines {pattern!r}")


def _tidy(table: Gathered, options: ReadOptions, note: Note, *, keeps_ids: bool) -> None:
    for role in ("task", "annotator", "id"):
        names = table[role].values
        is_exact = options.exact_labels or keeps_ids
        if not is_exact and (plain := cells.without_decimals(names)) != names:
            note(f"{table.name}: read {role} ids like 5.0 as 5 (--exact-labels keeps them)")
            table.respell(role, plain)
        if rounded := _ROUNDED.search(" ".join(names[:1000])):
            note(
                f"{table.name}: a spreadsheet has rounded {role} ids, as in {rounded[0]}, so "
                "different ones may have become the same; use another column, or export again"
            )


def _answers(table: Gathered, found: Found, options: ReadOptions, note: Note) -> Answers:
    if options.asks is Kind.COMPARISON and len(table["label"].codes):
        return Winners(table, found, options, note)
    labels = table["label"].values
    if options.asks is Kind.RATING:
        ratings = Ratings(options)
        ratings.expect(labels)
        return ratings
    answers = Answers(options)
    answers.separator = options.separator or found.separator
    if found.is_export or answers.separator or (found.exported and _is_of_tags(found, options)):
        return answers
    if not options.multi_label:
        answers.watch_for_joined(labels)
    elif separator := choices.separator_in(labels):
        answers.separator = separator
        note(f"{table.name}: split the labels at {separator!r} (--separator names another)")
    elif joiner := choices.joiner_in(labels):
        note(f"{table.name}: if {joiner!r} stands between labels, give --separator {joiner!r}")
    return answers


def _reasons(table: Gathered, found: Found, options: ReadOptions) -> dict[str, Mask]:
    column = table["dropped"]
    reasons = {why: column.codes == code for code, why in enumerate(column.values) if why}
    nameless = column.is_empty() & table["annotator"].is_empty()
    if found.is_export:
        reasons[entries.NO_ANNOTATOR] = nameless & ~table["label"].is_empty()
    if options.keep_empty:  # nobody's empty answer is still none
        reasons[entries.NOT_ANNOTATED] = reasons.get(entries.NOT_ANNOTATED, False) | (
            nameless & table["label"].is_empty()
        )
    return reasons


def _any(masks: dict[str, Mask], length: int) -> Mask:
    return np.asarray(np.logical_or.reduce([np.zeros(length, dtype=np.bool_), *masks.values()]))


def _all_usable(names: list[str]) -> bool:
    lengths = list(map(len, names))
    return (
        min(lengths) > 0 and max(lengths) <= MAX_ID_CHARACTERS and cells.is_storable("".join(names))
    )


def _check_names(table: Gathered, role: str, rows: Mask) -> None:
    if not _all_usable(table[role].values):
        if (empty := rows & table[role].is_empty()).any():
            raise table.error(empty, f"the {role} is empty ({flag(role)} names another column)")
        table.meanings(role, rows, lambda name: cells.check_name(role, name), None)


def _has_usable_name(table: Gathered) -> Mask:
    """A dropped row may still give its task a text or gold."""
    tasks = table["task"]
    usable = np.ones(len(tasks.values), dtype=np.bool_)
    if not _all_usable(tasks.values):
        usable[:] = False
        for code, name in enumerate(tasks.values):
            with suppress(ValueError):
                cells.check_name("task", name)
                usable[code] = True
    return usable[tasks.codes]


def _current(rows: Rows, several: list[list[int]], adding_up: Answers | None) -> Mask:
    current: Mask = rows.answer != NO_ANSWER
    sets = adding_up.sets if adding_up else []
    for rivals in several:
        winner = repeats.latest(rivals, rows.moment, rows.id)
        current[rivals] = False
        current[winner] = True
        if adding_up:
            rows.answer[winner] = adding_up.number(
                c for row in rivals for c in sets[rows.answer[row]]
            )
    return current


def _note_only_second(rows: Rows, answers: Answers, classes: list[str], note: Note) -> None:
    seconds = rows.second_choice[(rows.second_choice != NO_CLASS) & (rows.answer != NO_ANSWER)]
    labels = [label for one in answers.sets for label in one]
    if only_second := np.setdiff1d(seconds, labels).tolist():
        note(
            f"{listing([classes[index] for index in only_second])} is only ever a second "
            "choice and counts as a class; if it means none, name it with --missing"
        )
