"""One call to a receiver, and in plain words why it failed."""

import asyncio
import os
import socket
import ssl
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from functools import cache
from typing import NamedTuple

import httpx

from labelfuse_models.core import clock

DEADLINE_SECONDS = 15
_MOST_REPLY_BYTES = 4096
_REPLY_BODY_SECONDS = 0.25
_HEADERS = {"content-type": "application/json", "user-agent": "labelfuse", "connection": "close"}


class Failure(NamedTuple):
    cause: str
    """It never quotes the receiver, whose replies are not for a project's admin to read."""
    retry_after: float = 0
    is_gone: bool = False
    """Whether the receiver has asked for no more calls."""


async def post(
    url: httpx.URL, headers: Mapping[str, str], body: bytes, *, seconds: float
) -> Failure | None:
    """None if the receiver accepts it. `seconds` covers all from the name's look-up to the status.

    Unlike a client, a bare transport knows nothing of redirects, proxies, netrc or cookies.
    """
    request = httpx.Request("POST", url, headers={**_HEADERS, **headers}, content=body)
    async with httpx.AsyncHTTPTransport(verify=certificates()) as transport:
        try:
            async with asyncio.timeout(seconds):
                reply = await transport.handle_async_request(request)
        except TimeoutError:
            return Failure(f"the receiver did not answer within {DEADLINE_SECONDS} seconds")
        except httpx.RemoteProtocolError:
            return Failure("the receiver hung up, or did not answer in HTTP")
        except (httpx.TransportError, OSError, UnicodeError) as error:
            return Failure(f"the connection failed: {root_cause(error)}")
        await _let_finish(reply)
    if reply.is_success:
        return None
    status = f"{reply.status_code} {httpx.codes.get_reason_phrase(reply.status_code)}".strip()
    redirect = ", and redirects are not followed" if reply.is_redirect else ""
    is_gone = reply.status_code == httpx.codes.GONE
    return Failure(f"the receiver answered {status}{redirect}", _retry_after(reply), is_gone)


@cache
def certificates() -> ssl.SSLContext:
    return httpx.create_ssl_context()


async def _let_finish(reply: httpx.Response) -> None:
    """Only the status counts, but hanging up on a short reply would fill the receiver's log."""
    with suppress(TimeoutError, httpx.TransportError, OSError):
        async with asyncio.timeout(_REPLY_BODY_SECONDS):
            async for _ in reply.aiter_raw():
                if reply.num_bytes_downloaded > _MOST_REPLY_BYTES:
                    break


def _retry_after(reply: httpx.Response) -> float:
    asked = reply.headers.get("retry-after", "")
    if asked.isascii() and asked.isdigit():
        return float(asked)
    try:
        return (clock.to_microseconds(parsedate_to_datetime(asked)) - clock.now()) / 1e6
    except (ValueError, OverflowError):
        return 0


def root_cause(error: BaseException | None) -> str:
    """The outer errors say only that all attempts failed, or nothing."""
    while error is not None:
        if isinstance(error, ssl.SSLCertVerificationError):
            return f"the certificate is not trusted: {error.verify_message}"
        if isinstance(error, ssl.SSLError):
            return "TLS could not be agreed on"
        if isinstance(error, socket.gaierror | UnicodeError):
            return "the host's name could not be looked up"
        if isinstance(error, OSError) and error.errno:
            return os.strerror(error.errno).lower()
        if isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        else:
            error = error.__cause__ or error.__context__
    return "it was closed"
