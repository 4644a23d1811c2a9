"""Finds in one query which background threads have work, so that none has to poll for itself."""

import time
from collections.abc import Sequence

from sqlalchemy import BigInteger, SelectBase, bindparam, select

from labelfuse.runtime.database import Database
from labelfuse.runtime.periodic import Periodic, Step
from labelfuse_models.core import clock

POLL_SECONDS, IDLE_POLL_SECONDS = 0.1, 1.0
NOW = bindparam("now", type_=BigInteger, callable_=clock.now)
"""The moment at which a statement runs, for one that is built only once."""


class WhenDue(Periodic):
    """Runs its step while the query `work` has any rows, and at most once in `every` seconds."""

    def __init__(
        self, name: str, step: Step, work: SelectBase, *, every: float = POLL_SECONDS
    ) -> None:
        super().__init__(name, step, every=every)
        self.work = work
        self._is_waiting, self._next_at = False, 0.0

    def offer(self, now: float) -> None:
        if self._is_waiting and now >= self._next_at:
            self._next_at = now + self.every
            self.wake()

    def _pause(self) -> None:
        self._is_waiting = True
        self._sleep(None)
        self._is_waiting = False


class Poller(Periodic):
    """Starts and stops a process's background threads, and wakes those that have work.

    A process that writes follows up its own writes, so while it has none it polls only for what
    others have left. One that is `always_alert` is there for the writes of others.
    """

    def __init__(
        self, database: Database, threads: Sequence[Periodic], *, always_alert: bool = False
    ) -> None:
        super().__init__("poller", self._poll, every=POLL_SECONDS)
        self._database, self._threads, self._always_alert = database, threads, always_alert
        self._polled = [one for one in threads if isinstance(one, WhenDue)]
        self._statement = select(*(one.work.exists() for one in self._polled))
        self._idle_seconds = IDLE_POLL_SECONDS
        database.on_resumed_writing.append(self.wake)

    def start(self) -> None:
        for thread in self._threads:
            thread.start()
        super().start()

    def stop(self) -> None:
        super().stop()
        for thread in self._threads:
            thread.stop()

    def _poll(self) -> None:
        now = time.monotonic()
        with self._database.read() as connection:
            found = connection.execute(self._statement).one()
        due = [one for one, has_work in zip(self._polled, found, strict=True) if has_work]
        for thread in due:
            thread.offer(now)
        self._idle_seconds = min([IDLE_POLL_SECONDS, *(one.every for one in due)])

    def _pause(self) -> None:
        is_alert = self._always_alert or self._database.has_written_lately
        if (is_alert or self._sleep(self._idle_seconds)) and not self._stopping:
            super()._pause()  # also after a first write, whose request should finish undisturbed
