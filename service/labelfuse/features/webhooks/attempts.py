"""The database's side of one attempt: claiming the next batch, and storing what came of it."""

import logging
import random
from dataclasses import dataclass
from typing import Any

from labelfuse.engine.progress.service import ProgressService
from labelfuse.features.webhooks import calls, messages
from labelfuse.features.webhooks import store as webhooks
from labelfuse.features.webhooks.calls import Failure
from labelfuse.features.webhooks.store import Webhook
from labelfuse.projects import store as projects
from labelfuse.projects.store import ProjectGone
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock

logger = logging.getLogger(__name__)

FIRST_WAIT_SECONDS = 1
LONGEST_WAIT_SECONDS = 300
# A hold outlasts its call by this much, for storing the outcome and for clocks that differ.
SPARE_HOLD_SECONDS = 5


@dataclass(frozen=True)
class Attempt:
    webhook: Webhook
    turn: int
    body: bytes
    last_change: int
    deadline: int
    """Counted from the claim, so a process that stalls does not send after its hold has ended."""

    @property
    def seconds_left(self) -> float:
        return (self.deadline - clock.now()) / 1e6


def wait_after(failures: int, asked: float = 0) -> float:
    """Seconds until the next attempt. The jitter spreads out webhooks that failed together."""
    usual = min(FIRST_WAIT_SECONDS * 2.0 ** min(failures - 1, 30), LONGEST_WAIT_SECONDS)
    return max(usual * random.uniform(0.8, 1), min(asked, LONGEST_WAIT_SECONDS))


class Attempts:
    def __init__(self, database: Database, progress: ProgressService) -> None:
        self._database = database
        self._progress = progress

    def begin(self, project_id: int, webhook_id: str) -> Attempt | None:
        """None if there is nothing for this process to send now."""
        try:
            with self._database.read() as connection:
                webhook = webhooks.find(connection, project_id, webhook_id)
                if webhook is None or not webhook.is_active or webhook.due_at > clock.now():
                    return None
                project = projects.by_id(connection, project_id)
            limit = webhook.sending_to - webhook.delivered_to or messages.MOST_CHANGES
            changes = self._progress.changes(project, after=webhook.delivered_to, limit=limit)
        except ProjectGone:
            return None
        body, last = messages.body_of(changes)
        with self._database.write_one() as connection:
            deadline = clock.now() + int(calls.DEADLINE_SECONDS * 1e6)
            until = deadline + int(SPARE_HOLD_SECONDS * 1e6)
            turn = webhooks.claim(connection, webhook, sending_to=last, until=until)
        return None if turn is None else Attempt(webhook, turn, body, last, deadline)

    def succeed(self, attempt: Attempt) -> None:
        self._release(
            attempt, delivered_to=attempt.last_change, failures=0, last_delivered_at=clock.now()
        )

    def fail(self, attempt: Attempt, failure: Failure) -> None:
        webhook, now = attempt.webhook, clock.now()
        failures = webhook.failures + 1
        due_at = now + int(wait_after(failures, failure.retry_after) * 1e6)
        self._release(
            attempt,
            failures=failures,
            last_error=failure.cause,
            last_error_at=now,
            due_at=due_at,
            stopped_at=now if failure.is_gone else None,
        )
        if failures == 1 or failure.is_gone:
            logger.warning(
                "webhook %s of project %s: %s", webhook.id, webhook.project_id, failure.cause
            )

    def abandon(self, attempt: Attempt) -> None:
        """Let another process repeat the call at once."""
        self._release(attempt)

    def _release(self, attempt: Attempt, **outcome: Any) -> None:
        with self._database.write_one() as connection:
            webhooks.release(connection, attempt.webhook, attempt.turn, **outcome)
