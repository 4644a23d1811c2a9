"""One project, driven over HTTP."""

import math
import secrets
from collections.abc import Sequence
from typing import Any, Self

import httpx

from harness.servers import wait_until

BATCH = 10_000


class ProjectClient:
    def __init__(self, http: httpx.Client, name: str) -> None:
        self.http = http
        self.name = name
        self.path = f"/v1/projects/{name}"

    @classmethod
    def create(cls, http: httpx.Client, classes: Sequence[str] = "xyz", **settings: Any) -> Self:
        name = settings.pop("name", None) or f"p{secrets.token_hex(6)}"
        body = {"name": name, "classes": list(classes), "auto_retrain": False, **settings}
        reply = http.post("/v1/projects", json=body)
        assert reply.status_code == 201, reply.text
        return cls(http, name)

    def get(self, route: str, **query: Any) -> Any:
        reply = self.http.get(f"{self.path}/{route}", params=query)
        assert reply.is_success, reply.text
        return reply.json()

    def send(self, route: str, **body: Any) -> httpx.Response:
        return self.http.post(f"{self.path}/{route}", json=body)

    def post(self, route: str, **body: Any) -> Any:
        reply = self.send(route, **body)
        assert reply.is_success, reply.text
        return reply.json()

    def post_all(self, route: str, items: Sequence[Any]) -> None:
        for start in range(0, len(items), BATCH):
            self.post(route, **{route: items[start : start + BATCH]})

    def all_pages(self, route: str, **query: Any) -> list[Any]:
        page = self.get(route, **query)
        items: list[Any] = page[route]
        while page["next_cursor"]:
            page = self.get(route, **query, cursor=page["next_cursor"])
            items += page[route]
        return items

    def label(self, task: str, method: str = "auto") -> Any:
        return self.get("labels", task=task, method=method)["labels"][0]

    def probabilities(
        self, tasks: Sequence[str], classes: Sequence[str], method: str
    ) -> list[list[float]]:
        return [
            [label["probabilities"][name] for name in classes]
            for start in range(0, len(tasks), 500)
            for label in self.get("labels", task=tasks[start : start + 500], method=method)[
                "labels"
            ]
        ]

    def caught_up(self) -> None:
        wait_until(lambda: self.get("annotators", limit=1)["pending"] == 0, seconds=3600)

    def settled(self) -> Any:
        """The progress, once the statuses have caught up."""

        def if_caught_up() -> Any:
            return (progress := self.get("progress"))["caught_up"] and progress

        return wait_until(if_caught_up, seconds=3600, every=0.15)

    def change(self, **settings: Any) -> Any:
        reply = self.http.patch(self.path, json=settings)
        assert reply.is_success, reply.text
        return reply.json()

    def annotators(self) -> dict[str, Any]:
        """The statistics, once they have caught up."""
        self.caught_up()
        return {one["annotator"]: one for one in self.all_pages("annotators")}

    def finished(self, job_id: str, *, every: float = 0.1) -> Any:
        def if_finished() -> Any:
            return (job := self.get(f"jobs/{job_id}"))["finished_at"] and job

        return wait_until(if_finished, seconds=math.inf, every=every)

    def train(self, kind: str, **options: Any) -> Any:
        job = self.finished(self.post("jobs", kind=kind, options=options)["id"])
        assert job["status"] == "succeeded", job
        return job
