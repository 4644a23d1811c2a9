"""A background thread that repeats one step and outlives its failures."""

import logging
import threading
from collections.abc import Callable

from labelfuse.errors import Unavailable

logger = logging.getLogger(__name__)

STOP_SECONDS = 5

Step = Callable[[], bool | None]


class Periodic:
    def __init__(self, name: str, step: Step, *, every: float) -> None:
        """A step that returns True has more to do, and is run again at once."""
        self._step = step
        self.every = every
        self._woken = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name=name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def wake(self) -> None:
        self._woken.set()

    def stop(self) -> None:
        self._stopping = True
        self._woken.set()
        self._thread.join(STOP_SECONDS)  # a step may be stuck on a silent database

    def _run(self) -> None:
        failing = False
        while not self._stopping:
            busy = None
            try:
                busy = self._step()
                failing = False
            except Exception as error:
                if not failing:  # an outage is logged once, not five times a second
                    unexpected = not isinstance(error, Unavailable)
                    logger.error("%s: %s", self._thread.name, error, exc_info=unexpected)
                failing = True
            if not busy:
                self._pause()

    def _pause(self) -> None:
        self._sleep(self.every)

    def _sleep(self, seconds: float | None) -> bool:
        """Return whether it was cut short."""
        if was_woken := self._woken.wait(seconds):
            self._woken.clear()
        return was_woken
