"""Moves projects between pools, and reports on, excludes or erases an annotator across one."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from sqlalchemy import Connection

from labelfuse.engine.annotators import erasure_store
from labelfuse.engine.annotators.erasure import erase_from, forget_in_pool, pool_models_name
from labelfuse.engine.model_versions.withdrawal import withdraw
from labelfuse.engine.pools import store as pool_store
from labelfuse.engine.pools.schedule import Queued
from labelfuse.engine.pools.store import Pool
from labelfuse.errors import Conflict, NotFound
from labelfuse.features.pools import membership
from labelfuse.features.pools import store as pools
from labelfuse.features.pools.report import report_on
from labelfuse.features.pools.schemas import PoolErased, PoolRecounted, PoolSummary, ProjectJob
from labelfuse.limits import MAX_EXCLUDED
from labelfuse.projects import store as projects
from labelfuse.projects.audit import store as audit
from labelfuse.projects.caller import Caller
from labelfuse.projects.service import Step
from labelfuse.projects.store import Project, ProjectGone
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock

PROJECTS_AT_ONCE = 20
"""An erasure commits after this many, so that no writer waits long."""


class PoolService:
    def __init__(self, database: Database) -> None:
        self._database = database

    def admission(self, caller: Caller, name: str) -> Step:
        """Give the step that admits a project as it is created, so it is never seen outside."""
        return lambda connection, project: membership.follow(
            connection, caller, project, pool_store.hold(connection, name)
        )

    def move(self, caller: Caller, project: Project, name: str | None) -> Project:
        with self._database.write() as connection:
            return membership.move(connection, caller, project, name)

    def page(self, *, after: str, limit: int) -> list[PoolSummary]:
        with self._database.read() as connection:
            return [
                PoolSummary(name=name, projects=size, excluded_annotators=len(excluded))
                for name, size, excluded in pools.page(connection, after=after, limit=limit)
            ]

    def describe(self, name: str) -> dict[str, Any]:
        with self._database.snapshot() as snapshot:
            pool = _existing(snapshot, name)
            members, stored = (
                pools.project_names(snapshot, name),
                pool_store.models_in(snapshot, name),
            )
        models = [
            {
                "classes": one.classes,
                "projects": one.members,
                "annotations": one.annotations,
                "gold_tasks": one.gold_tasks,
                "trained_at": one.read_at if one.sha256 else None,
                "stale": one.due_at is not None,
            }
            for one in sorted(stored, key=lambda one: one.group)
            if one.sha256 or one.due_at
        ]
        return {
            "name": name,
            "projects": sorted(members.values()),
            "excluded_annotators": pool.excluded,
            "models": models,
        }

    def report(self, name: str, annotator: str) -> dict[str, Any]:
        with self._database.snapshot() as snapshot:
            pool = _existing(snapshot, name)
            return report_on(snapshot, pool, annotator, _known_work(snapshot, pool, annotator))

    def set_excluded(
        self, caller: Caller, name: str, annotator: str, reason: str | None, *, excluded: bool
    ) -> PoolRecounted:
        action = "annotator.exclude" if excluded else "annotator.include"
        with self._database.write() as connection:
            pool = pool_store.hold(connection, _existing(connection, name).name)
            if (annotator in pool.excluded) == excluded:
                return PoolRecounted(projects=0, tasks=0)
            if excluded and len(pool.excluded) >= MAX_EXCLUDED:
                raise Conflict(f"a pool can exclude at most {MAX_EXCLUDED:,} annotators")
            work = _known_work(connection, pool, annotator)
            pool_store.set_excluded(connection, name, sorted({*pool.excluded} ^ {annotator}))
            for project in projects.in_pool(connection, name, work):
                names = sorted(work[project.id])
                membership.recount(connection, project.id, names, excluded=excluded)
                # Not the reason, which may tell of another project.
                audit.record(connection, caller, project, action, {"pool": name}, annotator)
            audit.record_for_pool(connection, caller, name, action, {"reason": reason}, annotator)
        # An answer that came meanwhile may have been counted by the old list.
        with self._database.write() as connection:
            for project_id, now in erasure_store.work_in_pool(connection, name, annotator).items():
                if late := sorted(now - work.get(project_id, set())):
                    membership.recount(connection, project_id, late, excluded=excluded)
        return PoolRecounted(projects=len(work), tasks=sum(map(len, work.values())))

    def erase(self, caller: Caller, name: str, annotator: str) -> PoolErased:
        """Erase an annotator from every project. If that is cut short, asking again finishes it."""
        with self._database.write() as connection:
            pool_store.hold(connection, _existing(connection, name).name)
            is_known = pools.digest(name, annotator) in pools.erasures(connection, name)
            pools.note_erasure(connection, name, annotator, clock.now())
            members = pools.project_names(connection, name)
        ids, sizes, queued = list(members), list[int](), list[Queued]()
        for start in range(0, len(ids), PROJECTS_AT_ONCE):
            with self._database.write() as connection:
                part = ids[start : start + PROJECTS_AT_ONCE]
                queued += _erase_in(connection, caller, name, part, annotator, sizes)
        with self._database.write() as connection:
            is_known |= forget_in_pool(connection, name, annotator) or bool(sizes)
            if sources := pool_models_name(connection, name, annotator):
                is_known, queued = True, queued + withdraw(connection, name, sources)
            if is_known:
                details = {"projects": sum(map(bool, sizes)), "tasks": sum(sizes)}
                audit.record_for_pool(connection, caller, name, "annotator.erase", details)
            else:
                pools.forget_erasure(connection, name, annotator)
            members |= pools.project_names(connection, name)
        if not is_known:
            raise NotFound(f"pool {name!r} has no annotator {annotator!r}")
        jobs = [ProjectJob(project=members[at], id=job) for at, job in dict.fromkeys(queued)]
        return PoolErased(projects=sum(map(bool, sizes)), tasks=sum(sizes), jobs=jobs)


def _erase_in(
    connection: Connection,
    caller: Caller,
    name: str,
    ids: Sequence[int],
    annotator: str,
    sizes: list[int],
) -> list[Queued]:
    """Add to `sizes` how many tasks they had in each project that knew them."""
    pool_store.hold(connection, name)
    queued, touched = list[Queued](), []
    for project in projects.in_pool(connection, name, ids):
        with suppress(ProjectGone):
            if erased := erase_from(connection, caller, project.id, annotator):
                queued += [(project.id, job) for job in erased.jobs]
                touched.append(project.name)
                sizes.append(erased.tasks)
    return queued + (withdraw(connection, name, touched) if touched else [])


def _existing(connection: Connection, name: str) -> Pool:
    if (pool := pool_store.find(connection, name)) is None:
        raise NotFound(f"there is no pool {name!r}")
    return pool


def _known_work(connection: Connection, pool: Pool, annotator: str) -> dict[int, set[str]]:
    work = erasure_store.work_in_pool(connection, pool.name, annotator)
    if not work and annotator not in pool.excluded:
        raise NotFound(f"pool {pool.name!r} has no annotator {annotator!r}")
    return work
