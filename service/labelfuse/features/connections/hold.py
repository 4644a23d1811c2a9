"""One process's claim on a connection, for the length of one sync."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from sqlalchemy import Connection

from labelfuse.features.connections import store
from labelfuse.features.connections.store import Link
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock

HOLD_SECONDS = 20


class Overtaken(Exception):
    """The sync must end: its process stops, or the connection was changed, removed or claimed."""


def held_until() -> int:
    return clock.now() + HOLD_SECONDS * 10**6


class Hold:
    def __init__(self, database: Database, link: Link, stopping: threading.Event) -> None:
        self.database, self.link, self._stopping = database, link, stopping

    @contextmanager
    def writing(self, **values: Any) -> Iterator[Connection]:
        """Give a transaction that only the claim's holder gets, and store these values in it."""
        if self._stopping.is_set():
            raise Overtaken
        with self.database.write() as connection:
            if not store.change_held(
                connection, self.link, **{"held_until": held_until(), **values}
            ):
                raise Overtaken
            yield connection

    def keep(self, **values: Any) -> None:
        with self.writing(**values):
            pass
