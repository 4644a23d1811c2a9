"""What carries a job to a process."""

from typing import Protocol

from labelfuse.methods import Queue
from labelfuse.runtime.database import Database
from labelfuse.settings import Settings


class JobRunner(Protocol):
    name: str

    def submit(self, job_id: str, attempt: int, queue: Queue = Queue.CPU) -> None:
        """Have `run_job` called for this attempt, now or when there is room.

        It is called again and again until the job is claimed, and must not pile up work.
        """

    def is_reachable(self) -> bool: ...

    def close(self) -> None: ...


def runner_for(settings: Settings, database: Database) -> JobRunner:
    if settings.redis_url is None:
        from labelfuse.engine.jobs.child_runner import ChildRunner

        return ChildRunner(settings, database)
    from labelfuse.engine.jobs.redis_runner import RedisRunner

    return RedisRunner(settings.redis_url.get_secret_value())
