"""Recording what was done with admin rights, and reading it back."""

from collections.abc import Mapping
from typing import Any

from labelfuse.projects.audit import store as audit
from labelfuse.projects.caller import Caller
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database


class AuditLog:
    def __init__(self, database: Database) -> None:
        self._database = database

    def record(
        self,
        caller: Caller,
        project: Project,
        action: str,
        details: Mapping[str, Any] | None = None,
    ) -> None:
        with self._database.write() as connection:
            audit.record(connection, caller, project, action, details)

    def recorded(
        self, project: Project | None, *, before: int | None, limit: int
    ) -> list[dict[str, Any]]:
        with self._database.read() as connection:
            return audit.newest(
                connection, project.id if project else None, before=before, limit=limit
            )
