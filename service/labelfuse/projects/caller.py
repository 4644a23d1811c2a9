"""Who is calling, and what their key allows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from labelfuse.errors import Forbidden
from labelfuse.projects.store import Project, ProjectNotFound

Scope = Literal["read", "write", "admin"]


@dataclass(frozen=True)
class Caller:
    project: str | None
    """None for the admin key, which reaches every project."""
    scopes: Sequence[str]
    fingerprint: str = "admin"
    """Tells keys apart, and cannot be turned back into one."""
    rate_limit: int | None = None
    key_id: str | None = None
    key_name: str = "admin"
    project_id: int | None = None
    """A name can pass to a new project while a deleted one's key is still in a cache."""

    def reaches(self, project: Project) -> bool:
        return self.project is None or self.project_id == project.id

    def own(self, project: Project) -> Project:
        """Pass on what was looked up by name, unless it is another project of that name."""
        if not self.reaches(project):
            raise ProjectNotFound(project.name)
        return project

    def require(self, scope: Scope, project: str) -> None:
        # Decided before any look-up, so another's project and a missing one look alike.
        if self.project not in (None, project):
            raise ProjectNotFound(project)
        if scope not in self.scopes and "admin" not in self.scopes:
            raise Forbidden(f"this key lacks the {scope} scope")

    def require_admin_key(self) -> None:
        if self.project is not None:
            raise Forbidden("only the service's admin key may do this")


ADMIN = Caller(None, ("admin",))
"""The holder of the admin key."""
