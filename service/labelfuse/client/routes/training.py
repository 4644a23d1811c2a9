"""Jobs, model versions and the classifier."""

import time
from collections.abc import Callable, Iterable
from typing import Any

from labelfuse.client import replies
from labelfuse.client.base import Base, Destination, several
from labelfuse.client.errors import JobFailed
from labelfuse.client.operations import Call
from labelfuse.client.steps import Pause, Steps, path_of
from labelfuse.limits import MAX_TEXTS_PER_PREDICTION

POLL_SECONDS = 0.2


class TrainingRoutes(Base):
    @Call
    def start_job(self, /, project: str, kind: str, **options: Any) -> Steps[replies.Job]:
        return self._start(project, kind, options)

    @Call
    def job(self, project: str, job_id: str) -> Steps[replies.Job]:
        return self._get(path_of(project, "jobs", job_id))

    @Call
    def jobs(self, project: str, *, limit: int = 100) -> Steps[list[replies.Job]]:
        return self._list(path_of(project, "jobs"), "jobs", limit=limit)

    @Call
    def cancel_job(self, project: str, job_id: str) -> Steps[replies.Job]:
        return self._send("POST", path_of(project, "jobs", job_id, "cancel"))

    @Call
    def wait_for_job(
        self,
        project: str,
        job_id: str,
        *,
        timeout: float | None = None,
        progress: Callable[[float], None] | None = None,
    ) -> Steps[replies.Job]:
        """Return the job once it has succeeded. Raises JobFailed, or TimeoutError."""
        return self._wait(project, job_id, timeout, progress)

    @Call
    def train(self, /, project: str, kind: str = "auto", **options: Any) -> Steps[replies.Job]:
        """Start a job and wait for it."""
        job = yield from self._start(project, kind, options)
        return (yield from self._wait(project, job["id"], None, None))

    @Call
    def models(self, project: str) -> Steps[list[replies.Version]]:
        return self._list(path_of(project, "models"), "models")

    @Call
    def promote(self, project: str, version: int) -> Steps[replies.Version]:
        return self._send("POST", path_of(project, "models", version, "promote"))

    @Call
    def roll_back(self, project: str, kind: str = "auto") -> Steps[replies.Version]:
        path = path_of(project, "models", "rollback")
        return self._send("POST", path, {"kind": kind}, repeatable=False)

    @Call
    def download_model(
        self, project: str, version: int, to: Destination, *, onnx: bool = False
    ) -> Steps[None]:
        """Write a classifier's files as a tar archive."""
        return self._download(path_of(project, "models", version, "files"), to, onnx=onnx)

    @Call
    def predict(self, project: str, texts: Iterable[str]) -> Steps[list[replies.Prediction]]:
        path, listed = path_of(project, "predictions"), iter(several(texts))
        parts = yield from self._batches(path, "texts", listed, None, MAX_TEXTS_PER_PREDICTION)
        return [prediction for part in parts for prediction in part["predictions"]]

    def _start(self, project: str, kind: str, options: dict[str, Any]) -> Steps[replies.Job]:
        body = {"kind": kind, "options": options}
        return self._send("POST", path_of(project, "jobs"), body, repeatable=False)

    def _wait(
        self,
        project: str,
        job_id: str,
        timeout: float | None,
        progress: Callable[[float], None] | None,
    ) -> Steps[replies.Job]:
        began = time.monotonic()
        while True:
            job: replies.Job = yield from self._get(path_of(project, "jobs", job_id))
            if job["status"] == "succeeded":
                return job
            if job["finished_at"] is not None:
                cause = f"failed: {job['error']}" if job["error"] else "was cancelled"
                raise JobFailed(f"job {job_id} {cause}", job)
            if progress:
                progress(job["progress"])
            if timeout is not None and time.monotonic() - began >= timeout:
                raise TimeoutError(f"job {job_id} is still {job['status']} after {timeout:g} s")
            yield Pause(POLL_SECONDS)
