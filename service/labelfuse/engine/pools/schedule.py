"""When a pool's model is trained again. Each time, all of its projects work out their statuses."""

from collections.abc import Sequence

from sqlalchemy import Connection

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.pools import store as pool_store
from labelfuse.engine.pools.store import Group, Member, PoolModel
from labelfuse.methods import JobKind
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock

# By a share of the whole, so that all of a pool's training costs about ten of its last fit.
GROWTH = 0.1
LEAST_ANNOTATIONS, LEAST_GOLD = 20, 5
LEAST_GAP_SECONDS, GAP_SECONDS_PER_ANNOTATION = 600, 0.01
FEW_PROJECTS, FEW_ANNOTATIONS = 100, 200_000
POLL_SECONDS = 5
RETRY_SECONDS = 600

Queued = tuple[int, str]
"""A project's id, and that of a job in it."""


def has_grown(stored: PoolModel | None, members: Sequence[Member]) -> bool:
    """Whether the group has grown or shrunk enough to train again. First annotations count."""
    annotations, gold = sum(one.annotations for one in members), sum(one.gold for one in members)
    if stored is None or stored.sha256 is None:
        return annotations > 0
    changes = (
        (annotations, stored.annotations, LEAST_ANNOTATIONS),
        (gold, stored.gold_tasks, LEAST_GOLD),
    )
    return any(abs(now - then) >= max(least, GROWTH * then) for now, then, least in changes)


def is_small(members: Sequence[Member]) -> bool:
    """Whether any `auto` job that a person starts should train the pool's model too."""
    size = sum(one.annotations for one in members)
    return len(members) <= FEW_PROJECTS and size <= FEW_ANNOTATIONS


def due_after_small_change(stored: PoolModel, members: Sequence[Member]) -> int | None:
    if all(one.changed_at <= stored.read_at for one in members):
        return None
    gap = max(LEAST_GAP_SECONDS, GAP_SECONDS_PER_ANNOTATION * stored.annotations)
    return stored.read_at + int(gap * 1e6)


def request_training(
    connection: Connection, group: Group, *, host: int | None = None
) -> list[Queued]:
    """Hold the pool's lock. A job belongs to a project, which is `host` if that is a member."""
    ids = [one.id for one in pool_store.members(connection, group)]
    if not ids:
        pool_store.remove(connection, group)
        return []
    hosts: Sequence[int] = [host] if host is not None and host in ids else ids
    pool_store.save(connection, group, due_at=clock.now() + RETRY_SECONDS * 10**6)
    # One that is running has read the pool already.
    job = jobs.queued_among(connection, hosts, JobKind.POOL)
    job = job or jobs.add(connection, hosts[0], JobKind.POOL, {}, automatic=True)
    return [(job.project_id, job.id)]


def queue_due_jobs(database: Database) -> None:
    """Queue the trainings that were put off, or whose jobs were cancelled or failed."""
    with database.read() as connection:
        due = pool_store.due_by(connection, clock.now())
    for one in due:
        with database.write() as connection:
            pool_store.hold(connection, one.pool)
            now = pool_store.model_of(connection, one.group)
            if now and now.due_at == one.due_at:  # every replica does this
                request_training(connection, one.group)
