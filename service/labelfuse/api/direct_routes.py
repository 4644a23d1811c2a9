"""Calls the two busy routes directly, since FastAPI's own steps cost more than their work.

They are declared to FastAPI like any other, which documents them, and are validated by the same
schemas. Their project comes from the cache, and the services notice when that is out of date.
"""

import asyncio
import json
import re
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel
from starlette.exceptions import HTTPException
from starlette.responses import Response
from starlette.types import ASGIApp, Receive, Scope, Send

from labelfuse.api.backend import Backend
from labelfuse.engine.annotations.routes import post_annotations
from labelfuse.engine.annotations.schemas import AnnotationBatch
from labelfuse.engine.labels.routes import LabelQuery, read_labels
from labelfuse.errors import Fault, InvalidInput, LabelfuseError
from labelfuse.projects import caller
from labelfuse.projects.access import PROJECTS, look_up_questions
from labelfuse.projects.questions import Questions, WrongQuestion
from labelfuse.projects.store import ProjectGone
from labelfuse.runtime.web import problems, query

_PATH = re.compile(rf"{PROJECTS}/([^/]+)/(labels|annotations)")
_LABEL_PARAMETERS = {name: name == "task" for name in (*LabelQuery.model_fields, "question")}
_LARGE_BODY = 20_000
"""Bytes. To validate more on the event loop would hold up every other request."""


class _Route(NamedTuple):
    needs: caller.Scope
    parameters: dict[str, bool]
    endpoint: Callable[[Any, Questions, Any], Awaitable[Response]]


_ROUTES = {
    ("GET", "labels"): _Route("read", _LABEL_PARAMETERS, read_labels),
    ("POST", "annotations"): _Route("write", {"question": False}, post_annotations),
}


class DirectRoutes:
    """It goes inside the auth middleware."""

    def __init__(self, app: ASGIApp, backend: Backend) -> None:
        self._app = app
        self._backend = backend

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        match = _PATH.fullmatch(scope["path"]) if scope["type"] == "http" else None
        if not match or not (route := _ROUTES.get((scope["method"], match[2]))):
            await self._app(scope, receive, send)
            return
        scope["template"] = f"{PROJECTS}/{{name}}/{match[2]}"
        try:
            response = await self._answer(scope, route, match[1])
        except (LabelfuseError, RequestValidationError, HTTPException) as error:
            response = problems.response_for(error)
        await response(scope, receive, send)

    async def _answer(self, scope: Scope, route: _Route, name: str) -> Response:
        pairs = parse_qsl(scope["query_string"].decode("latin-1"), keep_blank_values=True)
        parameters = query.checked(pairs, route.parameters)
        scope["auth"].require(route.needs, name)
        questions = self._backend.projects.cached_questions(name)
        if questions is None or not scope["auth"].reaches(questions.whole):
            questions = await look_up_questions(self._backend, scope, route.needs, name)
        scope["project"], question = name, parameters.pop("question", None)  # for the log
        given: BaseModel
        if route.endpoint is read_labels:
            given = problems.validated(LabelQuery, parameters, "query")
        elif len(body := scope.get("body", b"")) < _LARGE_BODY:
            given = _batch_in(body)
        else:
            given = await asyncio.to_thread(_batch_in, body)
        try:
            return await route.endpoint(given, questions.naming(question), self._backend)
        except (ProjectGone, WrongQuestion):  # it may have been made anew, or have a new question
            questions = await look_up_questions(self._backend, scope, route.needs, name)
            return await route.endpoint(given, questions.naming(question), self._backend)


def _batch_in(body: bytes) -> BaseModel:
    if not body:
        raise InvalidInput([Fault((), "Field required")])
    try:
        parsed = json.loads(body)
    except json.JSONDecodeError as error:
        cause = f"is not JSON: {error.msg} at character {error.pos}"
        raise InvalidInput([Fault((), cause)]) from None
    except (ValueError, RecursionError) as error:
        raise HTTPException(400) from error
    return problems.validated(AnnotationBatch, parsed, "body")
