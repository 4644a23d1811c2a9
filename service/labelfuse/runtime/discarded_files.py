"""Folders of the model store that are to be removed once a transaction has committed."""

from collections.abc import Iterable

from sqlalchemy import Connection, delete, insert, select

from labelfuse.runtime import tables
from labelfuse.runtime.polling import NOW

DUE_FOLDERS = select(tables.discarded_files.c.folder).where(tables.discarded_files.c.due_at <= NOW)


def discard_files(connection: Connection, folders: Iterable[str], *, due_at: int = 0) -> None:
    """They are removed from the model store after the commit, by whoever gets there."""
    for folder in folders:
        forget_files(connection, folder)
        connection.execute(insert(tables.discarded_files).values(folder=folder, due_at=due_at))


def discarded_files(connection: Connection) -> list[str]:
    return list(connection.execute(DUE_FOLDERS).scalars())


def forget_files(connection: Connection, folder: str) -> None:
    connection.execute(
        delete(tables.discarded_files).where(tables.discarded_files.c.folder == folder)
    )
