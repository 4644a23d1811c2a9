"""A project's joining and leaving, inside the caller's transaction."""

from sqlalchemy import Connection

from labelfuse.engine.annotators import erasure_store
from labelfuse.engine.annotators.erasure import erase_from
from labelfuse.engine.model_versions.withdrawal import retire, withdraw
from labelfuse.engine.pools import schedule
from labelfuse.engine.pools import store as pool_store
from labelfuse.engine.pools.store import Group, Pool
from labelfuse.engine.queues import outbox
from labelfuse.engine.tasks import kept_store
from labelfuse.engine.tasks import store as tasks
from labelfuse.features.pools import store as pools
from labelfuse.projects import store as projects
from labelfuse.projects.audit import store as audit
from labelfuse.projects.caller import Caller
from labelfuse.projects.store import Project


def move(connection: Connection, caller: Caller, project: Project, name: str | None) -> Project:
    """Take the project out of its pool, if it has one, and put it into the one named, if any."""
    held = {n: pool_store.hold(connection, n) for n in sorted(filter(None, {project.pool, name}))}
    before = projects.hold_for_removal(connection, project.id)
    if before.pool == name:
        return before
    if before.pool is not None:
        shared = pool_store.shared_versions(connection, pool=before.pool)
        projects.change(connection, project.id, pool=None)
        retire(connection, (one[:2] for one in shared if one[0] == project.id))
        withdraw(connection, before.pool, [project.name], for_good=True)
        audit.record(connection, caller, project, "pool.leave", {"pool": before.pool})
    if name is not None:
        audit.record(connection, caller, project, "pool.join", {"pool": name})
    return follow(connection, caller, before, None if name is None else held[name])


def follow(connection: Connection, caller: Caller, before: Project, pool: Pool | None) -> Project:
    """Hold the project to the pool's exclusions and erasures, and let the pool learn from it."""
    name, excluded = (pool.name, pool.excluded) if pool else (None, [])
    project = projects.change(connection, before.id, pool=name, pool_excluded=excluded)
    erased = pools.erasures(connection, name) if name else {}
    changed = before.excluded ^ project.excluded
    for annotator in sorted(
        pools.annotators_of(connection, project.id) if changed or erased else ()
    ):
        erased_at = erased.get(pools.digest(name, annotator)) if name else None
        if erased_at is None and annotator not in changed:
            continue
        work = erasure_store.work_of(connection, project.id, annotator)
        # Someone who began here only after their erasure has come back, and keeps that work.
        if erased_at is not None and min(work.values()) <= erased_at:
            erase_from(connection, caller, project.id, annotator)
        elif annotator in changed:
            recount(connection, project.id, list(work), excluded=annotator in project.excluded)

    if group := Group.of(project):
        has_tasks = tasks.names_page(connection, project.id, after="", limit=1)
        stored = pool_store.model_of(connection, group)
        if has_tasks or schedule.has_grown(stored, pool_store.members(connection, group)):
            schedule.request_training(connection, group)
    return projects.by_id(connection, project.id)


def recount(connection: Connection, project_id: int, names: list[str], *, excluded: bool) -> None:
    """Have these tasks worked out again, now that one of their annotators counts or does not."""
    if excluded:
        kept_store.remove(connection, project_id, names)
    outbox.add_many(connection, project_id, names)
