"""What some tasks hold at one moment, read in one statement for any number of projects.

The statement is a union of parts, whose rows all have the columns of a vote. Only a vote has an
annotator. Any other row has its part's number in place of `suggested`.
"""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import orjson
from sqlalchemy import Connection, Table

from labelfuse.engine.tasks.gold_store import Gold
from labelfuse.engine.tasks.store import EVER_ANSWERED, MOMENT, Vote
from labelfuse.projects.store import Project
from labelfuse.runtime import bulk, tables
from labelfuse_models.kinds.stored import StoredLabel


class Done(NamedTuple):
    """What a task had when its stored status became done."""

    label: StoredLabel
    bar: float
    annotations: int


class CachedLabel(NamedTuple):
    fingerprint: int
    has_newcomer: int
    """It then rests on running statistics too, which the fingerprint does not cover."""
    reply: str


@dataclass
class TaskStates:
    project_revision: int = 0
    gold: dict[str, StoredLabel | None] = field(default_factory=dict)
    """Has every task that was asked for and exists."""
    votes: list[Vote] = field(default_factory=list)
    picks: dict[str, Gold] = field(default_factory=dict)
    """For the tasks that have gold, without its author and note."""
    priorities: dict[str, int] = field(default_factory=dict)
    pairs: dict[str, str] = field(default_factory=dict)
    """What the tasks compare. It is read only along with the probabilities."""

    # These are read only for labelling.
    done: dict[str, Done] = field(default_factory=dict)
    cached: dict[str, CachedLabel] = field(default_factory=dict)
    is_swept: bool = False
    """The updater has labelled every task since the running statistics last moved."""
    texts: dict[str, str | None] = field(default_factory=dict)

    def without(self, names: Container[str]) -> "TaskStates":
        gold = {task: one for task, one in self.gold.items() if task not in names}
        if len(gold) == len(self.gold):
            return self
        votes = [vote for vote in self.votes if vote[0] in gold]
        pairs = {task: one for task, one in self.pairs.items() if task in gold}
        return replace(self, gold=gold, votes=votes, pairs=pairs)


def read(
    connection: Connection, names: Mapping[int, Sequence[str]], *, with_probabilities: bool = False
) -> dict[int, TaskStates]:
    """Read distinct tasks of each project, with their gold and votes, and its revision."""
    return _read(connection, _statement((_Part.TASK,), with_probabilities), names)


def read_for_labelling(
    connection: Connection, names: Mapping[int, Sequence[str]], labelled: Iterable[Project]
) -> dict[int, TaskStates]:
    """Add what the updater has stored of them, and the texts that the `labelled` projects need."""
    with_texts = [one.id for one in labelled if one.question_kind.reads_texts]
    parts = (_Part.TASK, _Part.STATUS, _Part.CACHED, *[_Part.TEXT] * bool(with_texts))
    numbers = orjson.dumps(bulk.singly(with_texts)).decode()
    return _read(connection, _statement(parts, True), names, with_texts=numbers)


class _Part(IntEnum):
    TASK = 1
    STATUS = 2
    CACHED = 3
    TEXT = 4
    PROJECT = 5


class _Source(NamedTuple):
    """Where a part comes from, and which of its columns fills each type of column."""

    table: Table
    where: str = "true"
    label: str = "NULL"
    real: str = "NULL"
    small: str = "NULL"
    big: str = "NULL"
    text: str = "NULL"


_SOURCES = {
    _Part.TASK: _Source(
        tables.tasks, label="gold", real="judged", small="picked", big="priority", text="pair"
    ),
    _Part.STATUS: _Source(
        tables.task_statuses,
        where="done_under IS NOT NULL",
        label="label",
        real="done_under",
        small="annotations",
    ),
    _Part.CACHED: _Source(
        tables.cached_labels, small="has_newcomer", big="fingerprint", text="reply"
    ),
    _Part.TEXT: _Source(tables.tasks, where="found.project_id {with_texts}", text="text"),
}
_IS_SWEPT = """(
    SELECT 1 FROM project_progress WHERE project_id = projects.id
    AND sweep_due_at = 0 AND swept_to IS NULL
    AND (SELECT 1 FROM status_queue WHERE project_id = projects.id LIMIT 1) IS NULL
)"""


@cache
def _statement(parts: tuple[_Part, ...], with_probabilities: bool) -> bulk.BulkStatement:
    def sql(dialect: str, across: bool) -> str:
        def select(cells: str, text: str, project: str = "found.project_id") -> str:
            return f"SELECT {cells}{f', {text}' * with_probabilities}{f', {project}' * across}"

        def found_in(table: Table) -> str:
            return bulk.matching(dialect, table, ["task"], across=across)

        def among(columns: list[str], parameter: str = "rows") -> str:
            batch = bulk.batch(dialect, tables.tasks, columns, parameter)
            return bulk.among(dialect, f"SELECT DISTINCT project_id FROM {batch}")

        vote = f"found.task, annotator, label, confidence, second_choice, {MOMENT}, suggested"
        votes = f"FROM {found_in(tables.annotations)} WHERE {EVER_ANSWERED}"
        queries = [f"{select(vote, 'probabilities')} {votes}"]
        for part in parts:
            one = _SOURCES[part]
            cells = f"found.task, NULL, {one.label}, {one.real}, {one.small}, {one.big}, '{part}'"
            where = one.where.format(with_texts=among(["project_id"], "with_texts"))
            queries.append(f"{select(cells, one.text)} FROM {found_in(one.table)} WHERE {where}")
        is_swept = _IS_SWEPT if _Part.CACHED in parts else "NULL"
        cells = f"NULL, NULL, NULL, NULL, {is_swept}, revision, '{_Part.PROJECT}'"
        asked = among(["task", "project_id"]) if across else "= :project_id"
        queries.append(f"{select(cells, 'NULL', 'id')} FROM projects WHERE id {asked}")
        return " UNION ALL ".join(queries)

    return bulk.statement(sql)


def _read(
    connection: Connection,
    statement: bulk.BulkStatement,
    names: Mapping[int, Sequence[str]],
    **parameters: str,
) -> dict[int, TaskStates]:
    # No task has an empty name, and asking for one still brings the revision.
    asked = {project_id: bulk.singly(one or [""]) for project_id, one in names.items()}
    return {
        n: _parse(rows) for n, rows in statement.across(connection, asked, **parameters).items()
    }


def _parse(rows: bulk.Rows) -> TaskStates:
    found = TaskStates()
    gold, votes = found.gold, found.votes
    for row in rows:
        if row[1] is not None:
            gold.setdefault(row[0], None)
            if row[2] is not None:
                votes.append(row)
            continue
        task, _, label, real, small, big = row[:6]
        match int(row[6]):
            case _Part.TASK:
                gold[task], found.priorities[task] = label, big
                if label is not None:
                    found.picks[task] = Gold(label, small, real and int(real))
                if len(row) > 7 and row[7]:
                    found.pairs[task] = row[7]
            case _Part.STATUS:
                found.done[task] = Done(label, real, small)
            case _Part.CACHED:
                found.cached[task] = CachedLabel(big, small, row[7])
            case _Part.TEXT:
                found.texts[task] = row[7]
            case _Part.PROJECT:
                found.project_revision, found.is_swept = big, bool(small)
    return found
