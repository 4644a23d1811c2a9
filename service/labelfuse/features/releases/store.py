"""Releases and their labels."""

import secrets
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, insert, select, union_all, update

from labelfuse.engine.labels.together import count_by_status
from labelfuse.features.releases import ranking_store
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import release_labels, releases
from labelfuse_models.core import clock
from labelfuse_models.core.stopping import Status

ABANDONED_AFTER_SECONDS = 120
_ROWS_AT_ONCE = 2_000


class Release(NamedTuple):
    name: str
    id: str
    """Its labels are stored under this, so a new release of the same name starts empty."""
    created_at: int
    heartbeat_at: int
    summary: str | None
    """JSON. None while the release is being made or removed."""
    deleted_tasks: int

    @property
    def is_being_made(self) -> bool:
        is_alive = clock.now() - self.heartbeat_at < ABANDONED_AFTER_SECONDS * 10**6
        return self.summary is None and is_alive


class ReleasedLabel(NamedTuple):
    task: str
    label: int | str
    """A position in the release's own classes. Any other label is the one entry of a JSON list."""
    confidence: float
    status: int
    annotations: int
    method: str
    probabilities: str
    """A JSON list over those classes, or of whatever else says how sure the label is."""
    metadata: str | None


_append = bulk.insert(release_labels, ["release", *ReleasedLabel._fields])


def _row(project_id: int, release: Release) -> ColumnElement[bool]:
    return (releases.c.project_id == project_id) & (releases.c.id == release.id)


def _labels(project_id: int, release: Release) -> ColumnElement[bool]:
    return (release_labels.c.project_id == project_id) & (release_labels.c.release == release.id)


def of_project(connection: Connection, project_id: int, name: str | None = None) -> list[Release]:
    """Newest first, and the unfinished ones too."""
    statement = select(*(releases.c[field] for field in Release._fields))
    statement = statement.where(releases.c.project_id == project_id)
    if name is not None:
        statement = statement.where(releases.c.name == name)
    return list(
        map(Release._make, connection.execute(statement.order_by(releases.c.created_at.desc())))
    )


def begin(connection: Connection, project_id: int, name: str) -> Release:
    release = Release(name, secrets.token_hex(8), clock.now(), clock.now(), None, 0)
    connection.execute(insert(releases).values(project_id=project_id, **release._asdict()))
    return release


def heartbeat(
    connection: Connection, project_id: int, release: Release, summary: str | None = None
) -> bool:
    """A summary finishes the release. False means that it was given up meanwhile."""
    mine = update(releases).where(_row(project_id, release), releases.c.heartbeat_at > 0)
    return bool(connection.execute(mine.values(heartbeat_at=clock.now(), summary=summary)).rowcount)


def append(
    connection: Connection, project_id: int, release: Release, labels: Sequence[ReleasedLabel]
) -> None:
    _append(connection, project_id, [(release.id, *one) for one in labels])


def pages(
    snapshot: Connection, project_id: int, release: Release, after: str = ""
) -> Iterator[list[ReleasedLabel]]:
    """In the order of the tasks."""
    task = release_labels.c.task
    statement = select(*(release_labels.c[field] for field in ReleasedLabel._fields))
    statement = statement.where(_labels(project_id, release)).order_by(task).limit(_ROWS_AT_ONCE)
    while rows := snapshot.execute(statement.where(task > after)).all():
        yield list(map(ReleasedLabel._make, rows))
        after = rows[-1].task


def count_statuses(
    connection: Connection, parts: Sequence[tuple[int, Release]]
) -> dict[Status, int]:
    """Count the tasks of a release of several questions, from each required one's part."""
    labels = (select(release_labels).where(_labels(*one)) for one in parts)
    return count_by_status(connection, union_all(*labels), len(parts))


def remove_tasks(
    connection: Connection, project_id: int, release: Release, names: Sequence[str]
) -> int:
    """Return how many of them it held."""
    theirs = _labels(project_id, release) & release_labels.c.task.in_(names)
    removed = connection.execute(delete(release_labels).where(theirs)).rowcount
    total = releases.c.deleted_tasks + removed
    connection.execute(
        update(releases).where(_row(project_id, release)).values(deleted_tasks=total)
    )
    return removed


def remove_some(connection: Connection, project_id: int, release: Release) -> bool:
    """Hide the release and remove a page of it, so no writer waits long. Say if more is left."""
    connection.execute(
        update(releases).where(_row(project_id, release)).values(summary=None, heartbeat_at=0)
    )
    if page := next(pages(connection, project_id, release), None):
        some = _labels(project_id, release) & (release_labels.c.task <= page[-1].task)
        connection.execute(delete(release_labels).where(some))
    else:
        ranking_store.remove(connection, project_id, release.id)
        connection.execute(delete(releases).where(_row(project_id, release)))
    return bool(page)
