from dataclasses import asdict
from typing import Annotated, Any, Protocol

from fastapi import APIRouter

from labelfuse.projects.access import BACKEND, PROJECTS, Audit, WholeProject
from labelfuse.projects.keys.schemas import IssuedKey, KeyList, KeyView, NewKey
from labelfuse.projects.keys.service import KeyService
from labelfuse.runtime.web.fields import Token

router = APIRouter(prefix=PROJECTS, tags=["keys"])


class _Backend(Protocol):
    keys: KeyService


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/keys", status_code=201)
def issue_key(body: NewKey, project: WholeProject, services: Services, audit: Audit) -> IssuedKey:
    """Make a key for this project."""
    key, secret = services.keys.issue(project.whole, body.name, body.scopes, body.rate_limit)
    audit(project.whole, "key.create", {"id": key.id, "name": key.name, "scopes": key.scopes})
    return IssuedKey(key=secret, **asdict(key))


@router.get("/{name}/keys", response_model=KeyList)
def list_keys(project: WholeProject, services: Services) -> Any:
    """List the project's keys, without their secrets."""
    return {"keys": services.keys.of_project(project.whole)}


@router.delete("/{name}/keys/{key_id}", response_model=KeyView)
def revoke_key(key_id: Token, project: WholeProject, services: Services, audit: Audit) -> Any:
    """Revoke a key."""
    key = services.keys.revoke(project.whole, key_id)
    audit(project.whole, "key.revoke", {"id": key.id, "name": key.name})
    return key
