"""Tasks with their gold, text and current annotations.

A task exists once it has had an annotation, gold or text.
"""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, literal_column, select, text, tuple_, union

from labelfuse.errors import NotFound, listing
from labelfuse.runtime import bulk
from labelfuse.runtime.bulk import AnyRow
from labelfuse.runtime.tables import (
    annotation_history,
    annotations,
    cached_labels,
    kept_labels,
    listed_tasks,
    opinions,
    tasks,
)
from labelfuse_models.kinds.stored import StoredLabel

Vote = Sequence[Any]
"""(task, annotator, label, confidence, second_choice, moment, suggested), with a label."""

_VOTE = ("task", "annotator", "label", "confidence", "second_choice")
MOMENT = "COALESCE(annotated_at, recorded_at)"
EVER_ANSWERED = "(label IS NOT NULL OR has_history <> 0)"
"""A retraction that came before any answer makes no task exist."""
_SCAN_ROWS = 50_000
_SCAN_TEXTS = 1_000

BLANK = " \t\r\n"
"""A text of only these is as good as none."""


class TaskNotFound(NotFound):
    def __init__(self, project: str, names: Sequence[str]) -> None:
        super().__init__(f"project {project!r} has no task {listing(names)}")


def require_all(project_name: str, names: Sequence[str], found: Container[str]) -> None:
    if missing := [name for name in names if name not in found]:
        raise TaskNotFound(project_name, missing)


def _finding(dialect: str) -> str:
    mine = "project_id = :project_id AND task = batch.task"
    answered = f"SELECT 1 FROM annotations WHERE {mine} AND {EVER_ANSWERED} LIMIT 1"
    return f"""
        SELECT found.task, found.gold FROM {bulk.matching(dialect, tasks, ["task"])}
        UNION ALL
        SELECT task, NULL FROM {bulk.batch(dialect, tasks, ["task"])} WHERE ({answered}) = 1
    """


_existing = bulk.BulkStatement({one: _finding(one) for one in (bulk.POSTGRES, bulk.SQLITE)})


def _setter(column: str, also: str = "") -> bulk.BulkStatement:
    differs = f"tasks.{column} IS NULL OR tasks.{column} <> excluded.{column}"
    return bulk.upsert(tasks, ["task"], [column], then=f"{also} WHERE {differs} RETURNING task")


_set_text = _setter("text", also=", text_revision = tasks.text_revision + 1")
_recorded = bulk.select(annotations, ["task", "recorded_at"], by=["task"])
_texts = bulk.select(tasks, ["task", "text", "text_revision"], by=["task"])
_annotations = bulk.select(
    annotations, [*_VOTE, "annotated_at", "seconds", "probabilities", "suggested"], by=["task"]
)
_removals = [
    bulk.delete(table, "task")
    for table in (annotations, tasks, opinions, listed_tasks, kept_labels, cached_labels)
]


def existing(
    connection: Connection, project_id: int, names: Sequence[str]
) -> dict[str, StoredLabel | None]:
    """Those of these distinct tasks that exist, each with its gold. It reads no annotations."""
    found: dict[str, StoredLabel | None] = {}
    for task, gold in _existing(connection, project_id, bulk.singly(names)):
        if found.get(task) is None:
            found[task] = gold
    return found


def set_texts(connection: Connection, project_id: int, texts: Mapping[str, str]) -> list[str]:
    """Return the tasks whose text changed."""
    return list(_set_text(connection, project_id, sorted(texts.items())).scalars())


def remove(connection: Connection, project_id: int, names: Sequence[str]) -> None:
    """The tasks cease to exist. What is in the history stays there."""
    for removal in _removals:
        removal(connection, project_id, bulk.singly(names))


def texts(connection: Connection, project_id: int, names: Sequence[str]) -> dict[str, str | None]:
    return {row.task: row.text for row in _texts(connection, project_id, bulk.singly(names))}


def revised_texts(connection: Connection, project_id: int, names: Sequence[str]) -> list[AnyRow]:
    """(task, text, text_revision) for those of the tasks that have a text."""
    return _with_text(_texts(connection, project_id, bulk.singly(names)))


def scan_texts(connection: Connection, project_id: int) -> Iterator[AnyRow]:
    """(task, text, text_revision) for every task that has a text."""
    statement = (
        select(tasks.c.task, tasks.c.text, tasks.c.text_revision)
        .where(tasks.c.project_id == project_id, tasks.c.text.is_not(None))
        .order_by(tasks.c.task)
        .limit(_SCAN_TEXTS)
    )
    after = ""
    while rows := connection.execute(statement.where(tasks.c.task > after)).all():
        yield from _with_text(rows)
        after = rows[-1].task


def _with_text(rows: Iterable[AnyRow]) -> list[AnyRow]:
    return [row for row in rows if row.text and row.text.lstrip(BLANK)]


def annotations_of(connection: Connection, project_id: int, names: Sequence[str]) -> list[AnyRow]:
    rows = _annotations(connection, project_id, bulk.singly(names))
    return sorted((row for row in rows if row.label is not None), key=lambda row: row.annotator)


def first_annotated_at(
    connection: Connection, project_id: int, names: Sequence[str]
) -> dict[str, int]:
    """When the oldest of each task's current annotations was stored."""
    first: dict[str, int] = {}
    for task, moment in _recorded(connection, project_id, bulk.singly(names)):
        first[task] = min(moment, first.get(task, moment))
    return first


def has_any(connection: Connection, project_id: int, column: str, *, ever: bool) -> bool:
    """Whether any current annotation has this column, or with `ever` any earlier one."""
    probes = (
        select(one.c.task).where(one.c.project_id == project_id, one.c[column].is_not(None))
        for one in (annotations, annotation_history)[: 1 + ever]
    )
    return any(connection.execute(probe.limit(1)).first() for probe in probes)


def names_page(connection: Connection, project_id: int, *, after: str, limit: int) -> list[str]:
    pages = (
        select(table.c.task)
        .where(table.c.project_id == project_id, table.c.task > after, *more)
        .distinct()
        .order_by(table.c.task)
        .limit(limit)
        .subquery()
        .select()
        for table, more in ((annotations, [text(EVER_ANSWERED)]), (tasks, []))
    )
    return list(connection.execute(union(*pages).order_by("task").limit(limit)).scalars())


def scan_votes(
    connection: Connection, project_id: int, also: Sequence[str] = ()
) -> Iterator[Sequence[Vote]]:
    """Every current annotation of the project, a chunk at a time. Needs a snapshot."""
    slot = (annotations.c.task, annotations.c.annotator)
    vote = (*(annotations.c[name] for name in _VOTE), literal_column(MOMENT))
    statement = (
        select(*vote, *(annotations.c[name] for name in ("suggested", *also)))
        .where(annotations.c.project_id == project_id, annotations.c.label.is_not(None))
        .order_by(*slot)
        .limit(_SCAN_ROWS)
    )
    after = ("", "")
    while rows := connection.execute(statement.where(tuple_(*slot) > after)).all():
        yield rows
        after = (rows[-1].task, rows[-1].annotator)


class TaskDetails(NamedTuple):
    metadata: str | None = None
    """A JSON object."""
    priority: int = 0


_details = bulk.select(tasks, ["task", *TaskDetails._fields], by=["task"])
_set_details = bulk.upsert(tasks, ["task"], TaskDetails._fields)


def details(
    connection: Connection, project_id: int, names: Iterable[str]
) -> dict[str, TaskDetails]:
    """A task that only has annotations is left out."""
    rows = _details(connection, project_id, bulk.singly(names))
    return {row[0]: TaskDetails(*row[1:]) for row in rows}


def set_details(connection: Connection, project_id: int, new: Mapping[str, TaskDetails]) -> None:
    if new:
        _set_details(connection, project_id, [(task, *one) for task, one in sorted(new.items())])


def has_metadata(connection: Connection, project_id: int) -> bool:
    probe = select(tasks.c.task).where(
        tasks.c.project_id == project_id, tasks.c.metadata.is_not(None)
    )
    return connection.execute(probe.limit(1)).first() is not None
