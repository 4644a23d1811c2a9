"""Takes a project's evidence out of its pool's models and those of the other members."""

from collections import defaultdict
from collections.abc import Collection, Iterable

from sqlalchemy import Connection

from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.service import discard, retrain
from labelfuse.engine.pools import store as pool_store
from labelfuse.engine.pools.schedule import Queued, request_training
from labelfuse.engine.pools.store import Group
from labelfuse.projects import store as projects


def withdraw(
    connection: Connection,
    pool: str,
    names: Collection[str],
    *,
    for_good: bool = False,
    host: int | None = None,
) -> list[Queued]:
    """Call it once these projects have lost evidence, or `for_good` once they have gone.

    A model goes on answering until it has been replaced, or every member's labels would change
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


def _drop(connection: Connection, group: Group) -> None:
    pool_store.remove(connection, group)
    pool_store.revise(connection, [one.id for one in pool_store.members(connection, group)])
