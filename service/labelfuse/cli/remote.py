"""Calls from the command line to a running service."""

import time
from collections.abc import Callable
from typing import Any
from urllib.parse import quote

from labelfuse.errors import LabelfuseError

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
        import httpx

        route = "".join(f"/{quote(str(step), safe='')}" for step in path)
        try:
            reply = self._http.request(
                verb, f"{self._url}/v1/projects{route}", json=body, params=query
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise LabelfuseError(f"cannot reach the service at {self._url}: {error}") from error
        try:
            document = reply.json()
            if reply.is_success:
                return document
            raise LabelfuseError(document["detail"])
        except (ValueError, KeyError, TypeError):
            raise LabelfuseError(
                f"{self._url} answered {reply.status_code}, and not as labelfuse does"
            ) from None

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
