"""Prometheus metrics. Requests are counted here; all else is read from the database when asked."""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cache

from cachetools import TTLCache, cached
from prometheus_client import CollectorRegistry, Counter, Histogram, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from labelfuse.api.backend import Backend
from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.progress import totals as progress
from labelfuse.engine.queues import outbox, status_queue
from labelfuse.errors import Unavailable
from labelfuse.features.webhooks import store as webhooks
from labelfuse.methods import JobKind, Queue
from labelfuse.projects import store as projects
from labelfuse_models.core import clock
from labelfuse_models.core.drift import Cause
from labelfuse_models.core.stopping import STATUSES

SHARED_FOLDER = "PROMETHEUS_MULTIPROC_DIR"
"""Where the processes of one `serve` add up their counts."""

FRESH_SECONDS = 1
_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10)
_OUTCOMES = ("succeeded", "failed", "cancelled")


class Metrics:
    def __init__(self, backend: Backend) -> None:
        self._registry = CollectorRegistry()
        own = None if SHARED_FOLDER in os.environ else self._registry
        if own is None:
            MultiProcessCollector(self._registry)  # type: ignore[no-untyped-call]
        requests = Counter(
            "labelfuse_requests", "Requests answered.", ["method", "route", "status"], registry=own
        )
        seconds = Histogram(
            "labelfuse_request_seconds",
            "Time to answer.",
            ["method", "route"],
            buckets=_BUCKETS,
            registry=own,
        )
        self._requests, self._seconds = cache(requests.labels), cache(seconds.labels)
        self._registry.register(_State(backend))

    def count_request(self, verb: str, route: str, status: int, seconds: float) -> None:
        self._requests(verb, route, status).inc()
        self._seconds(verb, route).observe(seconds)

    def render(self) -> bytes:
        return generate_latest(self._registry)


class _State(Collector):
    """Kept for a moment, so that a route with no key cannot be used to load the database."""

    def __init__(self, backend: Backend) -> None:
        self._backend = backend
        kept = cached(TTLCache(1, FRESH_SECONDS), condition=threading.Condition())
        self._latest = kept(lambda: list(self._read()))

    def collect(self) -> list[Metric]:
        return self._latest()

    def _read(self) -> Iterator[Metric]:
        backend = self._backend
        provider = _gauge("execution_provider", "Where ONNX Runtime really runs.", "provider")
        provider.add_metric([backend.execution_provider], 1)
        yield provider
        stored, is_writable = [], False
        with suppress(Unavailable):
            backend.watchdog.check()
            stored = list(self._stored())
            backend.database.require_writable()
            is_writable = True
        yield from stored
        yield _value("database_up", "Whether the database answers.", bool(stored))
        yield _value("database_writable", "Whether it answers and is not read-only.", is_writable)
        reachable = backend.jobs.runner.is_reachable()
        yield _value("job_runner_up", "Whether Redis answers, if it is used.", reachable)

    def _stored(self) -> Iterator[Metric]:
        with self._backend.database.read() as connection:
            uncounted = outbox.waiting(connection)
            counts = jobs.counts(connection)
            queued = [job for job in jobs.unfinished(connection) if job.status == "queued"]
            live = projects.live_versions(connection)
            totals, behind = progress.of_all_projects(connection), status_queue.waiting(connection)
            deliveries = webhooks.backlogs(connection)
        pending, since = sum(one.tasks for one in uncounted), [one.oldest_at for one in uncounted]
        yield _value("statistics_pending_tasks", "Task changes not counted yet.", pending)
        yield _value("statistics_lag_seconds", "The age of the oldest of them.", _age(since))

        depth = _gauge("job_queue_depth", "Jobs that are waiting.", "queue")
        wait = _gauge("job_queue_wait_seconds", "The age of the oldest of them.", "queue")
        for queue in Queue:
            waiting = [job.created_at for job in queued if Queue.of_job(job.kind) == queue]
            depth.add_metric([queue], len(waiting))
            wait.add_metric([queue], _age(waiting))
        running = _gauge("jobs_running", "Jobs that are running.", "kind")
        finished = CounterMetricFamily(
            "labelfuse_jobs_finished", "Jobs that have ended.", labels=["kind", "status"]
        )
        for kind in JobKind:
            running.add_metric([kind], counts.get((kind, "running"), 0))
            for outcome in _OUTCOMES:
                finished.add_metric([kind, outcome], counts.get((kind, outcome), 0))
        versions = _gauge("live_model_version", "The version that answers.", "project_id", "kind")
        for project_id, model, version in live:
            versions.add_metric([str(project_id), model], version)
        yield from (depth, wait, running, finished, versions)

        oldest = [one.oldest_at for one in behind]
        yield _value(
            "status_lag_seconds", "The age of the oldest change not in the feed.", _age(oldest)
        )
        tasks = _gauge("tasks", "Tasks by status.", "project_id", "status")
        drift = _gauge("drift", "1 while the live model drifts.", "project_id", "cause")
        for one in totals:
            for status in STATUSES:
                tasks.add_metric([str(one.project_id), status], getattr(one, status))
            for name, cause in Cause.__members__.items():
                drift.add_metric([str(one.project_id), name.lower()], bool(one.drift & cause))
        yield from (tasks, drift)

        failing = _gauge("webhooks_failing", "Webhooks whose last call failed.", "project_id")
        backlog = _gauge("webhook_pending_changes", "Changes not delivered yet.", "project_id")
        for one in totals:
            failing_webhooks, pending_changes = deliveries.get(one.project_id, (0, 0))
            failing.add_metric([str(one.project_id)], failing_webhooks)
            backlog.add_metric([str(one.project_id)], pending_changes)
        yield from (failing, backlog)


def _gauge(name: str, meaning: str, *labels: str) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"labelfuse_{name}", meaning, labels=labels)


def _value(name: str, meaning: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"labelfuse_{name}", meaning, value=value)


def _age(moments: Sequence[int]) -> float:
    """The age of the oldest, in seconds. Old entries of the outbox have 0 for no time."""
    return max([0, *(clock.now() - moment for moment in moments if moment)]) / 1e6
