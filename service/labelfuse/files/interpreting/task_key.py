"""Stops a reading in which many answers replace others because the task's id is incomplete."""

import re
import shlex
from collections.abc import Mapping, Sequence
from itertools import combinations

from labelfuse.errors import BadFile, listing
from labelfuse.files.formats.entries import Found
from labelfuse.files.formats.fields import REMARKS, ROW_ID
from labelfuse.files.interpreting.gathered import FILE, Gathered
from labelfuse.files.options import Note
from labelfuse_models.cells import spelling
from labelfuse_models.cells.spelling import fold

_MANY, _ALARMING = 0.1, 0.25
"""Shares of the answers."""
_SAMPLE, _MOST_QUESTIONS = 1_000, 30
_MOST_COLUMNS_TO_COMBINE = 12
_OF_AN_ANSWER = re.compile("time|date|_at$|seconds|duration|confidence|status|^p_")


def check(
    table: Gathered, found: Found, repeats: Sequence[list[int]], n_votes: int, note: Note
) -> None:
    """Refuse too many `repeats`, which are the rows of each task and annotator that has several."""
    replaced = sum(map(len, repeats)) - len(repeats)
    if replaced < max(2, _MANY * n_votes):
        return
    cause = f"{table.name}: {replaced} of {n_votes} answers would replace others on the same task"
    sample = repeats[:: len(repeats) // _SAMPLE + 1]
    rows = [row for one in sample for row in one]
    context = {
        heading: list(map(spelling.text, column))
        for heading, column in table.context(rows).items()
        if not any(isinstance(cell, list | dict) for cell in column)
    }
    answering = {*table["annotator"].values, *REMARKS}
    read = " ".join(one for role, one in found.fields.items() if role not in ("text", "question"))
    free = {
        heading: column
        for heading, column in context.items()
        if heading and answering.isdisjoint((heading, fold(heading)))
        if repr(heading[:40]) not in read and not _OF_AN_ANSWER.search(fold(heading))
    }
    # Unlike a row's own number, a part of the id recurs, unless each task has just one annotator.
    is_solo = len(table["task"].values) >= n_votes - replaced and replaced >= _ALARMING * n_votes
    parts = {
        heading: column
        for heading, column in free.items()
        if len(set(column)) <= 0.75 * len(rows) or (is_solo and not ROW_ID.fullmatch(fold(heading)))
    }
    if not (more := _telling_apart(parts, sample)):
        if replaced >= _ALARMING * n_votes:
            note(
                f"{cause}; if they are not edits, name the task's whole key in --task-field, or "
                "give --multi-label if an annotator's rows list the tags of one answer"
            )
        return
    edits = "If they really are edits, give --keep-latest"
    if FILE in more:
        advice = "if each file is another annotator's, give --annotator-field ''"
        raise BadFile(f"{cause} in another file; {advice}. {edits}")
    tasks = [table["task"][row] for row in rows]
    key = [heading for heading in context if repr(heading[:40]) in found.fields.get("task", "")]
    key = key or [heading for heading, column in context.items() if column == tasks][:1]
    advice = f"give --task-field {shlex.quote(','.join([*key, *more]))}"
    if len(more) > 1:
        raise BadFile(
            f"{cause}, but the columns {listing(more)} tell them apart; {advice}. {edits}"
        )
    is_few = len(set(parts[more[0]])) <= min(_MOST_QUESTIONS, len(rows) / 2)
    if is_few and not found.is_export:
        advice += f", or --question-field {shlex.quote(more[0])} if it names the question"
    raise BadFile(f"{cause}, but the column {more[0]!r} tells them apart; {advice}. {edits}")


def _telling_apart(columns: Mapping[str, list[str]], repeats: Sequence[list[int]]) -> Sequence[str]:
    """Find the fewest columns, with the fewest values, that leave hardly a row repeated."""
    slots = [number for number, one in enumerate(repeats) for _ in one]
    spread = {heading: len(set(column)) for heading, column in columns.items()}
    varied = sorted((one for one in columns if spread[one] > 1), key=spread.__getitem__)
    for size in (1, 2, 3):
        for some in combinations(varied[: _MOST_COLUMNS_TO_COMBINE if size > 1 else None], size):
            distinct = set(zip(slots, *(columns[one] for one in some), strict=True))
            if len(slots) - len(distinct) <= 0.2 * (len(slots) - len(repeats)):
                return [heading for heading in columns if heading in some]
    return ()
