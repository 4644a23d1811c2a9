"""Dependencies that give a route its services, and its project if the key allows."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import Annotated

from fastapi import Depends, Request

from labelfuse.api.backend import Backend
from labelfuse.api.fields import PROJECT_NAME
from labelfuse.services.keys import Caller, Scope
from labelfuse.storage.projects import Project, ProjectNotFound

PROJECTS = "/v1/projects"


async def _backend(request: Request) -> Backend:
    backend: Backend = request.app.state.backend
    return backend


async def _caller(request: Request) -> Caller:
    caller: Caller = request.auth
    return caller


async def _admin_key(request: Request) -> None:
    request.auth.require_admin_key()


def _project_with(scope: Scope) -> Callable[[Request, str], Awaitable[Project]]:
    async def project(request: Request, name: str) -> Project:
        request.auth.require(scope, name)
        projects = (await _backend(request)).projects
        if (found := projects.cached(name)) is None:
            if not re.fullmatch(PROJECT_NAME, name):
                raise ProjectNotFound(name)
            found = await asyncio.to_thread(projects.read, name)
        request.scope["project"] = name  # for the log
        return found

    return project


Services = Annotated[Backend, Depends(_backend)]
CurrentCaller = Annotated[Caller, Depends(_caller)]
ADMIN_KEY_ONLY = Depends(_admin_key)
Readable = Annotated[Project, Depends(_project_with("read"))]
Writable = Annotated[Project, Depends(_project_with("write"))]
Administered = Annotated[Project, Depends(_project_with("admin"))]
