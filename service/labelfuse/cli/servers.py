"""`labelfuse serve`, `worker`, `updater` and `migrate`."""

import gc
import logging
import os
import signal
import tempfile
import threading
from contextlib import ExitStack, closing
from typing import Annotated

import typer

from labelfuse.cli.terminal import note
from labelfuse.errors import LabelfuseError
from labelfuse.methods import Queue

logger = logging.getLogger("labelfuse")

# Longer than the minute that proxies keep an idle connection, or they would send on a closed one.
KEEP_ALIVE_SECONDS = 75


def serve(
    host: str = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535)] = 8000,
    workers: Annotated[int, typer.Option(min=1, help="API processes.")] = 1,
) -> None:
    """Run the API. With no settings it is embedded: SQLite, and jobs in child processes."""
    import uvicorn

    from labelfuse.engine.jobs.runner import runner_for
    from labelfuse.projects.keys.service import KeyService
    from labelfuse.runtime import redis, schema
    from labelfuse.runtime.database import Database
    from labelfuse.runtime.file_store import FileStore
    from labelfuse.runtime.logs import configure_logging
    from labelfuse.settings import read_settings
    from labelfuse_models.inference.runtime import provider_in_use

    # All that can be wrong with the settings is found here, before any process is started.
    settings = read_settings()
    provider = provider_in_use(settings.device)
    FileStore(settings)
    if settings.redis_url is not None:
        redis.require_supported(settings.redis_url.get_secret_value())
    with (
        closing(Database(settings, patient=True)) as database,
        closing(runner_for(settings, database)) as runner,
    ):
        if settings.embedded:
            schema.migrate(database)
        schema.require_current(database)
        keys = KeyService(database, settings.admin_secret)
        if not keys.has_admin_key():
            if not settings.embedded:
                raise LabelfuseError("there is no admin key; set LABELFUSE_ADMIN_KEY")
            print(f"Admin key (shown only now): {keys.replace_admin_key()}", flush=True)
        store = f"SQLite in {settings.data_dir.resolve()}" if settings.embedded else "Postgres"
        configure_logging(settings.log_format)
        logger.info("Data: %s. Jobs: %s. Models: %s.", store, runner.name, provider)

    with ExitStack() as stack:
        if workers > 1:
            # A scrape reaches one process, which must answer for all. It is read at their import.
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="labelfuse-metrics-"))
            os.environ["PROMETHEUS_MULTIPROC_DIR"] = folder
        uvicorn.run(
            "labelfuse.api.app:app_from_environment",
            factory=True,
            host=host,
            port=port,
            workers=workers,
            http="labelfuse.api.connection:Connection",
            ws="none",
            log_config=None,
            access_log=False,  # query strings hold users' ids
            timeout_keep_alive=KEEP_ALIVE_SECONDS,
            timeout_graceful_shutdown=30,
        )


def worker(
    queue: Annotated[
        list[Queue] | None,
        typer.Option(help="Take only these jobs: gpu is bert, and cpu is all the others."),
    ] = None,
) -> None:
    """Run jobs from Redis, one at a time."""
    from labelfuse.runtime import redis, schema
    from labelfuse.runtime.database import Database
    from labelfuse.runtime.logs import configure_logging
    from labelfuse.settings import read_settings
    from labelfuse.worker.device import require_cuda
    from labelfuse.worker.redis_worker import work

    settings = read_settings()
    if settings.redis_url is None:
        raise LabelfuseError(
            "a worker needs LABELFUSE_REDIS_URL; without Redis, `labelfuse serve` runs the jobs"
        )
    redis.require_supported(settings.redis_url.get_secret_value())
    if settings.device == "cuda":
        require_cuda(fine_tunes=not queue or Queue.GPU in queue)
    with closing(Database(settings)) as database:
        schema.require_current(database)
    configure_logging(settings.log_format)
    work(settings.redis_url.get_secret_value(), queue or tuple(Queue))


def updater() -> None:
    """Keep statistics and statuses up to date, for API processes with LABELFUSE_UPDATER=false."""
    from labelfuse.engine.classifier.loading import Classifiers
    from labelfuse.engine.labels.service import LabelService
    from labelfuse.engine.model_versions.live_models import LiveModels
    from labelfuse.projects.service import ProjectService
    from labelfuse.runtime import schema
    from labelfuse.runtime.database import Database
    from labelfuse.runtime.logs import configure_logging
    from labelfuse.runtime.polling import Poller
    from labelfuse.settings import read_settings
    from labelfuse.worker.updater import Updater

    settings = read_settings()
    if settings.embedded:
        raise LabelfuseError(
            "an updater needs LABELFUSE_DATABASE_URL; on SQLite, `labelfuse serve` does its work"
        )
    if hasattr(os, "nice"):
        os.nice(settings.job_niceness)  # before any thread starts, since each has its own
    with ExitStack() as stack:
        database = stack.enter_context(closing(Database(settings)))
        schema.require_current(database)
        configure_logging(settings.log_format)
        classifiers = stack.enter_context(closing(Classifiers(database, settings)))
        models = LiveModels(database, settings.device, settings.model_memory_mb)
        labels = LabelService(database, ProjectService(database), models, classifiers)
        gc.freeze()  # spares every later collection a walk over the imported modules
        stopped = threading.Event()
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: stopped.set())
        threads = Updater(settings, database, labels, models, beside_requests=False).threads
        poller = Poller(database, threads, always_alert=True)
        poller.start()
        stack.callback(poller.stop)
        logger.info("keeping statistics and statuses up to date")
        stopped.wait()


def migrate() -> None:
    """Bring the database up to date."""
    from labelfuse.runtime import schema
    from labelfuse.runtime.database import Database
    from labelfuse.settings import read_settings

    with closing(Database(read_settings(), patient=True)) as database:
        changed = schema.migrate(database)
    note("the database was brought up to date" if changed else "the database is up to date")
