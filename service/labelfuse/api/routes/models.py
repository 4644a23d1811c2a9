from dataclasses import asdict
from typing import Annotated

from fastapi import APIRouter, Path
from pydantic import BaseModel, Field

from labelfuse.api.access import Administered, Readable, Services
from labelfuse.api.fields import Body, StoredMoment, Token
from labelfuse.storage.versions import Version
from labelfuse_models.metrics import Scores

router = APIRouter(tags=["models"])


class Rollback(Body):
    kind: Token


class VersionView(BaseModel):
    version: int
    kind: str
    live: bool
    held_out: Scores | None = Field(description="Null where no gold was held out.")
    held_back: str | None = Field(description="Why it did not go live when it was trained.")
    annotations: int
    gold_tasks: int
    job_id: str
    automatic: bool
    sha256: str
    created_at: StoredMoment


class VersionList(BaseModel):
    models: list[VersionView]


def _view(version: Version, *, live: bool) -> VersionView:
    return VersionView(live=live, **asdict(version))


@router.get("/{name}/models")
def list_models(project: Readable, services: Services) -> VersionList:
    """List the model versions, newest first, with their held-out scores."""
    versions = services.versions.of_project(project)
    return VersionList(models=[_view(version, live=live) for version, live in versions])


@router.post("/{name}/models/{version}/promote")
def promote(
    version: Annotated[int, Path(ge=1, lt=2**31)], project: Administered, services: Services
) -> VersionView:
    """Make a version live, whatever its scores."""
    return _view(services.versions.promote(project, version), live=True)


@router.post("/{name}/models/rollback")
def roll_back(body: Rollback, project: Administered, services: Services) -> VersionView:
    """Return to the version of this kind that was live before."""
    return _view(services.versions.roll_back(project, body.kind), live=True)
