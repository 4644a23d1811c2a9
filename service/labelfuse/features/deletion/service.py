"""Deleting tasks, or a whole project, whose busy tables `cleanup` empties later."""

from collections.abc import Sequence

from sqlalchemy import Connection

from labelfuse.engine.campaign import ledger
from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.jobs.service import discard_working_files
from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.service import discard
from labelfuse.engine.model_versions.withdrawal import withdraw
from labelfuse.engine.pools import store as pool_store
from labelfuse.engine.progress.deleted import hold_for_deletion, record_deletion
from labelfuse.engine.queues import outbox
from labelfuse.engine.reports import store as reports
from labelfuse.engine.tasks import store as tasks
from labelfuse.errors import Conflict
from labelfuse.features.deletion import store as removal
from labelfuse.features.releases import store as releases
from labelfuse.projects import store as projects
from labelfuse.projects.audit import store as audit
from labelfuse.projects.caller import Caller
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database


class DeletionService:
    def __init__(self, database: Database) -> None:
        self._database = database

    def delete_project(self, caller: Caller, questions: Questions) -> None:
        with self._database.write() as connection:
            pool_store.hold_that_of(connection, whole := questions.whole)
            for one in projects.questions_of(
                connection, projects.by_id(connection, whole.id, lock=True)
            ):
                _delete_question(connection, one.id)
            audit.forget(connection, whole.id)
            audit.record(connection, caller, whole, "project.delete")

    def delete_tasks(
        self, caller: Caller, questions: Questions, names: Sequence[str], *, from_releases: bool
    ) -> int:
        """Return how many there were. A release only loses tasks if the caller says so."""
        names, existing = sorted(set(names)), set[str]()
        with self._database.write() as connection:
            for locked in hold_for_deletion(connection, questions.every):
                _take_from_releases(connection, locked, names, is_allowed=from_releases)
                existing.update(its_own := tasks.existing(connection, locked.id, names))
                ledger.forget_tasks(connection, locked.id, locked.question_kind, names)
                removal.delete_tasks(connection, locked.id, names)
                record_deletion(connection, locked.id, its_own)
                outbox.add(connection, locked.id, its_own)
                reports.remove(connection, locked.id)  # it may name them
            audit.record(
                connection, caller, questions.whole, "tasks.delete", {"tasks": len(existing)}
            )
        return len(existing)


def _delete_question(connection: Connection, project_id: int) -> None:
    locked = projects.by_id(connection, project_id, lock=True)
    discard(connection, locked, versions.of_project(connection, project_id))
    for job in jobs.unfinished(connection, project_id):
        discard_working_files(connection, job)
    jobs.remove_all(connection, project_id)
    removal.delete_project(connection, project_id)
    if locked.pool is not None:
        withdraw(connection, locked.pool, [locked.name], for_good=True)


def _take_from_releases(
    connection: Connection, project: Project, names: Sequence[str], *, is_allowed: bool
) -> None:
    for release in releases.of_project(connection, project.id):
        if release.is_being_made:
            raise Conflict(f"release {release.name!r} is being made; try again after it")
        if (
            releases.remove_tasks(connection, project.id, release, names)
            and release.summary
            and not is_allowed
        ):
            raise Conflict(
                f"release {release.name!r} holds some of these tasks, so nothing was deleted; "
                "from_releases takes them out of it too"
            )
