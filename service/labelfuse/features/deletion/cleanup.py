"""Clears away, a little at a time, what deleted projects and discarded models have left."""

from functools import partial

from sqlalchemy import select, true

from labelfuse.features.deletion import store as removal
from labelfuse.runtime.database import Database
from labelfuse.runtime.discarded_files import DUE_FOLDERS, discarded_files, forget_files
from labelfuse.runtime.file_store import FileStore
from labelfuse.runtime.polling import WhenDue
from labelfuse.runtime.tables import deleted_projects
from labelfuse_models.core import clock

POLL_SECONDS = 1
# A write that was under way when its project went may still land.
WATCH_SECONDS = 300


def cleaner(database: Database, store: FileStore) -> WhenDue:
    work = select(true()).where(deleted_projects.select().exists() | DUE_FOLDERS.exists())
    return WhenDue("cleanup", partial(clear_away, database, store), work, every=POLL_SECONDS)


def clear_away(database: Database, store: FileStore) -> bool:
    """Return whether there may be more."""
    with database.read() as connection:
        deleted = removal.deleted_projects(connection)
        folders = discarded_files(connection)
    for project_id, deleted_at, has_rows in deleted:
        if has_rows:
            with database.write() as connection:
                removal.purge(connection, project_id)
        elif clock.now() - deleted_at > WATCH_SECONDS * 1e6:
            with database.write() as connection:
                removal.forget_project(connection, project_id)
    for folder in folders:
        store.remove(folder)
        with database.write() as connection:
            forget_files(connection, folder)
    return any(has_rows for *_, has_rows in deleted)
