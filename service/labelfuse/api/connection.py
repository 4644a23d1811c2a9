"""What uvicorn leaves open on a connection: a limit on a request's head, and refusals that arrive.

Its parser takes a URL and headers of any length, in quadratic time and before any middleware.
"""

import asyncio
import secrets
from http import HTTPStatus
from typing import Any, cast

from starlette.exceptions import HTTPException
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from labelfuse.limits import MAX_DISCARDED_BYTES, MAX_HEADER_BYTES, MAX_URL_BYTES
from labelfuse.runtime.web import problems

LINGER_SECONDS = 30

_LONG_URL = f"a URL must be under {MAX_URL_BYTES // 1024} KiB; ask for fewer tasks at once"
_LONG_HEADERS = f"a request's headers are at most {MAX_HEADER_BYTES // 1024} KiB in all"
_LINE_BYTES = len(": \r\n")
_MOST_UNPARSED_BYTES = MAX_URL_BYTES + MAX_HEADER_BYTES + 1024


class _LingeringTransport:
    """Closing a socket that still receives resets it, and the client then loses the reply.

    So in the middle of a request, this only stops writing, and lets the client finish sending.
    """

    def __init__(self, transport: asyncio.Transport) -> None:
        self._transport = transport
        self._discarded = 0
        self.expects_more = False
        self.deadline: asyncio.TimerHandle | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self.deadline is None:
            self._transport.write(data)

    def is_closing(self) -> bool:
        return self.deadline is not None or self._transport.is_closing()

    def close(self) -> None:
        if self.expects_more and not self.is_closing() and self._transport.can_write_eof():
            self.deadline = asyncio.get_running_loop().call_later(LINGER_SECONDS, self.close)
            self._transport.write_eof()
            self._transport.resume_reading()
            return
        if self.deadline is not None:
            self.deadline.cancel()
        self._transport.close()

    def discard(self, data: bytes) -> None:
        self._discarded += len(data)
        if self._discarded > MAX_DISCARDED_BYTES:
            self.close()


class Connection(HttpToolsProtocol):
    url = b""
    _unparsed = 0
    """Bytes since the parser last finished a head or a piece of a body."""
    _is_in_body = False
    _refusal: tuple[int, str] | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        self._line = _LingeringTransport(transport)
        super().connection_made(cast(asyncio.Transport, self._line))

    def connection_lost(self, exc: Exception | None) -> None:
        self._line.expects_more = False
        self._line.close()
        super().connection_lost(exc)

    def shutdown(self) -> None:
        self._line.expects_more = False
        super().shutdown()

    def data_received(self, data: bytes) -> None:
        if self._line.deadline is not None:
            self._line.discard(data)
            return
        self._unparsed += len(data)
        super().data_received(data)
        # The parser reports a header only once it ends, and an endless one never does.
        if self._unparsed > _MOST_UNPARSED_BYTES and not self._line.is_closing():
            self._refuse(*self._too_long())

    def on_message_begin(self) -> None:
        self._line.expects_more = True
        super().on_message_begin()

    def on_headers_complete(self) -> None:
        size = sum(len(name) + len(value) + _LINE_BYTES for name, value in self.headers)
        if len(self.url) >= MAX_URL_BYTES or size > MAX_HEADER_BYTES:
            self._refusal = self._too_long()
            raise ValueError  # it stops the parser, and uvicorn calls `send_400_response`
        super().on_headers_complete()
        self._unparsed, self._is_in_body = 0, True

    def on_body(self, body: bytes) -> None:
        self._unparsed = 0
        super().on_body(body)

    def on_message_complete(self) -> None:
        self._unparsed = 0
        self._line.expects_more = self._is_in_body = False
        super().on_message_complete()

    def send_400_response(self, msg: str) -> None:
        self._refuse(*self._refusal or (400, "the request is not valid HTTP"))

    def _too_long(self) -> tuple[int, str]:
        return (414, _LONG_URL) if len(self.url) >= MAX_URL_BYTES else (431, _LONG_HEADERS)

    def _refuse(self, status: int, cause: str) -> None:
        cycle, request_id = self.cycle, secrets.token_hex(8)
        self.logger.warning("request %s was refused with %d: %s", request_id, status, cause)
        is_under_way = cycle is not None and not cycle.response_complete
        if not ((is_under_way or self._is_in_body) and cycle.response_started):
            more = {"Connection": "close", "X-Request-ID": request_id}
            reply = problems.response_for(HTTPException(status, cause, more))
            lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode()]
            lines += map(b": ".join, (*self.server_state.default_headers, *reply.raw_headers))
            self._line.write(b"\r\n".join([*lines, b"", bytes(reply.body)]))
        if is_under_way:  # its route may be waiting for the body
            cycle.disconnected = True
            cycle.message_event.set()
        self._line.close()
