"""Writes a large page of labels a part at a time, so that it is never all in memory."""

from collections.abc import Callable, Iterator, Sequence

import orjson

from labelfuse.engine.labels.schemas import Label
from labelfuse.runtime.web import paging

Listing = Callable[[str, int], Sequence[Label]]
"""Gives up to so many labels after a task, and fewer only if there are no more."""


def page_as_json(listing: Listing, *, after: str, limit: int, part_size: int) -> Iterator[bytes]:
    start, has_more = b'{"labels":[', True
    while has_more and limit:
        size = min(limit, part_size)
        found = listing(after, size + 1)
        part, has_more, limit = found[:size], len(found) > size, limit - size
        if part:
            yield start + orjson.dumps(part)[1:-1]
            start, after = b",", part[-1]["task"]
    cursor = orjson.dumps(paging.cursor_at(after) if has_more else None)
    yield start.removeprefix(b",") + b'],"next_cursor":' + cursor + b"}"
