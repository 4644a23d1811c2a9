"""So many requests per key in each minute of the clock.

A request is counted in memory and never waits for Redis. A background thread adds the counts up
across processes, so they can overshoot for a moment, and without Redis each keeps its own.
"""

import math
import time
from collections import Counter
from dataclasses import dataclass, field

from redis import Redis, RedisError

from labelfuse.errors import TooBusy, Unavailable
from labelfuse.projects.caller import Caller

WINDOW_SECONDS = 60
SHARE_SECONDS = 0.25


@dataclass
class _Window:
    number: int
    mine: Counter[str] = field(default_factory=Counter)
    shared: Counter[str] = field(default_factory=Counter)
    """How many of `mine` Redis has been told of."""
    elsewhere: Counter[str] = field(default_factory=Counter)


class RateLimits:
    def __init__(self, per_minute: int, redis: Redis | None) -> None:
        """0 is no limit, except for keys that have one of their own."""
        self._per_minute = per_minute or math.inf
        self._redis = redis
        self._window = _Window(0)

    def count(self, caller: Caller) -> None:
        """Call it from one thread."""
        number, elapsed = divmod(time.time(), WINDOW_SECONDS)
        if number != self._window.number:
            self._window = _Window(int(number))
        window, key = self._window, caller.fingerprint
        limit = min(self._per_minute, caller.rate_limit or math.inf)
        if window.mine[key] + window.elsewhere[key] >= limit:
            wait = math.ceil(WINDOW_SECONDS - elapsed)
            message = f"this key may make {limit} requests a minute; try again in {wait} s"
            raise TooBusy(message, retry_after=wait)
        window.mine[key] += 1

    def share(self) -> None:
        window = self._window
        if self._redis is None or window.number != time.time() // WINDOW_SECONDS:
            return
        counted = dict.copy(window.mine)  # one step, which a request cannot interrupt
        mine = {key: count for key, count in counted.items() if count > window.shared[key]}
        try:
            with self._redis.pipeline() as pipeline:
                for key, count in mine.items():
                    name = f"labelfuse:rate:{window.number}:{key}"
                    pipeline.incrby(name, count - window.shared[key])
                    pipeline.expire(name, 2 * WINDOW_SECONDS)
                totals = pipeline.execute()[::2]
        except RedisError as error:
            raise Unavailable(f"Redis cannot be used: {error}") from error
        for (key, count), total in zip(mine.items(), totals, strict=True):
            window.shared[key] = count
            # Never lower: Redis may have been flushed.
            window.elsewhere[key] = max(window.elsewhere[key], total - count)

    def close(self) -> None:
        if self._redis is not None:
            self._redis.close()
