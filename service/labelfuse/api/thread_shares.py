"""Keeps one project's slow requests from taking all the threads that other projects need."""

import asyncio
import inspect
from collections.abc import AsyncIterator
from weakref import WeakValueDictionary

from fastapi import Request

THREADS_PER_PROJECT = 4


class ThreadShares:
    """A dependency of every route. A request past its project's share waits without a thread."""

    def __init__(self) -> None:
        self._shares = WeakValueDictionary[str, asyncio.Semaphore]()

    async def __call__(self, request: Request) -> AsyncIterator[None]:
        name = request.path_params.get("name")
        if name is None or inspect.iscoroutinefunction(request.scope["endpoint"]):
            yield
            return
        async with self._shares.setdefault(name, asyncio.Semaphore(THREADS_PER_PROJECT)):
            yield
