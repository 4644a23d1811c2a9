"""Dependencies that give a route its services, and its project if the key allows."""

import asyncio
import re
from collections.abc import Awaitable, Callable, Mapping, MutableMapping
from functools import partial
from typing import Annotated, Any, Protocol

from fastapi import Depends, Query, Request

from labelfuse.projects.caller import Caller, Scope
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project, ProjectNotFound
from labelfuse.runtime.web.fields import PROJECT_NAME, Name

PROJECTS = "/v1/projects"


async def _backend(request: Request) -> Any:
    return request.app.state.backend


async def _caller(request: Request) -> Caller:
    caller: Caller = request.auth
    return caller


async def _admin_key(request: Request) -> None:
    request.auth.require_admin_key()
    await asyncio.to_thread(request.app.state.backend.keys.confirm, request.auth)


async def look_up_questions(
    backend: Any, request: MutableMapping[str, Any], scope: Scope, name: str
) -> Questions:
    """Read them afresh, since another replica may have changed or deleted them."""
    caller: Caller = request["auth"]

    def look_up() -> Questions:
        if scope == "admin":  # or a key that was just revoked could make itself another
            backend.keys.confirm(caller)
        found: Questions = backend.projects.read_questions(name)
        caller.own(found.whole)
        return found

    caller.require(scope, name)
    if not re.fullmatch(PROJECT_NAME, name):
        raise ProjectNotFound(name)
    found = await asyncio.to_thread(look_up)
    request["project"] = name  # for the log
    return found


QuestionQuery = Annotated[Name | None, Query(description="Which one, in a project of several.")]


def _questions_with(scope: Scope) -> Callable[..., Awaitable[Questions]]:
    async def questions(request: Request, name: str, question: QuestionQuery = None) -> Questions:
        found = await look_up_questions(request.app.state.backend, request.scope, scope, name)
        return found.naming(question)

    return questions


def _project_with(scope: Scope) -> Callable[..., Awaitable[Project]]:
    questions = _questions_with(scope)

    async def project(request: Request, name: str, question: QuestionQuery = None) -> Project:
        return (await questions(request, name, question)).one()

    return project


async def _whole_project(request: Request, name: str) -> Questions:
    return await look_up_questions(request.app.state.backend, request.scope, "admin", name)


class Recorder(Protocol):
    def __call__(
        self, project: Project, action: str, details: Mapping[str, Any] | None = None
    ) -> None:
        """Put what the caller has just done into the audit log."""


async def _audit(request: Request) -> Recorder:
    return partial(request.app.state.backend.audit_log.record, request.auth)


Audit = Annotated[Recorder, Depends(_audit)]
BACKEND = Depends(_backend)
"""All of the process's services. Each feature's routes name those they use in a protocol."""
CurrentCaller = Annotated[Caller, Depends(_caller)]
ADMIN_KEY_ONLY = Depends(_admin_key)
Readable = Annotated[Project, Depends(_project_with("read"))]
Writable = Annotated[Project, Depends(_project_with("write"))]
Administered = Annotated[Project, Depends(_project_with("admin"))]
"""These three give one question, which a project of several must name."""

ReadableQuestions = Annotated[Questions, Depends(_questions_with("read"))]
WritableQuestions = Annotated[Questions, Depends(_questions_with("write"))]
AdministeredQuestions = Annotated[Questions, Depends(_questions_with("admin"))]
"""These give the question that is named, or else all of them."""

WholeProject = Annotated[Questions, Depends(_whole_project)]
"""For an admin route that no single question has."""
