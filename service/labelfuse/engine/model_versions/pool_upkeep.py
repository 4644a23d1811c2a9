"""Has a pool's models trained again, above all when a project's evidence must leave them."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import Connection

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.model_versions import pool_store
from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.pool_store import Group
from labelfuse.engine.model_versions.service import discard, retrain
from labelfuse.methods import JobKind
from labelfuse.projects import store as projects
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock

POLL_SECONDS = 5
RETRY_SECONDS = 600

Queued = tuple[int, str]
"""A project's id, and that of a job in it."""


def withdraw(
    connection: Connection,
    pool: str,
    names: Collection[str],
    *,
    for_good: bool = False,
    host: int | None = None,
) -> list[Queued]:
    """Call it once these projects have lost evidence, or `for_good` once they have gone.

    A model goes on answering until it has been replaced, or every sister's labels would change
    twice. It goes at once if it had no other source.
    """
    pool_store.hold(connection, pool)
    pool_store.count_removal(connection, pool)
    gone, queued = set(names), []
    for stored in pool_store.models_in(connection, pool):
        is_affected = not gone.isdisjoint(stored.members)
        if is_affected and for_good and gone.issuperset(stored.members):
            _drop(connection, stored.group)
        if is_affected or stored.due_at:  # its job may have been in a project that has gone
            queued += request_training(connection, stored.group, host=host)
    shared = pool_store.shared_versions(connection, pool=pool)
    tainted = (one[:2] for one in shared if not gone.isdisjoint(one[2]))
    return queued + retire(connection, tainted)


def retire(connection: Connection, unwanted: Iterable[tuple[int, int]]) -> list[Queued]:
    """Delete these (project id, version). A live one stays until its successor has been trained."""
    numbers, queued = defaultdict[int, set[int]](set), []
    for project_id, version in unwanted:
        numbers[project_id].add(version)
    for project_id, tainted in sorted(numbers.items()):
        locked = projects.by_id(connection, project_id, lock=True)
        stored = [v for v in versions.of_project(connection, project_id) if v.version in tainted]
        live = [one for one in stored if one.version in locked.live_models.values()]
        marked = sorted({*locked.tainted_versions, *(one.version for one in live)})
        locked = projects.change(connection, project_id, tainted_versions=marked)
        discard(connection, locked, [one for one in stored if one not in live])
        if live:
            queued += [(project_id, job) for job in retrain(connection, locked, live)]
    return queued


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
    """For changes that were put off, and for jobs that were cancelled or failed."""
    with database.read() as connection:
        due = pool_store.due_by(connection, clock.now())
    for one in due:
        with database.write() as connection:
            pool_store.hold(connection, one.pool)
            now = pool_store.model_of(connection, one.group)
            if now and now.due_at == one.due_at:  # every replica does this
                request_training(connection, one.group)


def _drop(connection: Connection, group: Group) -> None:
    pool_store.remove(connection, group)
    pool_store.revise(connection, [one.id for one in pool_store.members(connection, group)])
