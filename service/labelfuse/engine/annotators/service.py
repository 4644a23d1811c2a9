"""Listing annotators' statistics, and excluding or erasing an annotator."""

from itertools import repeat
from operator import add, truediv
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
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse.runtime.locks import Lock


class AnnotatorService:
    def __init__(self, database: Database) -> None:
        self._database = database

    def statistics(
        self, questions: Questions, *, only: str | None, after: str, limit: int
    ) -> tuple[list[dict[str, Any]], int]:
        """A page of statistics, and how many task changes they do not reflect yet."""
        with self._database.snapshot() as connection:
            sums: dict[str, Any] = {}
            for one in questions.asked:
                units = one.question_kind.count_units()
                for who, *counts in store.totals_page(
                    connection, one.id, only=only, after=after, limit=limit
                ):
                    earned = map(truediv, counts, units)
                    sums[who] = list(map(add, sums.get(who, repeat(0)), earned))
            pending = sum(outbox.backlog(connection, one.id) for one in questions.asked)
        rows = [store.Totals(who, *sums[who]) for who in sorted(sums)[:limit]]
        records = [
            {
                "annotator": row.annotator,
                "annotations": int(row.given),
                "gold_annotations": int(row.on_gold),
                "gold_accuracy": row.right_on_gold / row.on_gold if row.on_gold else None,
                "agreement": row.agreeing_pairs / row.pairs if row.pairs else None,
            }
            for row in rows
        ]
        return records, pending

    def set_excluded(
        self,
        caller: Caller,
        questions: Questions,
        annotator: str,
        reason: str | None,
        *,
        excluded: bool,
    ) -> int:
        """Return how many tasks are worked out again."""
        with self._database.write() as connection:
            locked = [_hold(connection, one) for one in questions.asked]
            work = [list(erasure_store.work_of(connection, one.id, annotator)) for one in locked]
            # Only of its own annotators, or a project's key could ask about any name.
            if not excluded and any(work) and annotator in locked[0].pool_excluded:
                raise Conflict(
                    f"{annotator!r} is excluded across the pool, which only the admin key can undo"
                )
            due = [
                pair
                for pair in zip(locked, work, strict=True)
                if (annotator in pair[0].excluded_annotators) != excluded
            ]
            if not due:
                return 0
            if excluded and not any(work):
                raise _unknown(questions.whole, annotator)
            for one, tasks in due:
                if excluded and len(one.excluded_annotators) >= MAX_EXCLUDED:
                    raise Conflict(f"a project can exclude at most {MAX_EXCLUDED:,} annotators")
                names = sorted({*one.excluded_annotators} ^ {annotator})
                projects.change(connection, one.id, excluded_annotators=names)
                if excluded:
                    kept_store.remove(connection, one.id, tasks)
                outbox.add_many(connection, one.id, tasks)
                action = "annotator.exclude" if excluded else "annotator.include"
                audit.record(connection, caller, one, action, {"reason": reason}, annotator)
        return len({task for _, tasks in due for task in tasks})

    def erase(self, caller: Caller, questions: Questions, annotator: str) -> Erased:
        """Live models that learned from them go on answering until they have been retrained."""
        project = questions.whole
        with self._database.write() as connection:
            pool_store.hold_that_of(connection, project)
            found = [erase_from(connection, caller, one.id, annotator) for one in questions.every]
            traces = [one for one in found if one is not None]
            pool = project.pool
            # While they work in another member, the pool still has to know them.
            if pool is not None and not erasure_store.work_in_pool(connection, pool, annotator):
                if not traces and project.name in pool_models_name(connection, pool, annotator):
                    traces = [Erasure(0, [])]
                if traces:
                    forget_in_pool(connection, pool, annotator)
            if not traces:
                raise _unknown(project, annotator)
            queued = [job for one in traces for job in one.jobs]
            if pool is not None:
                more = withdraw(connection, pool, [project.name], host=project.id)
                queued += [job for host, job in more if host == project.id and job not in queued]
        return Erased(max(one.tasks for one in traces), queued)


def _hold(connection: Connection, project: Project) -> Project:
    """Keep the statistics out too, or they could count a new answer by the old rules."""
    locks.hold(connection, Lock.STATISTICS, project.id)
    return projects.by_id(connection, project.id, lock=True)


def _unknown(project: Project, annotator: str) -> NotFound:
    return NotFound(f"project {project.name!r} has no annotator {annotator!r}")
