"""What an `evaluate` job does."""

from collections.abc import Callable
from dataclasses import asdict

from labelfuse.engine.jobs import lease
from labelfuse.engine.jobs.store import Job
from labelfuse.engine.tasks.datasets import dataset_in
from labelfuse.projects import store as projects
from labelfuse.runtime.database import Database
from labelfuse_models.core.model import Training
from labelfuse_models.training.evaluation import evaluate


def evaluate_project(database: Database, job: Job, progress: Callable[[float], None]) -> None:
    with database.snapshot() as connection:
        project = projects.by_id(connection, job.project_id)
        kind, dataset = project.question_kind, dataset_in(connection, project)
    training = Training(progress=progress, **job.options)
    evaluation = evaluate(kind, dataset, kind.methods, training)
    with database.write() as connection:
        lease.succeed(connection, job, {"evaluation": asdict(evaluation)})
