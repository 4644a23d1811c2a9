"""Answers the two busy routes without FastAPI, whose own steps would cost more than the work.

A shortcut takes only a request that is plainly in order. Any other goes on to the route proper,
which stays the one definition of what is valid and of every error's wording.
"""

import asyncio
import re
from datetime import datetime
from itertools import starmap
from typing import Annotated, Any, get_args
from urllib.parse import parse_qsl

import msgspec
import orjson
from pydantic import TypeAdapter
from starlette.types import ASGIApp, Receive, Scope, Send

from labelfuse.annotations.routes import counted
from labelfuse.api.backend import Backend
from labelfuse.errors import LabelfuseError
from labelfuse.limits import MAX_BATCH_ITEMS, MAX_CLASSES, MAX_ID_CHARACTERS, MAX_TASKS_PER_QUERY
from labelfuse.methods import Method, MethodName
from labelfuse.projects.access import PROJECTS
from labelfuse.projects.store import Project, ProjectNotFound
from labelfuse.web import problems
from labelfuse.web.fields import Moment
from labelfuse.web.query import is_ignored

_PATH = re.compile(rf"{PROJECTS}/([^/]+)/(labels|annotations)")
_LARGE_BODY = 100_000
"""Bytes. To read more on the event loop would hold up every other request."""
_VERBS = {"labels": "GET", "annotations": "POST"}
_METHODS, _USUAL_METHOD = frozenset(get_args(MethodName)), Method.AUTO.value
_MOMENT: TypeAdapter[datetime] = TypeAdapter(Moment)

_Name = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_ID_CHARACTERS)]
_Id = _Name | Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)]
_Label = _Id | float | Annotated[list[_Name], msgspec.Meta(max_length=MAX_CLASSES)]


class _Annotation(msgspec.Struct, forbid_unknown_fields=True, gc=False):
    task: _Id
    annotator: _Id
    label: _Label
    confidence: float | None = None
    second_choice: _Id | None = None
    annotated_at: str | int | None = None
    seconds: Annotated[float, msgspec.Meta(ge=0)] | None = None
    probabilities: None = None  # any that are given go to the route
    suggested: _Label | None = None
    left: _Id | None = None
    right: _Id | None = None


class _Batch(msgspec.Struct, forbid_unknown_fields=True):
    annotations: Annotated[list[_Annotation], msgspec.Meta(max_length=MAX_BATCH_ITEMS)]


_decode = msgspec.json.Decoder(_Batch).decode


def plain_annotations(body: bytes) -> list[Any] | None:
    """The items as the route would have validated them, or None to leave it to the route."""
    if rb"\u0000" in body:
        return None
    try:
        items: list[Any] = _decode(body).annotations
        for item in items:
            item.task, item.annotator = task, annotator = str(item.task), str(item.annotator)
            if task.isspace() or annotator.isspace():
                return None
            item.label = _as_label(item.label)
            if item.suggested is not None:
                item.suggested = _as_label(item.suggested)
            if item.second_choice is not None:
                item.second_choice = _as_name(item.second_choice)
            if item.left is not None:
                item.left = _as_name(item.left)
            if item.right is not None:
                item.right = _as_name(item.right)
            if item.annotated_at is not None:
                item.annotated_at = _MOMENT.validate_python(item.annotated_at)
    except (msgspec.DecodeError, ValueError, RecursionError):
        return None
    return items


def _as_label(given: Any) -> Any:
    if type(given) is list:
        return list(map(_as_name, given))
    return given if type(given) is float else _as_name(given)


def _as_name(given: str | int) -> str:
    if (name := str(given)).isspace():
        raise ValueError
    return name


def plain_question(query: bytes) -> tuple[list[str], str] | None:
    """The tasks and the method, or None to leave it to the route."""
    tasks, method = [], ""
    for name, value in _pairs(query):
        if (
            name == "task"
            and value.strip()
            and len(value) <= MAX_ID_CHARACTERS
            and "\0" not in value
        ):
            tasks.append(value)
        elif name == "method" and value in _METHODS and method in ("", value):
            method = value
        elif not is_ignored(name, value):
            return None
    return (tasks, method or _USUAL_METHOD) if 0 < len(tasks) <= MAX_TASKS_PER_QUERY else None


def _pairs(query: bytes) -> list[tuple[str, str]]:
    return parse_qsl(query.decode("latin-1"), keep_blank_values=True)


class Shortcuts:
    """It goes inside the gate."""

    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app = app
        self._backend = backend

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        match = _PATH.fullmatch(scope["path"]) if scope["type"] == "http" else None
        project = match and self._backend.projects.cached(match[1])
        if (
            match
            and project
            and scope["method"] == _VERBS[match[2]]
            and scope["auth"].reaches(project)
        ):
            scope["template"] = f"{PROJECTS}/{{name}}/{match[2]}"
            answer = self._read if match[2] == "labels" else self._post
            try:
                reply = await answer(scope, project)
            except ProjectNotFound:
                reply = None  # it may have been deleted, or made anew, and the route finds out
            except LabelfuseError as error:
                await problems.response_for(error)(scope, receive, send)
                return
            if reply is not None:
                await _send_json(send, orjson.dumps(reply))
                return
        await self._app(scope, receive, send)

    async def _read(self, scope: Scope, project: Project) -> Any:
        if (question := plain_question(scope["query_string"])) is None:
            return None
        scope["auth"].require("read", project.name)
        scope["project"] = project.name
        return {"labels": await self._backend.labels.of_tasks(project, *question)}

    async def _post(self, scope: Scope, project: Project) -> Any:
        if (query := scope["query_string"]) and not all(starmap(is_ignored, _pairs(query))):
            return None
        if len(body := scope.get("body", b"")) < _LARGE_BODY:
            items = plain_annotations(body)
        else:
            items = await asyncio.to_thread(plain_annotations, body)
        if items is None:
            return None
        scope["auth"].require("write", project.name)
        scope["project"] = project.name
        return counted(await self._backend.annotations.annotate(project, items))


async def _send_json(send: Send, body: bytes) -> None:
    headers = [(b"content-length", b"%d" % len(body)), (b"content-type", b"application/json")]
    await send({"type": "http.response.start", "status": 200, "headers": headers})
    await send({"type": "http.response.body", "body": body})
