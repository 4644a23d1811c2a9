"""One attempt at one job. Both runners end up here, in a process of the job's own."""

import logging
import os
from contextlib import closing, suppress

from structlog.contextvars import bound_contextvars

from labelfuse.engine.classifier.training.job import train_classifier
from labelfuse.engine.jobs import store as jobs
from labelfuse.engine.jobs.lease import Lease, LeaseLost
from labelfuse.engine.jobs.store import Job
from labelfuse.engine.model_versions.service import prune
from labelfuse.engine.pools.training import train_pool
from labelfuse.engine.reports.job import report_on_project
from labelfuse.engine.training.evaluation import evaluate_project
from labelfuse.engine.training.job import give_up_tainted, train_and_publish
from labelfuse.errors import LabelfuseError
from labelfuse.methods import JobKind
from labelfuse.projects.store import ProjectGone
from labelfuse.runtime.database import Database, DatabaseUnavailable
from labelfuse.settings import Settings, read_settings
from labelfuse_models.errors import ModelError, TooLittleData

logger = logging.getLogger("labelfuse.jobs")


def run_job(job_id: str, attempt: int) -> None:
    settings = read_settings()
    if hasattr(os, "nice"):
        os.nice(settings.job_niceness)  # on a shared machine, requests come first
    with (
        bound_contextvars(job_id=job_id, attempt=attempt),
        closing(Database(settings, patient=True)) as database,
    ):
        try:
            _claim_and_run(settings, database, job_id, attempt)
        except DatabaseUnavailable as error:
            # Not the job's fault. Its lease runs out, and it is tried again as after a crash.
            logger.warning("job %s was interrupted: %s", job_id, error)


def _claim_and_run(settings: Settings, database: Database, job_id: str, attempt: int) -> None:
    with database.write() as connection:
        job = jobs.claim(connection, job_id, attempt)
    if job is not None and (error := _attempt(settings, database, job)):
        logger.info("job %s failed: %s", job.id, error)
        with database.write() as connection:
            jobs.fail(connection, job.id, job.attempt, error)


def _attempt(settings: Settings, database: Database, job: Job) -> str | None:
    """Return why the job failed, if it did."""
    logger.info("job %s is running in process %d", job.id, os.getpid())
    try:
        with Lease(database, job) as lease:
            if job.kind == JobKind.BERT:
                train_classifier(settings, database, job, lease.report)
            elif job.kind == JobKind.EVALUATE:
                evaluate_project(database, job, lease.report)
            elif job.kind == JobKind.REPORT:
                report_on_project(database, job)
            elif job.kind == JobKind.POOL:
                train_pool(database, job, lease.report)
            else:
                train_and_publish(database, job, lease.report)
        logger.info("job %s succeeded", job.id)
        with suppress(ProjectGone), database.write() as connection:
            prune(connection, job.project_id, settings.kept_versions)
    except LeaseLost:
        logger.info("job %s was cancelled or reassigned", job.id)
    except DatabaseUnavailable:
        raise
    except TooLittleData as error:
        with suppress(ProjectGone):
            give_up_tainted(database, job)
        return str(error)
    except (LabelfuseError, ModelError) as error:
        return str(error)
    except MemoryError:
        return "the worker ran out of memory"
    except Exception as error:
        logger.exception("job %s hit an unexpected error", job.id)
        return f"unexpected {type(error).__name__}; the worker's log has the details"
    return None
