"""Runs jobs in child processes of the API, where there is no Redis."""

import os
import subprocess
import sys
import threading
from contextlib import suppress
from typing import NamedTuple

from labelfuse.engine.jobs import store as jobs
from labelfuse.errors import Unavailable
from labelfuse.methods import Queue
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings

MAX_CHILDREN = 2
_ROOM = {Queue.CPU: MAX_CHILDREN, Queue.GPU: 1}


class _Child(NamedTuple):
    queue: Queue
    process: subprocess.Popen[bytes]
    watcher: threading.Thread


class ChildRunner:
    name = "child processes"

    def __init__(self, settings: Settings, database: Database) -> None:
        self._environment = os.environ | settings.as_environment()
        self._database = database
        self._children: dict[tuple[str, int], _Child] = {}
        self._closing = False

    def submit(self, job_id: str, attempt: int, queue: Queue = Queue.CPU) -> None:
        self._children = {key: one for key, one in self._children.items() if one.watcher.is_alive()}
        busy = sum(child.queue == queue for child in self._children.values())
        if (job_id, attempt) in self._children or busy >= _ROOM[queue]:
            return
        child = subprocess.Popen(
            [sys.executable, "-P", "-m", "labelfuse.worker", job_id, str(attempt)],
            env=self._environment,
            stdin=subprocess.DEVNULL,
            start_new_session=True,  # Ctrl-C is for the server, which then stops its children
        )
        watcher = threading.Thread(target=self._watch, args=(child, job_id, attempt), daemon=True)
        self._children[job_id, attempt] = _Child(queue, child, watcher)
        watcher.start()

    def is_reachable(self) -> bool:
        return True

    def close(self) -> None:
        """Stop the children. Their jobs are queued again, and resume at the next start."""
        self._closing = True
        for child in self._children.values():
            child.process.kill()
            child.watcher.join()

    def _watch(self, child: subprocess.Popen[bytes], job_id: str, attempt: int) -> None:
        if child.wait() != 0:
            # This only saves waiting for the lease, which covers a database that is away.
            with suppress(Unavailable), self._database.write() as connection:
                if self._closing:
                    jobs.forgive(connection, job_id, attempt)
                jobs.release(connection, job_id, attempt)
