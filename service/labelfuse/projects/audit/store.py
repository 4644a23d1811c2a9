"""The record of what was done with admin rights. It outlives its project."""

from collections.abc import Mapping
from typing import Any, Protocol

import orjson
from sqlalchemy import Connection, insert, select, update

from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.tables import audit_log
from labelfuse_models.core import clock

_columns = audit_log.c


class Actor(Protocol):
    @property
    def key_id(self) -> str | None: ...
    @property
    def key_name(self) -> str: ...


_OF_THE_WHOLE = ("key.", "project.", "tasks.", "release.")


def record(
    connection: Connection,
    actor: Actor,
    project: Project,
    action: str,
    details: Mapping[str, Any] | None = None,
    annotator: str | None = None,
) -> None:
    """A project's questions share one log, and an entry says which of them it is about."""
    if project.is_one_of_several and not action.startswith(_OF_THE_WHOLE):
        details = {**(details or {}), "question": project.question}
    whole = projects.by_name(connection, project.whole_name) if "/" in project.name else project
    _add(connection, actor, action, details, annotator, project_id=whole.id, project=whole.name)


def record_for_pool(
    connection: Connection,
    actor: Actor,
    pool: str,
    action: str,
    details: Mapping[str, Any],
    annotator: str | None = None,
) -> None:
    """It is in no project's log."""
    _add(connection, actor, action, details, annotator, project_id=0, project="", pool=pool)


def _add(
    connection: Connection,
    actor: Actor,
    action: str,
    details: Mapping[str, Any] | None,
    annotator: str | None,
    **where: Any,
) -> None:
    connection.execute(
        insert(audit_log).values(
            **where,
            action=action,
            key_id=actor.key_id,
            key_name=actor.key_name,
            annotator=annotator,
            details=orjson.dumps(details or {}).decode(),
            recorded_at=clock.now(),
        )
    )


def newest(
    connection: Connection, project_id: int | None, *, before: int | None, limit: int
) -> list[dict[str, Any]]:
    statement = select(audit_log).order_by(_columns.id.desc()).limit(limit)
    if project_id is not None:
        statement = statement.where(_columns.project_id == project_id)
    if before is not None:
        statement = statement.where(_columns.id < before)
    rows = connection.execute(statement)
    return [row._asdict() | {"details": orjson.loads(row.details)} for row in rows]


def forget(connection: Connection, project_id: int, annotator: str | None = None) -> bool:
    """Take the name out of the entries about one annotator, or any. A reason may hold it too."""
    about = (
        _columns.annotator.is_not(None) if annotator is None else _columns.annotator == annotator
    )
    entries = update(audit_log).where(_columns.project_id == project_id, about)
    return connection.execute(entries.values(annotator=None, details="{}")).rowcount > 0


def forget_in_pool(connection: Connection, pool: str, annotator: str) -> bool:
    about = (_columns.project_id == 0, _columns.pool == pool, _columns.annotator == annotator)
    entries = update(audit_log).where(*about).values(annotator=None, details="{}")
    return connection.execute(entries).rowcount > 0
