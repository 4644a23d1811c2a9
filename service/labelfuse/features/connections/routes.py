from typing import Annotated, Any, Protocol

import httpx
from fastapi import APIRouter, Request

from labelfuse.features.connections.label_studio import events
from labelfuse.features.connections.schemas import (
    ConnectionList,
    ConnectionView,
    NewConnectedProject,
    NewConnection,
)
from labelfuse.features.connections.service import ConnectionService
from labelfuse.features.label_studio.schemas import Mirrored
from labelfuse.projects.access import (
    ADMIN_KEY_ONLY,
    BACKEND,
    Audit,
    WholeProject,
    WritableQuestions,
)
from labelfuse.runtime.database import Database

router = APIRouter(prefix="/v1", tags=["connections"])


class _Backend(Protocol):
    connections: ConnectionService
    database: Database


Services = Annotated[_Backend, BACKEND]


@router.post("/connections", status_code=201, dependencies=[ADMIN_KEY_ONLY])
def connect_matching_project(
    body: NewConnectedProject, request: Request, services: Services, audit: Audit
) -> ConnectionView:
    """Make or find the project that matches one on a labelling platform, and connect them."""
    with services.connections.reaching(body) as reached:
        whole, is_new = services.connections.matching_project(reached, body.name)
        if is_new:
            audit(whole, "project.create")
        made = services.connections.connect(whole, reached, str(request.base_url))
    audit(whole, "connection.create", _for_the_audit_log(made))
    return made


@router.post("/projects/{name}/connections", status_code=201)
def connect_project(
    body: NewConnection, project: WholeProject, request: Request, services: Services, audit: Audit
) -> ConnectionView:
    """Keep this project in step with one on a labelling platform, or replace its token."""
    with services.connections.reaching(body) as reached:
        made = services.connections.connect(project.whole, reached, str(request.base_url))
    audit(project.whole, "connection.create", _for_the_audit_log(made))
    return made


@router.get("/projects/{name}/connections")
def list_connections(project: WholeProject, services: Services) -> ConnectionList:
    """Show the project's connection, if it has one, and how far it has got."""
    return ConnectionList(connections=services.connections.of_project(project))


@router.post("/projects/{name}/connections/sync", status_code=202)
def sync_connection(project: WholeProject, services: Services) -> ConnectionView:
    """Start a sync now. It has ended once `is_syncing` is false."""
    return services.connections.sync(project)


@router.delete("/projects/{name}/connections")
def disconnect_project(project: WholeProject, services: Services, audit: Audit) -> ConnectionView:
    """Forget the token and remove the webhook. Both sides keep their data."""
    ended = services.connections.disconnect(project)
    audit(project.whole, "connection.delete", _for_the_audit_log(ended))
    return ended


@router.post("/projects/{name}/connections/label-studio/webhook")
def receive_connected_event(
    body: dict[str, Any], questions: WritableQuestions, services: Services
) -> Mirrored:
    """Take an event for all questions, from the webhook that connecting has registered."""
    did = events.receive(services.database, questions, body)
    return Mirrored(created=did["created"], updated=did["updated"], retracted=did["retracted"])


def _for_the_audit_log(view: ConnectionView) -> dict[str, Any]:
    shown = view.model_dump(include={"platform", "remote_project", "write_back", "suggest"})
    return shown | {"host": httpx.URL(view.url).netloc.decode()}
