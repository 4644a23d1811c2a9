"""Turns concurrent requests into one database round trip."""

import asyncio
from collections import deque
from collections.abc import Callable, Hashable, Sequence, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Generic, TypeVar

Key = TypeVar("Key", bound=Hashable)
Request = TypeVar("Request", bound=Sized)
Reply = TypeVar("Reply")

_TURNS_OF_A_REQUEST = 3
"""The loop's turns from a reply to the next request: to write, to read, and to run the route."""
_MOST_TURNS = 12


class WouldWait(Exception):
    """This request cannot share a batch with other projects, since it would hold them up."""


class Batcher(Generic[Key, Request, Reply]):
    """Runs one batch per key at a time, in a thread. What arrives meanwhile forms the next.

    There is no timer, so a lone request does not wait. And a request never joins a batch that
    has started, so a read sees every write acknowledged before it.
    """

    def __init__(
        self,
        work: Callable[[Key, Sequence[Request]], Sequence[Reply | Exception]],
        *,
        max_items: int,
        threads: int = 8,
    ) -> None:
        """`work` gives a reply or an error for each request. If it raises, all of them fail."""
        self._work = work
        self._max_items = max_items
        self._threads = ThreadPoolExecutor(threads, thread_name_prefix="batcher")
        self._waiting: dict[Key, deque[tuple[Request, asyncio.Future[Reply]]]] = {}
        self._draining: set[asyncio.Task[None]] = set()

    async def submit(self, key: Key, request: Request) -> Reply:
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        if key not in self._waiting:
            self._waiting[key] = deque()
            task = asyncio.create_task(self._drain(key))
            self._draining.add(task)  # the loop keeps only a weak reference
            task.add_done_callback(self._draining.discard)
        self._waiting[key].append((request, reply))
        return await reply

    def close(self) -> None:
        self._threads.shutdown()

    async def _drain(self, key: Key) -> None:
        waiting = self._waiting[key]
        while waiting:
            batch = [waiting.popleft()]
            room = self._max_items - len(batch[0][0])
            while waiting and (room := room - len(waiting[0][0])) >= 0:
                batch.append(waiting.popleft())
            requests, replies = zip(*batch, strict=True)
            try:
                outcomes = await asyncio.get_running_loop().run_in_executor(
                    self._threads, self._work, key, requests
                )
            except Exception as error:
                outcomes = [error] * len(batch)
            for reply, outcome in zip(replies, outcomes, strict=True):
                if reply.cancelled():
                    continue
                if isinstance(outcome, Exception):
                    reply.set_exception(outcome)
                else:
                    reply.set_result(outcome)
            await _let_callers_return(waiting)
        del self._waiting[key]


async def _let_callers_return(waiting: Sized) -> None:
    """Give the loop some turns to send the replies and to read the requests that follow them.

    A batch has a large fixed cost and shares the interpreter with the loop. Starting the next
    at once would split the callers into several small batches, and gain no overlap.
    """
    quiet = 0
    for _ in range(_MOST_TURNS):
        before = len(waiting)
        await asyncio.sleep(0)
        quiet = quiet + 1 if len(waiting) == before else 0
        if quiet == _TURNS_OF_A_REQUEST:
            return


class SharedBatcher(Generic[Request, Reply]):
    """Batches small requests across projects, and any other with those of its own project.

    Both run the same `work`, which is told whether it may wait. Where it may not, it gives
    `WouldWait` for a request that it has left untouched, and that moves to its project's batch.
    """

    def __init__(
        self,
        work: Callable[[Sequence[Request], bool], Sequence[Reply | Exception]],
        *,
        max_items: int,
    ) -> None:
        self._shared = Batcher[None, Request, Reply](
            lambda _, requests: work(requests, False), max_items=max_items, threads=1
        )
        self._apart = Batcher[Hashable, Request, Reply](
            lambda _, requests: work(requests, True), max_items=max_items
        )

    async def submit(self, key: Hashable, request: Request, *, is_small: bool) -> Reply:
        if is_small:
            with suppress(WouldWait):
                return await self._shared.submit(None, request)
        return await self._apart.submit(key, request)

    def close(self) -> None:
        self._shared.close()
        self._apart.close()
