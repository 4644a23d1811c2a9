"""The tasks that someone has been shown as disputes or doubts. Gold that follows is chosen."""

from collections.abc import Iterable
from contextlib import suppress

from sqlalchemy import Connection

from labelfuse.engine.tasks.store import existing
from labelfuse.errors import Unavailable
from labelfuse.runtime import bulk, locks
from labelfuse.runtime.database import Database
from labelfuse.runtime.tables import listed_tasks

_among = bulk.select(listed_tasks, ["task"], by=["task"])
_add = bulk.insert(listed_tasks, ["task"], then="ON CONFLICT DO NOTHING")


def among(connection: Connection, project_id: int, names: Iterable[str]) -> set[str]:
    return set(_among(connection, project_id, bulk.singly(names)).scalars())


def add(connection: Connection, project_id: int, names: Iterable[str]) -> None:
    """Add those that have not been deleted, which they cannot be until the transaction ends."""
    locks.share(connection, locks.Lock.REMOVAL, project_id)
    kept = existing(connection, project_id, list(set(names)))
    _add(connection, project_id, bulk.singly(sorted(kept)))


def note_as_listed(database: Database, project_id: int, names: Iterable[str]) -> None:
    new = set(names)
    with database.read() as connection:
        new -= among(connection, project_id, new)
    if new:
        with suppress(Unavailable), database.write() as connection:
            add(connection, project_id, new)
