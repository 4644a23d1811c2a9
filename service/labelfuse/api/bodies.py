"""Limits on a request's body, which hold before it is parsed."""

import asyncio
from collections.abc import Mapping

import numpy as np
from starlette.exceptions import HTTPException
from starlette.types import Message, Receive

from labelfuse.limits import MAX_BODY_BYTES, MAX_BODY_SECONDS, MAX_BODY_VALUES, MAX_DISCARDED_BYTES

Headers = Mapping[bytes, bytes]

_TOO_LARGE = f"a body is at most {MAX_BODY_BYTES // 2**20} MiB; send smaller batches"
_TOO_SLOW = f"a body must arrive within {MAX_BODY_SECONDS} seconds"
_SEPARATORS = b",[{"


def is_endless(headers: Headers) -> bool:
    """Whether a refused body is too long to wait out."""
    return b"transfer-encoding" in headers or _length(headers) > MAX_DISCARDED_BYTES


def has_body(headers: Headers) -> bool:
    """Raise unless it is one that we read."""
    if not (length := _length(headers)) and b"transfer-encoding" not in headers:
        return False
    if length > MAX_BODY_BYTES:
        raise HTTPException(413, _TOO_LARGE)
    if headers.get(b"content-type", b"").partition(b";")[0].strip().lower() != b"application/json":
        raise HTTPException(415, "send JSON, with the header `Content-Type: application/json`")
    if headers.get(b"content-encoding", b"identity") != b"identity":
        raise HTTPException(415, "send the body uncompressed, without `Content-Encoding`")
    return True


async def read_body(receive: Receive, most_values: int = MAX_BODY_VALUES) -> bytes | None:
    """None if the client has left."""
    chunks: list[bytes] = []
    size, more = 0, True
    try:
        async with asyncio.timeout(MAX_BODY_SECONDS):
            while more:
                message = await receive()
                if message["type"] == "http.disconnect":
                    return None
                chunks.append(message.get("body", b""))
                more = message.get("more_body", False)
                # A chunked body states no length, so it is counted as it comes.
                if (size := size + len(chunks[-1])) > MAX_BODY_BYTES:
                    raise HTTPException(413, _TOO_LARGE)
    except TimeoutError:
        raise HTTPException(408, _TOO_SLOW, {"Connection": "close"}) from None
    body = b"".join(chunks)
    if size > most_values and count_values(body, exact_above=most_values) > most_values:
        cause = f"a body holds at most {most_values:,} JSON values; send smaller batches"
        raise HTTPException(413, cause)
    return body


def replaying(body: bytes, receive: Receive) -> Receive:
    pending: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return pending.pop() if pending else await receive()

    return replay


def count_values(body: bytes, *, exact_above: int = 0) -> int:
    r"""Count commas and opening brackets outside strings. Parsed, `[],` takes 20 times its size.

    >>> count_values(rb'{"a": [1, 2], "b,[\"": "\\"}')
    4
    """
    if (anywhere := sum(map(body.count, _SEPARATORS))) <= exact_above:
        return anywhere
    codes = np.frombuffer(body.replace(b"\\\\", b"").replace(b'\\"', b""), dtype=np.uint8)
    outside = ~np.logical_xor.accumulate(codes == ord('"'))
    return sum(int(np.count_nonzero((codes == code) & outside)) for code in _SEPARATORS)


def _length(headers: Headers) -> int:
    return int(headers.get(b"content-length", 0))  # the server has checked that it is a number
