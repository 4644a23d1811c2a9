"""Calls to a platform's JSON API, and in plain words why one failed."""

import time
from collections.abc import Mapping
from typing import Any, NamedTuple

import httpx
import orjson

from labelfuse.features.connections.platform import PlatformError
from labelfuse.features.webhooks.calls import certificates, root_cause

SILENT_SECONDS, DEADLINE_SECONDS = 30, 120
MOST_REPLY_BYTES = 64 * 2**20

_TIMEOUTS = httpx.Timeout(SILENT_SECONDS, connect=5).as_dict()
_HEADERS = {"accept": "application/json", "user-agent": "labelfuse"}


class TooLarge(PlatformError):
    pass


class Reply(NamedTuple):
    body: bytes
    headers: httpx.Headers


class Calls:
    """Unlike a client, a bare transport knows nothing of redirects, proxies, netrc or cookies."""

    def __init__(self, title: str, url: str) -> None:
        self._home = httpx.URL(url)
        self.who = f"{title} at {self._home.netloc.decode()}"
        self._transport = httpx.HTTPTransport(verify=certificates())

    def close(self) -> None:
        self._transport.close()

    def send(
        self, verb: str, path: str, headers: Mapping[str, str], body: Any = None, **query: Any
    ) -> Reply:
        request = httpx.Request(
            verb,
            self._home.copy_with(path=self._home.path.rstrip("/") + path),
            params=query,
            headers={**_HEADERS, **headers, "content-type": "application/json"},
            content=None if body is None else orjson.dumps(body),
            extensions={"timeout": _TIMEOUTS},
        )
        try:
            reply = self._transport.handle_request(request)
            try:
                content = self._read(reply)
            finally:
                reply.close()
        except httpx.TimeoutException:
            raise PlatformError(f"{self.who} did not answer in time") from None
        except (httpx.RemoteProtocolError, httpx.DecodingError):
            raise PlatformError(f"{self.who} hung up, or did not answer in HTTP") from None
        except (httpx.TransportError, OSError, UnicodeError) as error:
            raise PlatformError(f"{self.who} cannot be reached: {root_cause(error)}") from None
        if not reply.is_success:
            code = reply.status_code
            status = f"{code} {httpx.codes.get_reason_phrase(code)}".strip()
            hint = ", and redirects are not followed" if reply.is_redirect else ""
            raise PlatformError(f"{self.who} answered {status} to {verb} {path}{hint}", status=code)
        return Reply(content, reply.headers)

    def _read(self, reply: httpx.Response) -> bytes:
        content, deadline = bytearray(), time.monotonic() + DEADLINE_SECONDS
        for part in reply.iter_bytes():
            content += part
            if len(content) > MOST_REPLY_BYTES:
                raise TooLarge(f"{self.who} sent a reply of over {MOST_REPLY_BYTES >> 20} MiB")
            if time.monotonic() > deadline:
                raise httpx.ReadTimeout("the reply is too slow")
        return bytes(content)
