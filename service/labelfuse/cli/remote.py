"""Calls from the command line to a running service."""

import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from labelfuse.client import Client

POLL_SECONDS = 0.2


def connect(url: str, key: str | None, *, retries: int = 1) -> "Client":
    """Someone at a terminal would rather hear at once that the service is down."""
    from labelfuse.client import Client  # here, so that other commands need not load httpx

    return Client(url, key, retries=retries)


class Remote:
    """The routes under /v1/projects, by their paths."""

    def __init__(self, url: str, key: str | None) -> None:
        self._client = connect(url, key)

    def call(self, verb: str, *path: str | int, body: Any = None, **query: Any) -> Any:
        from labelfuse.client.steps import path_of

        return self._client.request(verb, path_of(*path), body, **query)

    def download(self, *path: str | int, **query: Any) -> Iterator[bytes]:
        from labelfuse.client.steps import path_of

        with tempfile.TemporaryFile() as file:
            self._client.download(path_of(*path), file, **query)
            file.seek(0)
            yield from iter(partial(file.read, 2**20), b"")

    def wait_for_job(
        self, project: str, job_id: str, progress: Callable[[float], None] | None = None
    ) -> Any:
        """Return the job once it has succeeded, or raise with why it has not."""
        return self._client.wait_for_job(project, job_id, progress=progress)
