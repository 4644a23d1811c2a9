"""The time and peak memory of other processes."""

import subprocess
import sys
import threading
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

import psutil


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:,.1f} s, {self.megabytes:,.0f} MB"


def of_command(command: Sequence[str]) -> Cost:
    """A whole process, from its start to its exit."""
    # Through a small launcher: a direct child would count this process's memory as its own peak.
    script = "import resource, subprocess, sys; s = subprocess.call(sys.argv[1:]); "
    script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(s)"
    began = time.perf_counter()
    run = subprocess.run(
        [sys.executable, "-S", "-c", script, *command], capture_output=True, text=True, check=False
    )
    if run.returncode:
        raise RuntimeError(run.stderr)
    return Cost(time.perf_counter() - began, int(run.stdout.split()[-1]) / 1024)


def during(action: Callable[[], object], pid: int) -> Cost:
    """The largest that the process or a child of it grew, sampled twenty times a second."""
    process, done, sizes = psutil.Process(pid), threading.Event(), [0]

    def sample() -> None:
        while not done.wait(0.05):
            with suppress(psutil.NoSuchProcess):
                sizes.extend(one.memory_info().rss for one in [process, *process.children()])

    sampler, began = threading.Thread(target=sample), time.perf_counter()
    sampler.start()
    try:
        action()
    finally:
        done.set()
        sampler.join()
    return Cost(time.perf_counter() - began, max(sizes) / 2**20)
