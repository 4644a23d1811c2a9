"""Tasks with their gold, text and current annotations.

A task exists once it has had an annotation, gold or text.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, select, tuple_, union

from labelfuse.errors import NotFound, listing
from labelfuse.storage import bulk
from labelfuse.storage.bulk import AnyRow
from labelfuse.storage.tables import annotations, opinions, tasks

Vote = AnyRow
"""(task, annotator, label, confidence, second_choice), with a label."""

_VOTE = ("task", "annotator", "label", "confidence", "second_choice")
_SCAN_ROWS = 50_000
_SCAN_TEXTS = 1_000

BLANK = " \t\r\n"
"""A text of only these is as good as none."""


class TaskNotFound(NotFound):
    def __init__(self, project: str, names: Sequence[str]) -> None:
        super().__init__(f"project {project!r} has no task {listing(names)}")


@dataclass(frozen=True)
class TaskStates:
    project_revision: int
    gold: dict[str, int | None]
    """Has every task that was asked for and exists."""
    votes: list[Vote]


_states = bulk.BulkStatement(
    {
        dialect: f"""
            SELECT {", ".join(f"found.{name}" for name in _VOTE)}
            FROM {bulk.matching(dialect, annotations, ["task"])}
            UNION ALL
            SELECT found.task, NULL, found.gold, NULL, NULL
            FROM {bulk.matching(dialect, tasks, ["task"])}
            UNION ALL
            SELECT NULL, NULL, revision, NULL, NULL FROM projects WHERE id = :project_id
        """
        for dialect in (bulk.POSTGRES, bulk.SQLITE)
    }
)


def _setter(column: str, also: str = "") -> bulk.BulkStatement:
    differs = f"tasks.{column} IS NULL OR tasks.{column} <> excluded.{column}"
    return bulk.upsert(tasks, ["task"], [column], then=f"{also} WHERE {differs} RETURNING task")


_set_gold = _setter("gold")
_set_text = _setter("text", also=", text_revision = tasks.text_revision + 1")
_lock_gold = bulk.select(tasks, ["task", "gold"], by=["task"], lock=True)
_overwrite_gold = bulk.upsert(tasks, ["task"], ["gold"])
_texts = bulk.select(tasks, ["task", "text", "text_revision"], by=["task"])
_annotations = bulk.select(annotations, [*_VOTE, "annotated_at", "seconds"], by=["task"])
_removals = [bulk.delete(table, "task") for table in (annotations, tasks, opinions)]


def states(connection: Connection, project_id: int, names: Sequence[str]) -> TaskStates:
    """Read distinct tasks, and the project's revision, in one statement."""
    revision, votes = 0, []
    gold: dict[str, int | None] = {}
    for row in _states(connection, project_id, bulk.singly(names)).all():
        task, annotator, value, _, _ = row
        if annotator is not None:
            gold.setdefault(task, None)
            if value is not None:
                votes.append(row)
        elif task is not None:
            gold[task] = value
        else:
            revision = value
    return TaskStates(revision, gold, votes)


def set_gold(connection: Connection, project_id: int, gold: Mapping[str, int]) -> list[str]:
    """Return the tasks whose gold changed."""
    return list(_set_gold(connection, project_id, sorted(gold.items())).scalars())


def remove_gold(connection: Connection, project_id: int, names: Sequence[str]) -> list[str]:
    """Return the tasks that had gold."""
    rows = _lock_gold(connection, project_id, [(name,) for name in sorted(set(names))]).all()
    had_gold = [task for task, gold in rows if gold is not None]
    _overwrite_gold(connection, project_id, [(task, None) for task in had_gold])
    return had_gold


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


def names_page(connection: Connection, project_id: int, *, after: str, limit: int) -> list[str]:
    pages = (
        select(table.c.task)
        .where(table.c.project_id == project_id, table.c.task > after)
        .distinct()
        .order_by(table.c.task)
        .limit(limit)
        .subquery()
        .select()
        for table in (annotations, tasks)
    )
    return list(connection.execute(union(*pages).order_by("task").limit(limit)).scalars())


def scan_votes(
    connection: Connection, project_id: int, also: Sequence[str] = ()
) -> Iterator[Sequence[Vote]]:
    """Every current annotation of the project, a chunk at a time. Needs a snapshot."""
    slot = (annotations.c.task, annotations.c.annotator)
    statement = (
        select(*(annotations.c[name] for name in (*_VOTE, *also)))
        .where(annotations.c.project_id == project_id, annotations.c.label.is_not(None))
        .order_by(*slot)
        .limit(_SCAN_ROWS)
    )
    after = ("", "")
    while rows := connection.execute(statement.where(tuple_(*slot) > after)).all():
        yield rows
        after = (rows[-1].task, rows[-1].annotator)


def all_gold(connection: Connection, project_id: int) -> dict[str, int]:
    statement = select(tasks.c.task, tasks.c.gold).where(
        tasks.c.project_id == project_id, tasks.c.gold.is_not(None)
    )
    return {row.task: row.gold for row in connection.execute(statement)}
