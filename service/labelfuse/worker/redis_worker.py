"""An RQ worker that outlives Redis. RQ's own quits when Redis goes away during a job."""

import logging
import signal
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from importlib import import_module
from typing import Any

import rq
from redis import RedisError
from rq.serializers import JSONSerializer

from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.jobs.redis_runner import QUEUE_NAMES
from labelfuse.errors import Unavailable
from labelfuse.methods import Queue
from labelfuse.runtime.database import Database
from labelfuse.runtime.redis import connect
from labelfuse.settings import read_settings

logger = logging.getLogger("labelfuse.worker")

RESTART_SECONDS = 1
# Or each fork would import them anew, which takes longer than most jobs do.
_PRELOADED = ("labelfuse.worker.run", "scipy.optimize")


class _Worker(rq.Worker):
    max_connection_wait_time = 2.0
    was_told_to_stop = False

    def maintain_heartbeats(self, *arguments: Any, **options: Any) -> None:
        # The job needs only the database, so it goes on.
        with suppress(RedisError):
            super().maintain_heartbeats(*arguments, **options)

    def handle_warm_shutdown_request(self) -> None:
        self.was_told_to_stop = True
        logger.info("stopping, once any running job has ended")

    def set_shutdown_requested_date(self) -> None:
        with suppress(RedisError):
            super().set_shutdown_requested_date()  # type: ignore[no-untyped-call]

    def teardown(self) -> None:
        with suppress(RedisError):
            super().teardown()  # type: ignore[no-untyped-call]

    def subscribe(self) -> None:
        """No commands come through Redis, and RQ's listener can hold up an exit for a minute."""


def _release(ticket: rq.job.Job, *_how: Any) -> None:
    """A job's own process was killed, often for memory. This saves waiting for its lease."""
    with (
        suppress(Unavailable),
        closing(Database(read_settings())) as database,
        database.write() as connection,
    ):
        jobs.release(connection, *ticket.args)


def keep_working(url: str, queues: Sequence[str]) -> None:
    try:
        connect(url).ping()
    except RedisError as error:
        raise Unavailable(f"Redis cannot be used: {error}") from error
    logger.info("taking jobs from %s", ", ".join(queues))
    while not _work_once(url, queues):
        # RQ's handlers raise an error that only its own loop expects.
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        time.sleep(RESTART_SECONDS)


def _work_once(url: str, queues: Sequence[str]) -> bool:
    """Return whether it ended because it was told to."""
    worker = None
    with suppress(RedisError):
        worker = _Worker(
            list(queues),
            connection=connect(url, blocking=True),
            serializer=JSONSerializer,
            job_monitoring_interval=5,
            maintenance_interval=15,
            worker_ttl=30,
            work_horse_killed_handler=_release,
        )
        worker.work(logging_level="WARNING")
    return worker is not None and worker.was_told_to_stop


def work(url: str, queues: Sequence[Queue] = tuple(Queue)) -> None:
    """Run jobs until stopped, each in a fork. This process never imports torch."""

    for name in _PRELOADED:
        import_module(name)
    # In the order of `Queue`, so that short jobs come first.
    keep_working(url, [name for queue, name in QUEUE_NAMES.items() if queue in queues])
