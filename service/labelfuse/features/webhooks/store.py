"""Webhooks, and how far along the change feed each one is."""

import secrets
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import ColumnElement, Connection, delete, exists, func, insert, select, update

from labelfuse.runtime.polling import NOW
from labelfuse.runtime.tables import project_progress, projects, webhooks
from labelfuse_models.core import clock


@dataclass(frozen=True)
class Webhook:
    project_id: int
    id: str
    url: str = field(repr=False)
    secret: str = field(repr=False)
    created_at: int
    delivered_to: int
    """The number of the last change that the receiver accepted."""
    sending_to: int
    """The last change of the latest call. Until that is accepted, a retry ends there too."""
    failures: int
    """Since the last success."""
    due_at: int
    """No call starts before then. It ends a wait after a failure, or a process's hold."""
    turn: int
    """Rises with each claim, to an odd number, and with each release, to an even one."""
    last_delivered_at: int | None
    last_error: str | None
    last_error_at: int | None
    old_secret: str | None = field(repr=False)
    old_secret_until: int | None
    stopped_at: int | None
    """When the receiver asked for no more calls."""
    pending: int

    @property
    def is_active(self) -> bool:
        return self.pending > 0 and self.stopped_at is None

    @property
    def old_secret_expires_at(self) -> int | None:
        until = self.old_secret_until
        return until if until is not None and until > clock.now() else None

    @property
    def signers(self) -> list[str]:
        old = self.old_secret if self.old_secret_expires_at else None
        return [self.secret, old] if old else [self.secret]

    @property
    def next_attempt_at(self) -> int | None:
        now = clock.now()
        is_being_sent = self.turn % 2 and self.due_at > now
        return max(self.due_at, now) if self.is_active and not is_being_sent else None


_columns = webhooks.c
# A deleted project's rows are purged only later, so every query joins the projects.
_OF_LIVE_PROJECTS = webhooks.join(projects, projects.c.id == _columns.project_id).outerjoin(
    project_progress, project_progress.c.project_id == _columns.project_id
)
_PENDING = func.coalesce(project_progress.c.last_change, 0) - _columns.delivered_to
_IS_RUNNING = _columns.stopped_at.is_(None)
_ALL = select(webhooks, _PENDING.label("pending")).select_from(_OF_LIVE_PROJECTS)


def _is(project_id: int, webhook_id: str) -> ColumnElement[bool]:
    return (_columns.project_id == project_id) & (_columns.id == webhook_id)


def add(connection: Connection, project_id: int, url: str, secret: str, *, after: int) -> str:
    webhook_id = secrets.token_hex(8)
    connection.execute(
        insert(webhooks).values(
            project_id=project_id,
            id=webhook_id,
            url=url,
            secret=secret,
            created_at=clock.now(),
            delivered_to=after,
            sending_to=after,
            failures=0,
            due_at=0,
            turn=0,
        )
    )
    return webhook_id


def find(connection: Connection, project_id: int, webhook_id: str) -> Webhook | None:
    row = connection.execute(_ALL.where(_is(project_id, webhook_id))).first()
    return None if row is None else Webhook(**row._mapping)


def of_project(connection: Connection, project_id: int) -> list[Webhook]:
    statement = _ALL.where(_columns.project_id == project_id).order_by(_columns.created_at)
    return [Webhook(**row._mapping) for row in connection.execute(statement)]


def remove(connection: Connection, project_id: int, webhook_id: str) -> None:
    connection.execute(delete(webhooks).where(_is(project_id, webhook_id)))


def rotate(
    connection: Connection, project_id: int, webhook_id: str, secret: str, *, old_until: int | None
) -> None:
    old = None if old_until is None else _columns.secret
    values = {"secret": secret, "old_secret": old, "old_secret_until": old_until}
    connection.execute(update(webhooks).where(_is(project_id, webhook_id)).values(values))


def end_wait(connection: Connection, project_id: int, webhook_id: str) -> None:
    """A hold is left alone, or a second process would send beside the first."""
    waiting = _is(project_id, webhook_id) & (_columns.turn % 2 == 0)
    connection.execute(update(webhooks).where(waiting).values(due_at=0, stopped_at=None))


DUE = (
    select(_columns.project_id, _columns.id)
    .select_from(_OF_LIVE_PROJECTS)
    .where(_PENDING > 0, _IS_RUNNING, _columns.due_at <= NOW)
)


def due(connection: Connection) -> list[tuple[int, str]]:
    """(project id, webhook id) of those with something to send now, the healthy ones first."""
    rows = connection.execute(DUE.order_by(_columns.failures, _columns.due_at))
    return [(project_id, webhook_id) for project_id, webhook_id in rows]


def claim(connection: Connection, seen: Webhook, *, sending_to: int, until: int) -> int | None:
    """The claim's turn. None if it is not due, has moved on since it was seen, or is gone."""
    statement = update(webhooks).where(
        _is(seen.project_id, seen.id),
        _columns.turn == seen.turn,
        _columns.due_at <= clock.now(),
        exists().where(projects.c.id == seen.project_id),
    )
    turn = seen.turn + 1 + seen.turn % 2
    claimed = connection.execute(statement.values(turn=turn, sending_to=sending_to, due_at=until))
    return turn if claimed.rowcount else None


def release(connection: Connection, webhook: Webhook, turn: int, **outcome: Any) -> None:
    """End the hold and store the outcome, unless another process has claimed it since."""
    mine = _is(webhook.project_id, webhook.id) & (_columns.turn == turn)
    values = {"turn": turn + 1, "due_at": clock.now(), **outcome}
    connection.execute(update(webhooks).where(mine).values(values))


def backlogs(connection: Connection) -> dict[int, tuple[int, int]]:
    """(failing webhooks, pending changes) by the id of each project, without stopped ones."""
    failing = func.count().filter(_columns.failures > 0)
    statement = select(_columns.project_id, failing, func.sum(_PENDING))
    rows = connection.execute(
        statement.select_from(_OF_LIVE_PROJECTS).where(_IS_RUNNING).group_by(_columns.project_id)
    )
    return {project_id: (count, int(pending)) for project_id, count, pending in rows}
