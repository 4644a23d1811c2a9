"""What every `/v1` request passes before a route sees it: a valid key, and the limits.

It is middleware so that no route can be added without it, and so that a stranger's body is
never read.
"""

import asyncio

from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Receive, Scope, Send

from labelfuse.api import bodies
from labelfuse.errors import LabelfuseError, Unauthenticated
from labelfuse.limits import MAX_BODY_VALUES, MAX_WEBHOOK_VALUES
from labelfuse.projects.caller import Caller
from labelfuse.projects.keys.rate_limits import RateLimits
from labelfuse.projects.keys.service import KeyService
from labelfuse.runtime.watchdog import Watchdog
from labelfuse.runtime.web import problems


class AuthMiddleware:
    def __init__(
        self, app: ASGIApp, keys: KeyService, rate_limits: RateLimits, watchdog: Watchdog
    ) -> None:
        self._app = app
        self._keys = keys
        self._rate_limits = rate_limits
        self._watchdog = watchdog

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and _is_guarded(scope):
            headers = dict(reversed(scope["headers"]))  # the first of each, as the routes read it
            try:
                scope["auth"] = await self._admit(headers.get(b"authorization", b""))
                if bodies.has_body(headers):
                    is_webhook = scope["path"].endswith("/label-studio/webhook")
                    most = MAX_WEBHOOK_VALUES if is_webhook else MAX_BODY_VALUES
                    if (body := await bodies.read_body(receive, most)) is None:
                        return
                    scope["body"], receive = body, bodies.replaying(body, receive)
            except (LabelfuseError, HTTPException) as error:
                refusal = problems.response_for(error)
                if bodies.is_endless(headers):
                    refusal.headers["Connection"] = "close"
                await refusal(scope, receive, send)
                return
        await self._app(scope, receive, send)

    async def _admit(self, authorization: bytes) -> Caller:
        scheme, _, secret = authorization.decode("latin-1").partition(" ")
        secret = secret.strip()
        if scheme.lower() != "bearer" or not secret:
            raise Unauthenticated("send a key in the header `Authorization: Bearer KEY`")
        self._watchdog.check()
        keys = self._keys
        caller = keys.cached(secret) or await asyncio.to_thread(keys.authenticate, secret)
        self._rate_limits.count(caller)
        return caller


def _is_guarded(scope: Scope) -> bool:
    path: str = scope["path"]
    return path.startswith(("/v1", f"{scope.get('root_path', '')}/v1"))
