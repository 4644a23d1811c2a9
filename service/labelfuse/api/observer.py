"""Gives each request an id, a line in the log and a count in the metrics."""

import logging
import re
import secrets
import time
from collections.abc import Callable
from typing import Any

import structlog
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from labelfuse.api.metrics import Metrics
from labelfuse.errors import LabelfuseError
from labelfuse.runtime.web import problems

logger = logging.getLogger(__name__)

_HEADER = b"x-request-id"
_USABLE_ID = re.compile(rb"[A-Za-z0-9._:=-]{1,128}")
_VERBS = frozenset({"GET", "POST", "PATCH", "DELETE", "PUT", "HEAD", "OPTIONS"})
_PROBES = frozenset({"/healthz", "/readyz", "/metrics"})


class Observer:
    def __init__(self, app: ASGIApp, metrics: Metrics, log: Callable[[Any], None] | None) -> None:
        self._app = app
        self._metrics = metrics
        self._log = log

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        began, request_id, status = time.perf_counter(), _request_id(scope), 0
        # Each request has a context of its own, so there is nothing to undo.
        structlog.contextvars.bind_contextvars(request_id=request_id.decode())

        async def send_with_id(message: Message) -> None:
            nonlocal status
            if message["type"] == "http.response.start":
                status = message["status"]
                message["headers"] = [*message.get("headers", ()), (_HEADER, request_id)]
            await send(message)

        try:
            await self._app(scope, receive, send_with_id)
        except Exception as error:
            cause = error.__cause__  # Starlette wraps a stream's error
            if status == 200 and isinstance(cause, LabelfuseError):
                logger.warning("the reply was cut short: %s", cause)
            else:
                logger.exception("an unexpected error")
            if not status:
                await problems.response_for(error)(scope, receive, send_with_id)
        self._record(scope, request_id, status, time.perf_counter() - began)

    def _record(self, scope: Scope, request_id: bytes, status: int, seconds: float) -> None:
        verb = scope["method"] if scope["method"] in _VERBS else "OTHER"
        route = _template(scope)
        self._metrics.count_request(verb, route, status, seconds)
        if self._log is not None and not (route in _PROBES and status == 200):
            # Only the name of a project that was found: a path is a stranger's text.
            self._log(
                {
                    "request_id": request_id.decode(),
                    "method": verb,
                    "route": route,
                    "project": scope.get("project"),
                    "status": status,
                    "milliseconds": round(seconds * 1000, 1),
                }
            )


def _request_id(scope: Scope) -> bytes:
    for name, value in scope["headers"]:
        if name == _HEADER and _USABLE_ID.fullmatch(value):
            return bytes(value)
    return secrets.token_hex(8).encode()


def _template(scope: Scope) -> str:
    """There are few of them, unlike paths. A request without a valid key reaches no route."""
    route = scope.get("route")
    return str(scope.get("template", "unrouted") if route is None else route.path)
