from dataclasses import asdict
from typing import Annotated, Protocol

from fastapi import APIRouter

from labelfuse.engine.model_versions.schemas import (
    Rollback,
    VersionList,
    VersionNumber,
    VersionView,
)
from labelfuse.engine.model_versions.service import VersionService
from labelfuse.engine.model_versions.store import Version
from labelfuse.projects.access import BACKEND, PROJECTS, Administered, Audit, Readable

router = APIRouter(prefix=PROJECTS, tags=["models"])


class _Backend(Protocol):
    versions: VersionService


Services = Annotated[_Backend, BACKEND]


def _view(version: Version, *, live: bool) -> VersionView:
    return VersionView(live=live, **asdict(version))


@router.get("/{name}/models")
def list_models(project: Readable, services: Services) -> VersionList:
    """List the model versions, newest first, with their held-out scores."""
    versions = services.versions.of_project(project)
    return VersionList(models=[_view(version, live=live) for version, live in versions])


@router.post("/{name}/models/{version}/promote")
def promote(
    version: VersionNumber, project: Administered, services: Services, audit: Audit
) -> VersionView:
    """Make a version live, whatever its scores."""
    live = services.versions.promote(project, version)
    audit(project, "model.promote", {"kind": live.kind, "version": live.version})
    return _view(live, live=True)


@router.post("/{name}/models/rollback")
def roll_back(
    body: Rollback, project: Administered, services: Services, audit: Audit
) -> VersionView:
    """Return to the version of this kind that was live before."""
    live = services.versions.roll_back(project, body.kind)
    audit(project, "model.rollback", {"kind": live.kind, "version": live.version})
    return _view(live, live=True)
