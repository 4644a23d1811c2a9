"""Calls from the command line to a running service."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

from labelfuse.errors import LabelfuseError

if TYPE_CHECKING:
    import httpx

POLL_SECONDS = 0.2


class Remote:
    def __init__(self, url: str, key: str | None) -> None:
        import httpx

        if not key:
            raise LabelfuseError("no key; set LABELFUSE_API_KEY or LABELFUSE_ADMIN_KEY")
        if not (key.isascii() and key.strip().isprintable()):
            raise LabelfuseError("the key holds characters that no key has")
        self._url = url.rstrip("/")
        self._http = httpx.Client(headers={"Authorization": f"Bearer {key.strip()}"}, timeout=120)

    def call(self, verb: str, *path: str | int, body: Any = None, **query: Any) -> Any:
        """Call a route under /v1/projects and return its JSON."""
        with self._request(verb, path, body, query) as reply:
            reply.read()
            try:
                return reply.json()
            except ValueError:
                raise self._strange(reply) from None

    def download(self, *path: str | int, **query: Any) -> Iterator[bytes]:
        with self._request("GET", path, None, query) as reply:
            yield from reply.iter_bytes()

    def wait_for_job(
        self, project: str, job_id: str, progress: Callable[[float], None] | None = None
    ) -> Any:
        """Return the job once it has succeeded, or raise with why it has not."""
        while (job := self.call("GET", project, "jobs", job_id))["finished_at"] is None:
            if progress:
                progress(job["progress"])
            time.sleep(POLL_SECONDS)
        if job["status"] != "succeeded":
            cause = f"failed: {job['error']}" if job["error"] else "was cancelled"
            raise LabelfuseError(f"job {job_id} {cause}")
        return job

    @contextmanager
    def _request(
        self, verb: str, path: Sequence[str | int], body: Any, query: Mapping[str, Any]
    ) -> Iterator["httpx.Response"]:
        import httpx

        url = f"{self._url}/v1/projects" + "".join(f"/{quote(str(one), safe='')}" for one in path)
        failure = f"cannot reach the service at {self._url}"
        try:
            with self._http.stream(verb, url, json=body, params=query) as reply:
                failure = "the service's reply broke off, and its log may say why"
                if not reply.is_success:
                    reply.read()
                    try:
                        raise LabelfuseError(reply.json()["detail"])
                    except (ValueError, KeyError, TypeError):
                        raise self._strange(reply) from None
                yield reply
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise LabelfuseError(f"{failure}: {error}") from error

    def _strange(self, reply: "httpx.Response") -> LabelfuseError:
        return LabelfuseError(
            f"{self._url} answered {reply.status_code}, and not as labelfuse does"
        )
