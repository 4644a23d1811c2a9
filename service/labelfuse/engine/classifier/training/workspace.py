"""A `bert` job's files: on this machine, and in the model store, where any worker can take over."""

import logging
import shutil
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from types import TracebackType
from typing import Self

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.jobs.lease import LeaseLost
from labelfuse.engine.jobs.store import Job
from labelfuse.errors import Unavailable
from labelfuse.runtime.database import Database, DatabaseUnavailable
from labelfuse.runtime.file_store import FileStore, MissingFile
from labelfuse.settings import Settings

logger = logging.getLogger("labelfuse.jobs")


class Workspace:
    def __init__(self, settings: Settings, database: Database, job: Job) -> None:
        self._store = FileStore(settings)
        self._database = database
        self._job = job
        self._unfinished = f"project-{job.project_id}/unfinished"
        self.destination = job.destination(job.attempt)

    def __enter__(self) -> Self:
        prefix = f"labelfuse-{self._job.id}-"
        for killed in Path(tempfile.gettempdir()).glob(f"{prefix}*"):
            shutil.rmtree(killed, ignore_errors=True)
        self._clear_ended_jobs()
        self.scratch = Path(tempfile.mkdtemp(prefix=prefix))
        return self

    def __exit__(
        self, kind: type | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        shutil.rmtree(self.scratch, ignore_errors=True)
        will_resume = isinstance(error, DatabaseUnavailable | KeyboardInterrupt | SystemExit)
        with suppress(Unavailable):  # then the project's next job clears up
            self._clear_ended_jobs(failing=error is not None and not will_resume)

    def keep(self, name: str) -> None:
        """Move the scratch file of this name to the store."""
        self._store.put(self.scratch / name, f"{self._unfinished}/{self._job.id}/{name}")
        (self.scratch / name).unlink()

    def recover(self, name: str) -> bool:
        try:
            self._store.get(f"{self._unfinished}/{self._job.id}/{name}", self.scratch / name)
        except MissingFile:
            return False
        return True

    def once(self, name: str, make: Callable[[], bytes]) -> bytes:
        """What an earlier attempt made, or else what `make` gives now."""
        if self.recover(name):
            return (self.scratch / name).read_bytes()
        (self.scratch / name).write_bytes(content := make())
        self.keep(name)
        return content

    def deliver(self, file: Path) -> None:
        self._store.put(file, f"{self.destination}/{file.name}")

    def note_progress(self) -> None:
        """A job that gets further each time may be interrupted any number of times."""
        with self._database.write() as connection:
            if not jobs.forgive(connection, self._job.id, self._job.attempt):
                raise LeaseLost

    def _clear_ended_jobs(self, *, failing: bool = False) -> None:
        """Delete what the project's ended jobs left, except the files that they published."""
        for job_id in self._store.names_in(self._unfinished):
            with self._database.read() as connection:
                job = jobs.find(connection, self._job.project_id, job_id)
            if job is None:
                continue  # another database's
            is_mine = (job.id, job.attempt) == (self._job.id, self._job.attempt)
            if job.finished_at is not None or (failing and is_mine and job.status == "running"):
                for attempt in range(1, job.attempt + (job.status != "succeeded")):
                    self._store.remove(job.destination(attempt))
                self._store.remove(f"{self._unfinished}/{job.id}")


@dataclass
class Checkpoints:
    """The latest checkpoint of one fit."""

    workspace: Workspace
    scratch: Path

    def keep(self) -> None:
        try:
            self.workspace.keep(self.scratch.name)
            self.workspace.note_progress()
        except Unavailable as error:  # no reason to give up hours of work
            logger.warning("a checkpoint was not kept: %s", error)

    def recover(self) -> bool:
        return self.workspace.recover(self.scratch.name)
