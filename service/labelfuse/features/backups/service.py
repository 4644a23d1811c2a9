"""Backup and restore. A backup is an embedded data folder, so it needs no format of its own:
migrations open an old one, and restoring a service's own folder moves it to Postgres.
"""

import shutil
import sqlite3
import tempfile
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import Connection
from sqlalchemy.exc import IntegrityError

from labelfuse.engine.classifier.loading import checked_file
from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.store import read_card
from labelfuse.errors import Conflict, LabelfuseError, listing
from labelfuse.features.backups import store as copying
from labelfuse.features.backups.pools import copy_pools
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime import schema
from labelfuse.runtime.database import SQLITE_FILE, Database
from labelfuse.runtime.file_store import FileStore, MissingFile
from labelfuse.settings import Settings
from labelfuse_models.errors import UnreadableModel
from labelfuse_models.text.card import KIND

_ALL = 2**31 - 1


@dataclass(frozen=True)
class BackupService:
    only: Sequence[str]
    """The projects to copy. With none named, all of them, and the admin key."""
    note: Callable[[str], None]

    def back_up(self, settings: Settings, folder: Path) -> None:
        """The folder appears only once it is whole."""
        if folder.exists() and any(folder.iterdir()):
            raise LabelfuseError(f"{folder} is not empty; a backup needs a new folder")
        if settings.embedded:
            _require_database(settings.data_dir, hint="set LABELFUSE_DATA_DIR")
        unfinished = Path(tempfile.mkdtemp(prefix=".labelfuse-", dir=folder.resolve().parent))
        try:
            self._copy(settings, _embedded(unfinished, unfinished))
            # One file with no log beside it can be opened on read-only media.
            with closing(sqlite3.connect(unfinished / SQLITE_FILE)) as backup:
                backup.execute("PRAGMA journal_mode = DELETE")
            unfinished.replace(folder.resolve())
        finally:
            shutil.rmtree(unfinished, ignore_errors=True)

    def restore(self, folder: Path, settings: Settings) -> None:
        """It works on a copy of the folder's database, which may need migrating."""
        file = _require_database(folder, hint="give a backup, or an embedded data folder")
        with tempfile.TemporaryDirectory(prefix="labelfuse-") as scratch:
            _copy_sqlite(file, Path(scratch, SQLITE_FILE))
            source = _embedded(Path(scratch), folder)
            with closing(Database(source)) as database:
                schema.migrate(database)
            self._copy(source, settings)

    def _copy(self, origin: Settings, destination: Settings) -> None:
        with (
            closing(Database(origin)) as source,
            closing(Database(destination, patient=True)) as target,
        ):
            schema.require_current(source)
            if destination.embedded:
                schema.migrate(target)
            schema.require_current(target)
            stores = FileStore(origin), FileStore(destination)
            with source.snapshot() as reading, target.write() as writing:
                gold_shift = copying.reserve_gold_ids(reading, writing)
                for project in (chosen := self._chosen(reading, writing)):
                    self._copy_classifiers(reading, project, *stores)
                    rows: list[int] = []
                    try:
                        copying.copy_project(reading, writing, project.id, gold_shift, rows.append)
                    except IntegrityError as error:
                        raise Conflict(
                            f"project {project.name!r} shares a key or a job with one that is "
                            "there; nothing was restored"
                        ) from error
                    self.note(f"project {project.name}: {sum(rows):,} rows")
                copy_pools(reading, writing, chosen)
                if not self.only:
                    copying.copy_admin_key(reading, writing)

    def _chosen(self, source: Connection, target: Connection) -> list[Project]:
        chosen = [projects.by_name(source, name) for name in dict.fromkeys(self.only)]
        chosen = chosen or projects.page(source, after="", limit=_ALL)
        taken = {project.name for project in projects.page(target, after="", limit=_ALL)}
        if clashes := [project.name for project in chosen if project.name in taken]:
            raise Conflict(
                f"the database already has a project {listing(clashes)}, and nothing is ever "
                "overwritten; choose the others with --project, or use an empty database"
            )
        chosen = [one for whole in chosen for one in projects.questions_of(source, whole)]
        return sorted(chosen, key=lambda project: project.id)

    def _copy_classifiers(
        self, connection: Connection, project: Project, source: FileStore, target: FileStore
    ) -> None:
        """A lost model can be trained again, so it does not keep the annotations from a backup."""
        for version in versions.of_project(connection, project.id):
            if version.kind != KIND:
                continue
            try:
                card = read_card(connection, project.id, version.version)
                for name in card.files:
                    with tempfile.TemporaryDirectory(prefix="labelfuse-") as scratch:
                        file = checked_file(source, card, name, Path(scratch))
                        target.put(file, f"{card.folder}/{name}")
            except (MissingFile, UnreadableModel) as error:
                self.note(
                    f"warning: the files of project {project.name}'s model {version.version} "
                    f"were not all copied: {error}"
                )


def _embedded(database_folder: Path, data_folder: Path) -> Settings:
    store = str(data_folder.resolve() / "models")
    return Settings(data_dir=database_folder, database_url=None, model_store=store, updater=True)


def _require_database(folder: Path, *, hint: str) -> Path:
    file = folder / SQLITE_FILE
    if not file.is_file() or not file.stat().st_size:
        raise LabelfuseError(f"there is no {SQLITE_FILE} in {folder}; {hint}")
    return file


def _copy_sqlite(file: Path, copy: Path) -> None:
    try:
        with (
            closing(sqlite3.connect(f"{file.resolve().as_uri()}?mode=ro", uri=True)) as source,
            closing(sqlite3.connect(copy)) as target,
        ):
            source.backup(target)
            (verdict,) = target.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.Error as error:
        verdict = str(error)
    if verdict != "ok":
        raise LabelfuseError(f"{file} cannot be restored: {verdict.splitlines()[-1]}")
