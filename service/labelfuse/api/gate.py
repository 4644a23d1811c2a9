"""What every `/v1` request passes before a route sees it: a valid key, and a body within limits.

It is middleware so that no route can be added without it, and so that a stranger's body is
never read.
"""

import asyncio

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from labelfuse.api import problems
from labelfuse.errors import LabelfuseError, Unauthenticated
from labelfuse.limits import MAX_BODY_BYTES
from labelfuse.services.keys import Caller, Keys

_TOO_LARGE = f"a body is at most {MAX_BODY_BYTES // 2**20} MiB; send smaller batches"


class Gate:
    def __init__(self, app: ASGIApp, keys: Keys) -> None:
        self._app = app
        self._keys = keys

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and _is_guarded(scope):
            headers = Headers(scope=scope)
            try:
                scope["auth"] = await self._caller(headers.get("authorization", ""))
                _check_body_headers(headers)
            except (LabelfuseError, HTTPException) as error:
                await problems.response_for(error)(scope, receive, send)
                return
            receive = _limited(receive)
        await self._app(scope, receive, send)

    async def _caller(self, authorization: str) -> Caller:
        scheme, _, secret = authorization.partition(" ")
        secret = secret.strip()
        if scheme.lower() != "bearer" or not secret:
            raise Unauthenticated("send a key in the header `Authorization: Bearer KEY`")
        return self._keys.cached(secret) or await asyncio.to_thread(self._keys.authenticate, secret)


def _is_guarded(scope: Scope) -> bool:
    path: str = scope["path"]
    return path.startswith(("/v1", f"{scope.get('root_path', '')}/v1"))


def _check_body_headers(headers: Headers) -> None:
    length = int(headers.get("content-length", 0))  # the server has checked that it is a number
    if length > MAX_BODY_BYTES:
        raise HTTPException(413, _TOO_LARGE)
    if length or "transfer-encoding" in headers:
        media_type = headers.get("content-type", "").partition(";")[0].strip().lower()
        if media_type != "application/json":
            raise HTTPException(415, "send JSON, with the header `Content-Type: application/json`")
        if headers.get("content-encoding", "identity") != "identity":
            raise HTTPException(415, "send the body uncompressed, without `Content-Encoding`")


def _limited(receive: Receive) -> Receive:
    """A chunked body states no length, so it is counted as it comes."""
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > MAX_BODY_BYTES:
            raise HTTPException(413, _TOO_LARGE)
        return message

    return receive_within_limit
