"""Each project's connection, and its token, which is read only to call the platform."""

from dataclasses import dataclass
from typing import Any

import orjson
from sqlalchemy import ColumnElement, Connection, case, delete, insert, select, update

from labelfuse.runtime.bulk import AnyRow
from labelfuse.runtime.polling import NOW
from labelfuse.runtime.tables import connection_tokens, connections, projects
from labelfuse_models.core import clock

_columns = connections.c
_JSON = ("warnings", "followed", "readable")
_IS_ALIVE = _columns.project_id.in_(select(projects.c.id))
"""A deleted project's rows are only cleared away later."""


@dataclass(frozen=True)
class Link:
    """A connection to a platform. In the code, a `connection` is one to the database."""

    project_id: int
    platform: str
    url: str
    remote_project: str
    identity: str
    title: str
    write_back: int
    suggest: int
    created_at: int
    warnings: list[str]
    followed: dict[str, int]
    """By control, the last entry of its question's feed that writing back has seen."""
    readable: dict[str, int]
    """By control, how many classes its question had when the tasks were pulled."""
    is_asking: int
    """Whether there was budget left when the tasks were last written."""
    turn: int
    """Rises with each claim, so that a process can tell that it was overtaken."""
    held_until: int
    due_at: int
    asked: int
    """How many syncs people have asked for."""
    answered: int
    webhook: str | None
    key_id: str | None
    no_webhook: str | None
    """Why there is none."""
    last_error: str | None
    since: int | None
    """By the platform's clock. Every change before it is in the ledger."""
    in_step_at: int | None


def _link(row: AnyRow) -> Link:
    fields = row._asdict()
    return Link(**fields | {name: orjson.loads(fields[name]) for name in _JSON})


def _stored(values: dict[str, Any]) -> dict[str, Any]:
    return values | {name: orjson.dumps(values[name]).decode() for name in _JSON if name in values}


def find(connection: Connection, project_id: int) -> Link | None:
    row = connection.execute(select(connections).where(_columns.project_id == project_id)).first()
    return _link(row) if row else None


def to_remote(connection: Connection, remote_project: str, identity: str) -> list[Link]:
    """Not by its address, of which a platform may have several."""
    same = (_columns.remote_project == remote_project) & (_columns.identity == identity)
    statement = select(connections).where(same, _IS_ALIVE)
    return list(map(_link, connection.execute(statement.order_by(_columns.project_id))))


def put(connection: Connection, project_id: int, token: str, **settings: Any) -> None:
    """Make or replace it. A sync that is under way is overtaken, and a new one is due."""
    old, now = find(connection, project_id), clock.now()
    values = settings | {"followed": {}, "is_asking": 1, "held_until": 0, "due_at": 0}
    values |= {"last_error": None, "turn": now}
    if old:
        change(connection, project_id, **values, asked=old.asked + 1)
    else:
        values |= {"project_id": project_id, "created_at": now, "asked": 1, "answered": 0}
        values["readable"] = {}
        connection.execute(insert(connections).values(_stored(values)))
    connection.execute(delete(connection_tokens).where(connection_tokens.c.owner == project_id))
    connection.execute(insert(connection_tokens).values(owner=project_id, token=token))


def token_of(connection: Connection, project_id: int) -> str | None:
    statement = select(connection_tokens.c.token).where(connection_tokens.c.owner == project_id)
    return connection.execute(statement).scalar()


def remove(connection: Connection, project_id: int) -> None:
    connection.execute(delete(connection_tokens).where(connection_tokens.c.owner == project_id))
    connection.execute(delete(connections).where(_columns.project_id == project_id))


def change(
    connection: Connection, project_id: int, *conditions: ColumnElement[bool], **values: Any
) -> bool:
    statement = update(connections).where(_columns.project_id == project_id, *conditions)
    return bool(connection.execute(statement.values(_stored(values))).rowcount)


def change_held(connection: Connection, held: Link, **values: Any) -> bool:
    """Say whether the claim still stands."""
    return change(connection, held.project_id, _columns.turn == held.turn, _IS_ALIVE, **values)


def ask(connection: Connection, project_id: int) -> None:
    change(connection, project_id, asked=_columns.asked + 1, due_at=0)


def hasten(connection: Connection, project_id: int, due_at: int) -> bool:
    """It locks the row in any case, which orders the writers of the ledger."""
    sooner = case((_columns.due_at > due_at, due_at), else_=_columns.due_at)
    return change(connection, project_id, due_at=sooner)


def _is_free_and_due(now: int) -> ColumnElement[bool]:
    return (_columns.due_at <= now) & (_columns.held_until <= now)


DUE_OR_HELD = select(_columns.project_id).where(
    _IS_ALIVE, (_columns.due_at <= NOW) | (_columns.held_until > NOW)
)


def due(connection: Connection, limit: int) -> list[int]:
    statement = select(_columns.project_id).where(_is_free_and_due(clock.now()), _IS_ALIVE)
    return list(connection.execute(statement.order_by(_columns.due_at).limit(limit)).scalars())


def claim(connection: Connection, project_id: int, *, until: int, next_at: int) -> Link | None:
    values = {"turn": _columns.turn + 1, "held_until": until, "due_at": next_at}
    is_ours = change(connection, project_id, _is_free_and_due(clock.now()), **values)
    return find(connection, project_id) if is_ours else None
