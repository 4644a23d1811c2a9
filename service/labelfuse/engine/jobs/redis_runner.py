"""Passes jobs through Redis to `labelfuse worker` processes, with RQ."""

import math
import time
from contextlib import suppress

import rq
from cachetools import TTLCache
from redis import RedisError
from rq.exceptions import DuplicateJobError
from rq.serializers import JSONSerializer

from labelfuse.errors import Unavailable
from labelfuse.methods import Queue
from labelfuse.runtime.redis import connect, is_usable

QUEUE_NAMES = {queue: f"labelfuse-{queue}" for queue in Queue}
CLAIM_SECONDS = 10
"""A worker that took a job this long ago and has not claimed it is taken to be dead."""


class RedisRunner:
    name = "redis"

    def __init__(self, url: str) -> None:
        self._redis = connect(url)
        self._queues = {
            queue: rq.Queue(name, connection=self._redis, serializer=JSONSerializer)
            for queue, name in QUEUE_NAMES.items()
        }
        self._taken_at: TTLCache[str, float] = TTLCache(math.inf, 6 * CLAIM_SECONDS)

    def submit(self, job_id: str, attempt: int, queue: Queue = Queue.CPU) -> None:
        ticket, line = f"{job_id}-{attempt}", self._queues[queue]
        try:
            if self._redis.lpos(line.key, ticket) is not None:
                return
            now = time.monotonic()
            if now - self._taken_at.setdefault(ticket, now) > CLAIM_SECONDS:
                self._redis.delete(rq.job.Job.key_for(ticket))  # twice is harmless: one claims it
            with suppress(DuplicateJobError):
                line.enqueue_call(
                    "labelfuse.worker.run.run_job",
                    args=(job_id, attempt),
                    job_id=ticket,
                    unique=True,
                    timeout=-1,  # the lease in the database finds dead jobs
                    # Forgotten soon, so that an attempt that was never claimed can be sent again.
                    result_ttl=0,
                    failure_ttl=5,
                )
                self._taken_at.pop(ticket, None)
        except RedisError as error:
            raise Unavailable(f"Redis cannot be used: {error}") from error

    def is_reachable(self) -> bool:
        return is_usable(self._redis)

    def close(self) -> None:
        self._redis.close()
