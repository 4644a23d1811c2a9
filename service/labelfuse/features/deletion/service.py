"""Deleting tasks, or a whole project, whose busy tables `cleanup` empties later."""

from collections.abc import Sequence

from labelfuse.engine.campaign import ledger
from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.jobs.service import discard_working_files
from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.service import discard
from labelfuse.engine.model_versions.withdrawal import withdraw
from labelfuse.engine.pools import store as pool_store
from labelfuse.engine.progress.deleted import record_deletion
from labelfuse.engine.queues import outbox
from labelfuse.engine.reports import store as reports
from labelfuse.engine.tasks import store as tasks
from labelfuse.errors import Conflict
from labelfuse.features.deletion import store as removal
from labelfuse.features.releases import store as releases
from labelfuse.projects import store as projects
from labelfuse.projects.audit import store as audit
from labelfuse.projects.caller import Caller
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database


class DeletionService:
    def __init__(self, database: Database) -> None:
        self._database = database

    def delete_project(self, caller: Caller, project: Project) -> None:
        with self._database.write() as connection:
            pool_store.hold_that_of(connection, project)
            locked = projects.by_id(connection, project.id, lock=True)
            discard(connection, locked, versions.of_project(connection, project.id))
            for job in jobs.unfinished(connection, project.id):
                discard_working_files(connection, job)
            jobs.remove_all(connection, project.id)
            removal.delete_project(connection, project.id)
            if locked.pool is not None:
                withdraw(connection, locked.pool, [project.name], for_good=True)
            audit.forget(connection, project.id)
            audit.record(connection, caller, project, "project.delete")

    def delete_tasks(
        self, caller: Caller, project: Project, names: Sequence[str], *, from_releases: bool
    ) -> int:
        """Return how many there were. A release only loses tasks if the caller says so."""
        names = sorted(set(names))
        with self._database.write() as connection:
            locked = projects.hold_for_removal(connection, project.id)
            for release in releases.of_project(connection, project.id):
                if release.is_being_made:
                    raise Conflict(f"release {release.name!r} is being made; try again after it")
                if (
                    releases.remove_tasks(connection, project.id, release, names)
                    and release.summary
                    and not from_releases
                ):
                    raise Conflict(
                        f"release {release.name!r} holds some of these tasks, so nothing was "
                        "deleted; from_releases takes them out of it too"
                    )
            existing = tasks.existing(connection, project.id, names)
            ledger.forget_tasks(connection, project.id, locked.question_kind, names)
            removal.delete_tasks(connection, project.id, names)
            record_deletion(connection, project.id, existing)
            outbox.add(connection, project.id, existing)
            reports.remove(connection, project.id)  # it may name them
            audit.record(connection, caller, project, "tasks.delete", {"tasks": len(existing)})
        return len(existing)
