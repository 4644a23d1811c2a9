"""What the routes are built from: requests with retries, batches and pages."""

import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, BinaryIO, TypeVar
from urllib.parse import quote

import httpx

from labelfuse.client.errors import ApiError
from labelfuse.client.steps import Found, Request, Steps, exchange, json_of, to_json
from labelfuse.errors import LabelfuseError
from labelfuse.files.writing.replacing import replacing
from labelfuse.limits import MAX_BATCH_ITEMS, MAX_BODY_BYTES, MAX_TASKS_PER_QUERY

DEFAULT_URL = "http://127.0.0.1:8000"
MOST_QUERY_BYTES = 7_000  # proxies commonly refuse a request line over 8 KiB

Value = TypeVar("Value")
Items = Iterable[Mapping[str, Any]]
Progress = Callable[[int], None]
Destination = str | os.PathLike[str] | BinaryIO


class Base:
    def __init__(
        self,
        url: str | None = None,
        key: str | None = None,
        *,
        timeout: float = 120,
        retries: int = 5,
        batch_size: int = MAX_BATCH_ITEMS,
    ) -> None:
        self.url = (url or os.environ.get("LABELFUSE_URL") or DEFAULT_URL).rstrip("/")
        key = key or os.environ.get("LABELFUSE_API_KEY") or os.environ.get("LABELFUSE_ADMIN_KEY")
        if not key:
            raise LabelfuseError("no key; set LABELFUSE_API_KEY or LABELFUSE_ADMIN_KEY")
        if not (key.isascii() and key.strip().isprintable()):
            raise LabelfuseError("the key holds characters that no key has")
        if retries < 0 or not 1 <= batch_size <= MAX_BATCH_ITEMS:
            raise ValueError(f"retries must be 0 or more, and batch_size 1 to {MAX_BATCH_ITEMS}")
        try:
            httpx.URL(self.url)
        except httpx.InvalidURL as error:
            raise LabelfuseError(f"cannot reach the service at {self.url}: {error}") from None
        self._retries = retries
        self._batch_size = batch_size
        self._connection: dict[str, Any] = {
            "base_url": self.url,
            "headers": {"Authorization": f"Bearer {key.strip()}"},
            "timeout": timeout,
        }

    def _exchange(self, request: Request, *, repeatable: bool = True) -> Steps[httpx.Response]:
        return exchange(request, self.url, retries=self._retries, repeatable=repeatable)

    def _get(self, path: str, **query: Any) -> Steps[Any]:
        return json_of((yield from self._exchange(Request("GET", path, query))), self.url)

    def _list(self, path: str, field: str, **query: Any) -> Steps[Any]:
        return (yield from self._get(path, **query))[field]

    def _send(
        self, verb: str, path: str, body: Any = None, *, repeatable: bool = True, **query: Any
    ) -> Steps[Any]:
        content = body if body is None or isinstance(body, bytes) else to_json(body)
        response = yield from self._exchange(
            Request(verb, path, query, content), repeatable=repeatable
        )
        return json_of(response, self.url)

    def _long(self, path: str, /, **body: Any) -> Steps[Any]:
        """Post a request that reads the whole project before it answers, with no time limit."""
        request = Request("POST", path, content=to_json(body), is_long=True)
        return json_of((yield from self._exchange(request, repeatable=False)), self.url)

    def _download(self, path: str, to: Destination, **query: Any) -> Steps[None]:
        if not isinstance(to, str | os.PathLike):
            yield from self._exchange(Request("GET", path, query, into=to))
            return
        with replacing(Path(to)) as file:
            yield from self._exchange(Request("GET", path, query, into=file))

    def _pages(self, path: str, field: str, **query: Any) -> Steps[Any]:
        while True:
            page = yield from self._get(path, **query)
            yield Found(page[field])
            if not page["next_cursor"]:
                return
            query["cursor"] = page["next_cursor"]

    def _of_tasks(
        self, path: str, field: str, tasks: Iterable[str | int], **query: Any
    ) -> Steps[Any]:
        found = []

        def size(task: str) -> int:
            return len(f"&task={quote(task, safe='')}")

        for part in _split(map(str, several(tasks)), size, MAX_TASKS_PER_QUERY, MOST_QUERY_BYTES):
            found += (yield from self._get(path, task=part, **query))[field]
        return found

    def _batches(
        self,
        path: str,
        field: str,
        items: Iterable[Any],
        progress: Progress | None,
        most: int = 0,
        **fields: Any,
    ) -> Steps[list[Any]]:
        """Post the items in order, and return each batch's reply. There is always at least one."""
        if hasattr(items, "to_dict"):  # iterating a data frame would give its column names
            items = items.to_dict("records")
        replies, done = [], 0
        parts = _split(map(to_json, items), _size, most or self._batch_size, MAX_BODY_BYTES - 100)
        for part in _or_empty(parts):
            body = to_json(fields | {field: []})[:-2] + b",".join(part) + b"]}"
            try:
                replies.append((yield from self._send("POST", path, body)))
            except ApiError as error:
                raise _shifted(error, field, done) from None
            done += len(part)
            if progress:
                progress(done)
        return replies

    def _counted(
        self, path: str, field: str, items: Items, progress: Progress | None, **fields: Any
    ) -> Steps[Any]:
        totals: Counter[str] = Counter()
        for reply in (yield from self._batches(path, field, items, progress, **fields)):
            totals.update(reply)
        return dict(totals)


def several(values: Iterable[Value]) -> Iterable[Value]:
    if isinstance(values, str):
        raise TypeError("expected a list, and got one string")
    return values


def _size(item: bytes) -> int:
    return len(item) + 1


def _or_empty(parts: Iterator[list[Any]]) -> Iterator[list[Any]]:
    yield next(parts, [])
    yield from parts


def _split(
    items: Iterable[Any], size: Callable[[Any], int], most_items: int, most_size: int
) -> Iterator[list[Any]]:
    part: list[Any] = []
    total = 0
    for item in items:
        total += size(item)
        if part and (total > most_size or len(part) == most_items):
            yield part
            part, total = [], size(item)
        part.append(item)
    if part:
        yield part


def _shifted(error: ApiError, field: str, stored: int) -> ApiError:
    """Count the indices from the caller's first item, and not from the batch's."""
    if not stored:
        return error
    detail, faults = str(error), list[Any]()
    for fault in error.errors:
        if (index := fault["index"]) is not None:
            if not faults:
                detail = detail.replace(f"{field}[{index}]", f"{field}[{index + stored}]", 1)
            location = [field, index + stored, *fault["location"][2:]]
            fault = fault | {"index": index + stored, "location": location}
        faults.append(fault)
    shifted = ApiError(f"{detail}; the first {stored} items went through", error.status, faults)
    shifted.stored = stored
    return shifted
