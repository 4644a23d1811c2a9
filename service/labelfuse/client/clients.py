"""The two clients. They differ only in how they wait."""

import time
from collections.abc import AsyncIterator, Iterator
from typing import Any, Self

import httpx

from labelfuse.client.routes import Routes
from labelfuse.client.steps import BrokenOff, Found, Pause, Request, Steps
from labelfuse_models.core.caching import cached_property

_FAILURES = (httpx.HTTPError, httpx.InvalidURL)


class Client(Routes):
    """`url` and `key` default to LABELFUSE_URL and LABELFUSE_API_KEY or LABELFUSE_ADMIN_KEY."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.http.close()

    @cached_property
    def http(self) -> httpx.Client:
        return httpx.Client(**self._connection)

    def _run(self, steps: Steps[Any]) -> Any:
        outcome = None
        while True:
            try:
                step = steps.send(outcome)
            except StopIteration as end:
                return end.value
            outcome = self._take(step)

    def _iterate(self, steps: Steps[Any]) -> Iterator[Any]:
        step = next(steps, None)
        while step is not None:
            if isinstance(step, Found):
                yield from step.items
            step = _advance(steps, self._take(step))

    def _take(self, step: Request | Pause | Found) -> Any:
        if isinstance(step, Pause):
            time.sleep(step.seconds)
        if not isinstance(step, Request):
            return None
        is_writing = False
        try:
            with self.http.stream(**step.arguments()) as response:
                if step.into is None or not response.is_success:
                    response.read()
                else:
                    is_writing = True
                    step.into.writelines(response.iter_bytes())
                return response
        except _FAILURES as error:
            return BrokenOff(error) if is_writing else error


class AsyncClient(Routes):
    """The same methods as `Client`, to be awaited. Those that list are async iterators."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    async def close(self) -> None:
        await self.http.aclose()

    @cached_property
    def http(self) -> httpx.AsyncClient:
        return httpx.AsyncClient(**self._connection)

    async def _run(self, steps: Steps[Any]) -> Any:
        outcome = None
        while True:
            try:
                step = steps.send(outcome)
            except StopIteration as end:
                return end.value
            outcome = await self._take(step)

    async def _iterate(self, steps: Steps[Any]) -> AsyncIterator[Any]:
        step = next(steps, None)
        while step is not None:
            if isinstance(step, Found):
                for item in step.items:
                    yield item
            step = _advance(steps, await self._take(step))

    async def _take(self, step: Request | Pause | Found) -> Any:
        if isinstance(step, Pause):
            import asyncio  # whoever awaits this has loaded it, and nobody else should pay for it

            await asyncio.sleep(step.seconds)
        if not isinstance(step, Request):
            return None
        is_writing = False
        try:
            async with self.http.stream(**step.arguments()) as response:
                if step.into is None or not response.is_success:
                    await response.aread()
                else:
                    is_writing = True
                    async for chunk in response.aiter_bytes():
                        step.into.write(chunk)
                return response
        except _FAILURES as error:
            return BrokenOff(error) if is_writing else error


def _advance(steps: Steps[Any], outcome: Any) -> Request | Pause | Found | None:
    try:
        return steps.send(outcome)
    except StopIteration:
        return None
