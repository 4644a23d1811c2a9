"""Gives every question of a project the same tasks. The first holds their texts and details.

An optional question has only the tasks that it has an answer or gold for.
"""

from collections.abc import Collection, Sequence

from sqlalchemy import Connection

from labelfuse.engine.annotations import pairs
from labelfuse.engine.queues import outbox
from labelfuse.engine.tasks import store as tasks
from labelfuse.projects.store import Project, questions_of
from labelfuse.runtime import bulk, tables

_PAGE = 5_000


def _copying(dialect: str) -> str:
    def first(column: str) -> str:
        return f"(SELECT {column} FROM tasks WHERE project_id = :first AND task = batch.task)"

    def differs(column: str) -> str:
        return f"coalesce(tasks.{column}, '') <> coalesce(excluded.{column}, '')"

    return f"""
        INSERT INTO tasks (project_id, task, text, metadata, priority)
        SELECT :project_id, task, {first("text")}, {first("metadata")},
        coalesce({first("priority")}, 0)
        FROM {bulk.batch(dialect, tables.tasks, ["task"])} WHERE true
        ON CONFLICT (project_id, task) DO UPDATE
        SET text = excluded.text, metadata = excluded.metadata, priority = excluded.priority,
        text_revision = tasks.text_revision + CASE WHEN {differs("text")} THEN 1 ELSE 0 END
        WHERE {differs("text")} OR {differs("metadata")} OR tasks.priority <> excluded.priority
        RETURNING task
    """


_copy = bulk.BulkStatement({one: _copying(one) for one in (bulk.POSTGRES, bulk.SQLITE)})


def share(connection: Connection, questions: Sequence[Project], names: Collection[str]) -> None:
    """`names` exist in one of the questions, which are all of a project's or its first and some."""
    if len(questions) < 2 or not names:
        return
    first, ordered = questions[0], sorted(names)
    described = tasks.details(connection, first.id, ordered).keys()
    for one in questions:
        has = tasks.existing(connection, one.id, ordered).keys()
        missing = set() if one.optional else set(ordered) - has
        wanted = sorted(missing if one is first else missing | (described & has))
        if wanted:
            changed = _copy(connection, one.id, bulk.singly(wanted), first=first.id).scalars().all()
            outbox.add_many(connection, one.id, changed)


def give_all(connection: Connection, first: Project, added: Project) -> None:
    """A question that compares also gets the pairs of the first one that does."""
    earlier = questions_of(connection, added)[:-1] if added.compares else ()
    paired = next((one for one in earlier if one.compares), None)
    after = ""
    while names := tasks.names_page(connection, first.id, after=after, limit=_PAGE):
        share(connection, [first, added], names)
        if paired:
            outbox.add(connection, added.id, pairs.copy(connection, paired, added, names))
        after = names[-1]
