"""Long replies take turns in one thread, so that however many there are, reads stay quick."""

import asyncio
from collections.abc import AsyncIterable, AsyncIterator, Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar, get_type_hints

import orjson
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, TypeAdapter

Chunk = TypeVar("Chunk")

_THREAD = ThreadPoolExecutor(1, thread_name_prefix="long-reply")


async def _in_turns(parts: Iterator[bytes]) -> AsyncIterator[bytes]:
    while (part := await asyncio.wrap_future(_THREAD.submit(next, parts, None))) is not None:
        yield part


class LongReply(StreamingResponse):
    """Each of its parts should take well under a second to make."""

    def __init__(
        self,
        content: Any,
        status_code: int = 200,
        headers: Any = None,
        media_type: str | None = None,
        background: Any = None,
    ) -> None:
        parts = content if isinstance(content, AsyncIterable) else _in_turns(iter(content))
        super().__init__(parts, status_code, headers, media_type, background)


def list_reply(
    view: type[BaseModel],
    field: str,
    chunks: Sequence[Chunk],
    read: Callable[[Chunk], Sequence[Any]],
    **others: Any,
) -> Any:
    """A `view` whose list is made a chunk at a time, so that it is never all in memory."""
    if len(chunks) <= 1:
        return {field: read(chunks[0]) if chunks else [], **others}
    items: TypeAdapter[Any] = TypeAdapter(get_type_hints(view)[field])

    def parts() -> Iterator[bytes]:
        yield orjson.dumps({**others, field: []}).removesuffix(b"]}")
        comma = b""
        for found in filter(None, map(read, chunks)):
            yield comma + items.dump_json(items.validate_python(found), by_alias=True)[1:-1]
            comma = b","
        yield b"]}"

    return LongReply(parts(), media_type="application/json")
