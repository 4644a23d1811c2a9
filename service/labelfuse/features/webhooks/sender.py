"""Sends for every webhook that is due, side by side on an event loop of its own.

A call that waits costs a socket, and no thread or database connection.
"""

import asyncio
import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from labelfuse.errors import Unavailable
from labelfuse.features.webhooks import calls, messages
from labelfuse.features.webhooks import store as webhooks
from labelfuse.features.webhooks.attempts import Attempt, Attempts
from labelfuse.features.webhooks.calls import Failure
from labelfuse.features.webhooks.destinations import Destinations, RefusedUrl
from labelfuse.runtime.database import Database
from labelfuse.runtime.periodic import STOP_SECONDS
from labelfuse.runtime.polling import WhenDue

logger = logging.getLogger(__name__)

POLL_SECONDS = 0.2
MOST_AT_ONCE = 500  # half of the files that a process may usually have open
GRACE_SECONDS = 2
_DATABASE_THREADS = 2
_PAUSE_AFTER_ERROR_SECONDS = 5

Result = TypeVar("Result")


class Sender(WhenDue):
    def __init__(self, database: Database, attempts: Attempts, destinations: Destinations) -> None:
        super().__init__("webhooks", self._look_for_due, webhooks.DUE, every=POLL_SECONDS)
        self._database = database
        self._attempts = attempts
        self._destinations = destinations
        self._sending: dict[tuple[int, str], asyncio.Task[None]] = {}
        self._ending = asyncio.Event()
        self._database_threads = ThreadPoolExecutor(_DATABASE_THREADS, "webhook store")
        self._calling = threading.Thread(target=self._run_calls, name="webhook calls", daemon=True)

    def start(self) -> None:
        self._loop = asyncio.new_event_loop()
        # Names are looked up on these threads, and a slow look-up must not queue the others.
        self._loop.set_default_executor(ThreadPoolExecutor(MOST_AT_ONCE, "webhook look-up"))
        self._calling.start()
        super().start()

    def stop(self) -> None:
        if self._calling.is_alive():
            super().stop()
            self._loop.call_soon_threadsafe(self._ending.set)
            self._calling.join(GRACE_SECONDS + STOP_SECONDS)
        self._database_threads.shutdown(wait=False)

    def _run_calls(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_stopped())  # the runner then cancels the calls that are left

    async def _until_stopped(self) -> None:
        await self._ending.wait()
        if self._sending:
            await asyncio.wait(self._sending.values(), timeout=GRACE_SECONDS)

    def _look_for_due(self) -> None:
        with self._database.read() as connection:
            due = webhooks.due(connection)
        if due:
            self._loop.call_soon_threadsafe(self._take_up, due)

    def _take_up(self, due: list[tuple[int, str]]) -> None:
        for key in due:
            if key not in self._sending and len(self._sending) < MOST_AT_ONCE:
                self._sending[key] = self._loop.create_task(self._catch_up(*key))

    async def _catch_up(self, project_id: int, webhook_id: str) -> None:
        try:
            while not self._ending.is_set() and (
                attempt := await self._stored(self._attempts.begin, project_id, webhook_id)
            ):
                await self._carry_out(attempt)
        except Exception as error:
            unexpected = not isinstance(error, Unavailable)
            logger.error("webhook %s: %s", webhook_id, error, exc_info=unexpected)
            await asyncio.sleep(_PAUSE_AFTER_ERROR_SECONDS)
        finally:
            del self._sending[project_id, webhook_id]

    async def _carry_out(self, attempt: Attempt) -> None:
        webhook, body = attempt.webhook, attempt.body
        try:
            url = self._destinations.check(webhook.url)
            headers = messages.signed_headers(webhook.id, webhook.signers, body)
            failure = await calls.post(url, headers, body, seconds=attempt.seconds_left)
        except RefusedUrl as error:
            failure = Failure(f"the URL {error}")
        except asyncio.CancelledError:
            await self._stored(self._attempts.abandon, attempt)
            raise
        except Exception:
            logger.exception("webhook %s could not be called", webhook.id)
            failure = Failure("the service could not make the call, and its log says why")
        if failure is None:
            await self._stored(self._attempts.succeed, attempt)
        else:
            await self._stored(self._attempts.fail, attempt, failure)

    async def _stored(self, step: Callable[..., Result], *arguments: Any) -> Result:
        return await self._loop.run_in_executor(self._database_threads, step, *arguments)
