"""Adds to uvicorn a limit on a request's head, and a way of closing that loses no reply.

Its parser takes a URL and headers of any length, in quadratic time and before any middleware.
So a connection is measured here first, and uvicorn is given only what has passed.
"""

import asyncio
import logging
import secrets
from contextlib import suppress
from http import HTTPStatus
from typing import Any, cast

from httptools import HttpParserError, HttpParserUpgrade, HttpRequestParser
from starlette.exceptions import HTTPException
from uvicorn.protocols.http.httptools_impl import HttpToolsProtocol

from labelfuse.limits import MAX_DISCARDED_BYTES, MAX_HEADER_BYTES, MAX_URL_BYTES
from labelfuse.runtime.web import problems

logger = logging.getLogger(__name__)

LINGER_SECONDS = 30

_LONG_URL = f"a URL must be under {MAX_URL_BYTES // 1024} KiB; ask for fewer tasks at once"
_LONG_HEADERS = f"a request's headers are at most {MAX_HEADER_BYTES // 1024} KiB in all"
_LINE_BYTES = len(": \r\n")
_MOST_UNPARSED_BYTES = MAX_URL_BYTES + MAX_HEADER_BYTES + 1024


class _RequestMeter:
    """Follows the requests on a connection. Its `on_` methods are the parser's callbacks."""

    def __init__(self) -> None:
        self.is_open = False
        """Whether a request has begun and not ended."""
        self.has_reply = False
        self._url = self._headers = self._unparsed = 0

    def check(self, parser: HttpRequestParser, data: bytes) -> None:
        self._unparsed += len(data)
        try:
            with suppress(HttpParserUpgrade):  # uvicorn declines it, and answers as usual
                parser.feed_data(data)
        except HttpParserError:
            raise HTTPException(400, "the request is not valid HTTP") from None
        if self._url >= MAX_URL_BYTES:
            raise HTTPException(414, _LONG_URL)
        # The parser reports a header only once it ends, and an endless one never does.
        if self._headers > MAX_HEADER_BYTES or self._unparsed > _MOST_UNPARSED_BYTES:
            raise HTTPException(431, _LONG_HEADERS)

    def on_message_begin(self) -> None:
        self.is_open, self.has_reply = True, False
        self._url = self._headers = 0

    def on_url(self, part: bytes) -> None:
        self._url += len(part)

    def on_header(self, name: bytes, value: bytes) -> None:
        self._headers += len(name) + len(value) + _LINE_BYTES

    def on_body(self, _part: bytes) -> None:
        self._unparsed = 0

    def on_message_complete(self) -> None:
        self.is_open, self._unparsed = False, 0


class _LingeringTransport:
    """Closing a socket that still receives resets it, and the client then loses the reply.

    So in the middle of a request, this only stops writing, and lets the client finish sending.
    """

    def __init__(self, transport: asyncio.Transport, request: _RequestMeter) -> None:
        self._transport, self._request = transport, request
        self._discarded = 0
        self.deadline: asyncio.TimerHandle | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._transport, name)

    def write(self, data: bytes) -> None:
        if self.deadline is None:
            self._request.has_reply = True
            self._transport.write(data)

    def is_closing(self) -> bool:
        return self.deadline is not None or self._transport.is_closing()

    def close(self) -> None:
        if not self._request.is_open:
            self._transport.close()
        elif not self.is_closing():
            loop = asyncio.get_running_loop()
            self.deadline = loop.call_later(LINGER_SECONDS, self._transport.close)
            self._transport.write_eof()
            self._transport.resume_reading()

    def discard(self, data: bytes) -> None:
        self._discarded += len(data)
        if self._discarded > MAX_DISCARDED_BYTES:
            self._transport.close()


class Connection(asyncio.Protocol):
    def __init__(self, **options: Any) -> None:
        self._server = HttpToolsProtocol(**options)
        self._request = _RequestMeter()
        self._parser = HttpRequestParser(self._request)
        self._parser.set_dangerous_leniencies(lenient_data_after_close=True)  # as uvicorn's has

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = _LingeringTransport(cast(asyncio.Transport, transport), self._request)
        self._server.connection_made(cast(asyncio.Transport, self._transport))

    def connection_lost(self, exc: Exception | None) -> None:
        if self._transport.deadline is not None:
            self._transport.deadline.cancel()
        self._server.connection_lost(exc)

    def pause_writing(self) -> None:
        self._server.pause_writing()

    def resume_writing(self) -> None:
        self._server.resume_writing()

    def data_received(self, data: bytes) -> None:
        if self._transport.deadline is not None:
            self._transport.discard(data)
            return
        try:
            self._request.check(self._parser, data)
        except HTTPException as refusal:
            self._refuse(refusal.status_code, refusal.detail)
        else:
            self._server.data_received(data)

    def _refuse(self, status: int, cause: str) -> None:
        request_id = secrets.token_hex(8)
        logger.warning("request %s was refused with %d: %s", request_id, status, cause)
        if not (self._request.is_open and self._request.has_reply):
            more = {"Connection": "close", "X-Request-ID": request_id}
            reply = problems.response_for(HTTPException(status, cause, more))
            lines = [f"HTTP/1.1 {status} {HTTPStatus(status).phrase}".encode()]
            lines += map(b": ".join, reply.raw_headers)
            self._transport.write(b"\r\n".join([*lines, b"", bytes(reply.body)]))
        self._transport.close()
