"""Passes jobs through Redis to `labelfuse worker` processes, with RQ."""

from collections.abc import Sequence
from contextlib import suppress

import rq
from redis import Redis, RedisError
from rq.exceptions import DuplicateJobError
from rq.serializers import JSONSerializer

from labelfuse.errors import LabelfuseError, Unavailable
from labelfuse.methods import Queue

QUEUE_NAMES = {queue: f"labelfuse-{queue}" for queue in Queue}
QUEUE = QUEUE_NAMES[Queue.CPU]


def _connect(url: str, **options: float) -> Redis:
    try:
        return Redis.from_url(url, socket_connect_timeout=2, **options)
    except ValueError:
        raise LabelfuseError("LABELFUSE_REDIS_URL: is not a valid URL") from None


class RedisRunner:
    name = "redis"

    def __init__(self, url: str) -> None:
        self._redis = _connect(url, socket_timeout=2)
        self._queues = {
            queue: rq.Queue(name, connection=self._redis, serializer=JSONSerializer)
            for queue, name in QUEUE_NAMES.items()
        }

    def submit(self, job_id: str, attempt: int, queue: Queue = Queue.CPU) -> None:
        try:
            with suppress(DuplicateJobError):
                self._queues[queue].enqueue_call(
                    "labelfuse.jobs.run.run_job",
                    args=(job_id, attempt),
                    job_id=f"{job_id}-{attempt}",
                    unique=True,
                    timeout=-1,  # the lease in the database finds dead jobs
                    # Forgotten soon, so that an attempt that was never claimed can be sent again.
                    result_ttl=0,
                    failure_ttl=5,
                )
        except RedisError as error:
            raise Unavailable(f"Redis cannot be used: {error}") from error

    def is_reachable(self) -> bool:
        try:
            return bool(self._redis.ping())
        except RedisError:
            return False

    def close(self) -> None:
        self._redis.close()


def work(url: str, queues: Sequence[Queue] = tuple(Queue)) -> None:
    """Run jobs until stopped, each in a fork. This process never imports torch."""
    redis = _connect(url)
    try:
        worker = rq.Worker(
            [name for queue, name in QUEUE_NAMES.items() if queue in queues],  # short jobs first
            connection=redis,
            serializer=JSONSerializer,
            job_monitoring_interval=5,
            maintenance_interval=15,
            worker_ttl=30,
        )
        worker.work()
    except RedisError as error:
        raise Unavailable(f"Redis cannot be used: {error}") from error
