"""API keys. Only a key's SHA-256 is stored. One with no project is the admin key."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass

from sqlalchemy import Connection, func, insert, select, update

from labelfuse.runtime.tables import api_keys, projects
from labelfuse_models.core import clock


@dataclass(frozen=True)
class Key:
    id: str
    name: str
    scopes: Sequence[str]
    created_at: int
    revoked_at: int | None
    rate_limit: int | None = None
    project_id: int | None = None


_KEY = [api_keys.c[name] for name in Key.__dataclass_fields__]
_ACTIVE = api_keys.c.revoked_at.is_(None)
_ADMIN = api_keys.c.project_id.is_(None)


def add(
    connection: Connection,
    project_id: int | None,
    *,
    sha256: str,
    name: str,
    scopes: Sequence[str],
    rate_limit: int | None = None,
) -> Key:
    statement = insert(api_keys).values(
        id=secrets.token_hex(8),
        project_id=project_id,
        sha256=sha256,
        name=name,
        scopes=scopes,
        rate_limit=rate_limit,
        created_at=clock.now(),
    )
    return Key(*connection.execute(statement.returning(*_KEY)).one())


def active_with_project(connection: Connection, sha256: str) -> tuple[Key, str | None] | None:
    row = connection.execute(
        select(*_KEY, projects.c.name.label("project"))
        .select_from(api_keys.outerjoin(projects))
        .where(api_keys.c.sha256 == sha256, _ACTIVE)
    ).first()
    return None if row is None else (Key(*row[:-1]), row.project)


def is_active(connection: Connection, key_id: str) -> bool:
    statement = select(api_keys.c.id).where(api_keys.c.id == key_id, _ACTIVE)
    return connection.execute(statement).first() is not None


def of_project(connection: Connection, project_id: int) -> list[Key]:
    statement = select(*_KEY).where(api_keys.c.project_id == project_id)
    return [Key(*row) for row in connection.execute(statement.order_by(api_keys.c.created_at))]


def revoke(connection: Connection, project_id: int, key_id: str) -> Key | None:
    row = connection.execute(
        update(api_keys)
        .where(api_keys.c.project_id == project_id, api_keys.c.id == key_id)
        .values(revoked_at=func.coalesce(api_keys.c.revoked_at, clock.now()))
        .returning(*_KEY)
    ).first()
    return None if row is None else Key(*row)


def has_admin_key(connection: Connection) -> bool:
    return connection.execute(select(api_keys.c.id).where(_ADMIN, _ACTIVE)).first() is not None


def revoke_admin_keys(connection: Connection) -> None:
    connection.execute(update(api_keys).where(_ADMIN, _ACTIVE).values(revoked_at=clock.now()))
