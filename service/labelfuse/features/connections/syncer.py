"""Syncs each connection when it is due. Any number may run, and only one holds a connection."""

import logging
import threading
import time
from contextlib import suppress

from labelfuse.errors import LabelfuseError, Unavailable
from labelfuse.features.connections import platforms, store
from labelfuse.features.connections.hold import HOLD_SECONDS, Hold, Overtaken, held_until
from labelfuse.features.connections.platform import PlatformError
from labelfuse.features.connections.pulling import Pull
from labelfuse.features.connections.questions import QuestionKeeper
from labelfuse.features.connections.store import Link
from labelfuse.features.connections.writing_back import WriteBack
from labelfuse.features.webhooks.destinations import Destinations
from labelfuse.runtime.database import Database
from labelfuse.runtime.periodic import STOP_SECONDS
from labelfuse.runtime.polling import WhenDue
from labelfuse.settings import Settings
from labelfuse_models.core import clock

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.2
MOST_AT_ONCE = 8
NO_TOKEN = "a backup holds no token; connect the project again"
REPLACED = "the project there is no longer the one that was connected, so nothing is synced"


class Syncer(WhenDue):
    """Each sync has a thread of its own, so that a silent platform delays no other."""

    def __init__(self, settings: Settings, database: Database) -> None:
        super().__init__("connections", self._look, store.DUE_OR_HELD, every=POLL_SECONDS)
        self._database = database
        self._interval = int(settings.sync_seconds * 10**6)
        self._destinations = Destinations(settings.webhook_hosts)
        self._running: dict[threading.Thread, Link] = {}
        self._ending = threading.Event()
        self._renewed_at = 0.0

    def stop(self) -> None:
        self._ending.set()
        super().stop()
        deadline = time.monotonic() + STOP_SECONDS
        for thread in list(self._running):
            thread.join(max(deadline - time.monotonic(), 0))

    def _look(self) -> None:
        self._running = {one: link for one, link in self._running.items() if one.is_alive()}
        if self._running and time.monotonic() - self._renewed_at > HOLD_SECONDS / 4:
            self._renewed_at = time.monotonic()
            with self._database.write() as connection:
                for link in self._running.values():
                    store.change_held(connection, link, held_until=held_until())
        with self._database.read() as connection:
            due = store.due(connection, MOST_AT_ONCE - len(self._running))
        for project_id in due:
            with self._database.write() as connection:
                next_at = clock.now() + self._interval
                claimed = store.claim(connection, project_id, until=held_until(), next_at=next_at)
            if claimed:
                thread = threading.Thread(
                    target=self._see_through, args=[claimed], name="sync", daemon=True
                )
                self._running[thread] = claimed
                thread.start()

    def _see_through(self, link: Link) -> None:
        ending: dict[str, object] = {"answered": link.asked, "last_error": None}
        try:
            ending |= self._sync(Hold(self._database, link, self._ending))
        except (Overtaken, Unavailable):
            ending = {"due_at": clock.now()}
        except LabelfuseError as error:
            ending["last_error"] = str(error)
            if str(error) != link.last_error:
                logger.warning("the sync of project %d failed: %s", link.project_id, error)
        except Exception:
            ending["last_error"] = "an unexpected error; the service's log has the details"
            logger.exception("the sync of project %d failed", link.project_id)
        with suppress(Unavailable), self._database.write() as connection:
            # The new turn keeps a renewal that is under way from holding it again.
            store.change_held(connection, link, held_until=0, turn=link.turn + 1, **ending)

    def _sync(self, hold: Hold) -> dict[str, int]:
        """Give what to store, if it must go on at once."""
        link, began = hold.link, clock.now()
        with self._database.read() as connection:
            if (token := store.token_of(connection, link.project_id)) is None:
                raise PlatformError(NO_TOKEN)
        address = (link.platform, link.url, link.remote_project)
        with platforms.reach(self._destinations, *address, token) as platform:
            remote = platform.project()
            if remote.identity != link.identity:
                raise PlatformError(REPLACED)
            aligned = QuestionKeeper(self._database).align(link.project_id, remote.controls)
            hold.keep(warnings=aligned.warnings, title=remote.title)
            Pull(hold, platform, aligned).run(remote.now, is_asked=link.asked > link.answered)
            hold.keep(in_step_at=began)
            if not link.write_back:
                return {}
            writing = WriteBack(hold, platform, aligned)
            is_settled, has_more = writing.wait_for_statuses(), writing.run()
        if not is_settled:
            return {"due_at": clock.now(), "answered": link.answered}
        return {"due_at": clock.now()} if has_more else {}
