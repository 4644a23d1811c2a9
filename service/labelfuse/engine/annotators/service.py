"""Listing annotators' statistics, and excluding or erasing an annotator."""

from typing import Any

from sqlalchemy import Connection

from labelfuse.engine.annotators import erasure_store, store
from labelfuse.engine.annotators.erasure import (
    Erasure,
    erase_from,
    forget_in_pool,
    pool_models_name,
)
from labelfuse.engine.annotators.schemas import Erased
from labelfuse.engine.model_versions.withdrawal import withdraw
from labelfuse.engine.pools import store as pool_store
from labelfuse.engine.queues import outbox
from labelfuse.engine.tasks import kept_store
from labelfuse.errors import Conflict, NotFound
from labelfuse.limits import MAX_EXCLUDED
from labelfuse.projects import store as projects
from labelfuse.projects.audit import store as audit
from labelfuse.projects.caller import Caller
from labelfuse.projects.store import Project
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse.runtime.locks import Lock


class AnnotatorService:
    def __init__(self, database: Database) -> None:
        self._database = database

    def statistics(
        self, project: Project, *, only: str | None, after: str, limit: int
    ) -> tuple[list[dict[str, Any]], int]:
        """A page of statistics, and how many task changes they do not reflect yet."""
        with self._database.snapshot() as connection:
            rows = store.totals_page(connection, project.id, only=only, after=after, limit=limit)
            pending = outbox.backlog(connection, project.id)
        records = [
            {
                "annotator": row.annotator,
                "annotations": row.given,
                "gold_annotations": row.on_gold,
                "gold_accuracy": row.right_on_gold / row.on_gold if row.on_gold else None,
                "agreement": row.agreeing_pairs / row.pairs if row.pairs else None,
            }
            for row in rows
        ]
        return records, pending

    def set_excluded(
        self,
        caller: Caller,
        project: Project,
        annotator: str,
        reason: str | None,
        *,
        excluded: bool,
    ) -> int:
        """Return how many tasks are worked out again."""
        with self._database.write() as connection:
            locked = _hold(connection, project)
            own = set(locked.excluded_annotators)
            tasks = list(erasure_store.work_of(connection, project.id, annotator))
            # Only of its own annotators, or a project's key could ask about any name.
            if not excluded and tasks and annotator in locked.pool_excluded:
                raise Conflict(
                    f"{annotator!r} is excluded across the pool, which only the admin key can undo"
                )
            if (annotator in own) == excluded:
                return 0
            if excluded and len(own) >= MAX_EXCLUDED:
                raise Conflict(f"a project can exclude at most {MAX_EXCLUDED:,} annotators")
            if excluded and not tasks:
                raise _unknown(project, annotator)
            projects.change(connection, project.id, excluded_annotators=sorted(own ^ {annotator}))
            if excluded:
                kept_store.remove(connection, project.id, tasks)
            outbox.add_many(connection, project.id, tasks)
            action = "annotator.exclude" if excluded else "annotator.include"
            audit.record(connection, caller, project, action, {"reason": reason}, annotator)
        return len(tasks)

    def erase(self, caller: Caller, project: Project, annotator: str) -> Erased:
        """Live models that learned from them go on answering until they have been retrained."""
        with self._database.write() as connection:
            pool_store.hold_that_of(connection, project)
            erased = erase_from(connection, caller, project.id, annotator)
            pool = project.pool
            # While they work in another member, the pool still has to know them.
            if pool is not None and not erasure_store.work_in_pool(connection, pool, annotator):
                if not erased and project.name in pool_models_name(connection, pool, annotator):
                    erased = Erasure(0, [])
                if erased:
                    forget_in_pool(connection, pool, annotator)
            if erased is None:
                raise _unknown(project, annotator)
            queued = erased.jobs
            if pool is not None:
                more = withdraw(connection, pool, [project.name], host=project.id)
                queued += [job for host, job in more if host == project.id and job not in queued]
        return Erased(erased.tasks, queued)


def _hold(connection: Connection, project: Project) -> Project:
    """Keep the statistics out too, or they could count a new answer by the old rules."""
    locks.hold(connection, Lock.STATISTICS, project.id)
    return projects.by_id(connection, project.id, lock=True)


def _unknown(project: Project, annotator: str) -> NotFound:
    return NotFound(f"project {project.name!r} has no annotator {annotator!r}")
