"""Load on one server: wrk for single requests, and threads for batches."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import httpx

from benchmarks.big_crowd import NAME_MODULUS, NAME_STEP, PER_TASK
from harness import servers
from harness.project import ProjectClient

CONNECTIONS = 32
BATCH_CONNECTIONS = 2

_SCRIPT = """
wrk.headers["Authorization"] = "{authorization}"
wrk.headers["Content-Type"] = "application/json"
local n = {first}
local function name(number) return "t" .. number * {step} % {modulus} end
function request() n = n + 1; return {request} end
function done(summary, latency)
  local e = summary.errors
  io.stderr:write(summary.requests / summary.duration * 1e6, " ", latency:percentile(99) / 1e3, " ",
                  e.connect + e.read + e.write + e.status + e.timeout)
end
"""


class Pace(NamedTuple):
    per_second: float
    p99_ms: float = 0
    with_statuses: float = 0


@dataclass(frozen=True)
class Target:
    http: httpx.Client
    path: str
    catch_up: Callable[[], object] = lambda: None
    settle: Callable[[], object] = lambda: None
    """Waits for the statuses too, so that their work does not land on the next to be measured."""

    @classmethod
    def of(cls, project: ProjectClient) -> "Target":
        return cls(project.http, project.path, project.caught_up, project.settled)

    def read(self, method: str, n_tasks: int, seconds: int) -> Pace:
        url = f'"{self.path}/labels?method={method}&task=" .. name(math.random(0, {n_tasks - 1}))'
        return self._wrk(f'wrk.format("GET", {url})', seconds)

    def post_singly(
        self,
        first_task: int,
        seconds: int,
        people: int = 2_400,
        answer: str = '"label": "class-%d"',
    ) -> Pace:
        """New annotations, to tasks numbered from `first_task`."""
        item = f'{{"annotations": [{{"task": "%s", "annotator": "worker-%d", {answer}}}]}}'
        body = f"string.format('{item}', name(math.floor(n / {PER_TASK})), n % {people}, n % 5)"
        request = f'wrk.format("POST", "{self.path}/annotations", nil, {body})'
        pace = self._wrk(request, seconds, first=first_task * PER_TASK)
        self.settle()
        return pace

    def post_batches(self, bodies: Sequence[bytes], n_annotations: int) -> Pace:
        def post(body: bytes) -> None:
            headers = {"Content-Type": "application/json"}
            reply = self.http.post(f"{self.path}/annotations", content=body, headers=headers)
            reply.raise_for_status()

        began = time.perf_counter()
        with ThreadPoolExecutor(BATCH_CONNECTIONS) as pool:
            list(pool.map(post, bodies))
        self.catch_up()
        counted = time.perf_counter() - began
        self.settle()
        return Pace(
            n_annotations / counted, with_statuses=n_annotations / (time.perf_counter() - began)
        )

    def _wrk(self, request: str, seconds: int, first: int = 0) -> Pace:
        with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
            authorization = self.http.headers.get("authorization", "none")
            script.write(
                _SCRIPT.format(
                    authorization=authorization,
                    first=first,
                    step=NAME_STEP,
                    modulus=NAME_MODULUS,
                    request=request,
                )
            )
            script.flush()
            options = [
                "-t1",
                f"-c{CONNECTIONS}",
                f"-d{seconds}",
                "--timeout=30",
                f"-s{script.name}",
            ]
            command = ["wrk", *options, str(self.http.base_url)]
            run = subprocess.run(command, capture_output=True, text=True, check=True)
        rate, p99, failures = map(float, run.stderr.split())
        if failures:
            raise RuntimeError(f"{failures:.0f} requests failed:\n{run.stdout}")
        return Pace(rate, p99)


@contextmanager
def floor(postgres: servers.Postgres, folder: Path) -> Iterator[Target]:
    port, log = servers.free_port(), folder / "floor.log"
    settings = {"FLOOR_DATABASE_URL": postgres.new_database(), "FLOOR_PORT": str(port)}
    command = [sys.executable, "-m", "benchmarks.speed.floor"]
    with (
        servers.process(command, log, env=os.environ | settings) as server,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=120, trust_env=False) as http,
    ):
        servers.wait_for_port(port, server, log)
        yield Target(http, "")
