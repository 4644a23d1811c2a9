"""Locks on one aspect of a project, held until commit. SQLite has one writer anyway."""

from collections.abc import Sequence
from enum import IntEnum

from sqlalchemy import Connection, func, select, text

from labelfuse.runtime.bulk import POSTGRES

_LOCK_NOT_AVAILABLE = "55P03"
_TRY_EACH = text("""
    SELECT id FROM unnest(CAST(:ids AS integer[])) AS id
    WHERE pg_try_advisory_xact_lock(CAST(:lock AS integer), id)
""")


class Lock(IntEnum):
    STATISTICS = 0x6C66
    LABEL_STUDIO = 0x6C73
    LEASES = 0x6C74
    GOLD = 0x6C67
    REMOVAL = 0x6C72
    """Writers share it. An erasure or a deletion holds it alone, and so sees all of their rows."""


def gave_up_waiting(error: BaseException) -> bool:
    cause = getattr(error.__cause__, "orig", None)
    return getattr(cause, "sqlstate", None) == _LOCK_NOT_AVAILABLE


def hold(connection: Connection, lock: Lock, project_id: int) -> None:
    if connection.dialect.name == POSTGRES:
        connection.execute(select(func.pg_advisory_xact_lock(lock.value, project_id)))


def share(connection: Connection, lock: Lock, project_id: int) -> None:
    if connection.dialect.name == POSTGRES:
        connection.execute(select(func.pg_advisory_xact_lock_shared(lock.value, project_id)))


def try_to_hold(connection: Connection, lock: Lock, project_ids: Sequence[int]) -> list[int]:
    """Return those that nobody else holds."""
    if connection.dialect.name != POSTGRES:
        return list(project_ids)
    values = {"lock": lock.value, "ids": list(project_ids)}
    return list(connection.execute(_TRY_EACH, values).scalars())
