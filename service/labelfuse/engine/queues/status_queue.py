"""What the statistics have counted and the statuses have yet to see."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field

import orjson
from sqlalchemy import Connection, select, tuple_

from labelfuse.engine.queues.task_queue import TaskQueue
from labelfuse.limits import MAX_BATCH_ITEMS
from labelfuse.projects.store import Project
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import status_queue
from labelfuse_models.core import clock

_columns = status_queue.c
_QUEUE = TaskQueue(_columns.number)
waiting, over = _QUEUE.waiting, _QUEUE.over


def _adding(dialect: str, across: bool) -> str:
    source, project = bulk.source(dialect, status_queue, ["n_tasks", "entry", "created_at"], across)
    last = f"SELECT coalesce(max(number), 0) FROM status_queue WHERE project_id = {project}"
    return f"""
        INSERT INTO status_queue (project_id, number, n_tasks, entry, created_at)
        SELECT {project}, ({last}) + 1, n_tasks, entry, created_at FROM {source}
    """


_add = bulk.statement(_adding)
_remove = bulk.delete(status_queue, "number")


@dataclass(frozen=True)
class Entry:
    tasks: Sequence[str]
    version: int | None = None
    """The `auto` model that was live. It cannot have been trained on these changes."""
    work: dict[str, int] = field(default_factory=dict)
    """New annotations, by annotator."""
    new_gold: Sequence[str] = ()
    answers_on_gold: dict[str, list[str]] = field(default_factory=dict)
    """For tasks that had gold already, who has answered since."""
    rejudged: bool = False
    """Some gold has changed, or has a new verdict on how it was picked."""
    lost_annotations: bool = False
    revision: int | None = None
    """A revision of the project that moves only queued tasks, and so needs no sweep."""


def add(connection: Connection, project_id: int, entry: Entry) -> None:
    """Hold the statistics' lock, which keeps the numbers in order."""
    row = (len(entry.tasks), orjson.dumps(entry).decode(), clock.now())
    _add.write(connection, project_id, [row])


def add_for_revision(connection: Connection, project: Project, tasks: Sequence[str]) -> None:
    """Queue all the tasks that the project's latest change can move, in its transaction."""
    for start in range(0, len(tasks), MAX_BATCH_ITEMS):
        part = tasks[start : start + MAX_BATCH_ITEMS]
        add(connection, project.id, Entry(part, revision=project.revision))


def remove(connection: Connection, project_id: int, numbers: Iterable[int]) -> None:
    _remove.write(connection, project_id, bulk.singly(numbers))


def oldest(
    connection: Connection, project_ids: Collection[int], *, about: int
) -> dict[int, dict[int, Entry]]:
    """Give each project's oldest entries by their numbers, up to about so many tasks."""
    key = (_columns.project_id, _columns.number)
    statement = select(*key, _columns.entry).order_by(*key)
    found: dict[int, dict[int, Entry]] = {project_id: {} for project_id in project_ids}
    rows = connection.execute(statement.where(tuple_(*key).in_(_QUEUE.oldest(project_ids, about))))
    for project_id, number, entry in rows:
        found[project_id][number] = Entry(**orjson.loads(entry))
    return found
