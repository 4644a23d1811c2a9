"""Routes that read the audit log."""

from operator import itemgetter
from typing import Annotated, Any, Protocol

from fastapi import APIRouter

from labelfuse.projects.access import ADMIN_KEY_ONLY, BACKEND, PROJECTS, WholeProject
from labelfuse.projects.audit.schemas import AuditPage
from labelfuse.projects.audit.service import AuditLog
from labelfuse.projects.store import Project
from labelfuse.runtime.web import paging

router = APIRouter(tags=["administration"])


class _Backend(Protocol):
    audit_log: AuditLog


Services = Annotated[_Backend, BACKEND]


@router.get(PROJECTS + "/{name}/audit", response_model=AuditPage)
def read_audit_log(
    project: WholeProject,
    services: Services,
    limit: paging.Limit = 100,
    cursor: paging.Cursor = None,
) -> Any:
    """List what was done with admin rights, newest first."""
    return _page(services, project.whole, limit, cursor)


@router.get("/v1/audit", response_model=AuditPage, dependencies=[ADMIN_KEY_ONLY])
def read_whole_audit_log(
    services: Services, limit: paging.Limit = 100, cursor: paging.Cursor = None
) -> Any:
    """List the same for all projects, deleted ones too."""
    return _page(services, None, limit, cursor)


def _page(services: Services, project: Project | None, limit: int, cursor: str | None) -> Any:
    before = paging.read_cursor(cursor, paging.NUMBER_KEY)
    entries = services.audit_log.recorded(project, before=before, limit=limit + 1)
    return paging.page("entries", entries, limit, itemgetter("id"))
