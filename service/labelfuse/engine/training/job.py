"""What a training job does: snapshot, fit, score on held-out gold, publish."""

from collections.abc import Callable
from functools import partial
from typing import Any

from sqlalchemy import Connection

from labelfuse.engine.campaign.assessment import why_labels_should_stay
from labelfuse.engine.jobs import lease
from labelfuse.engine.jobs.store import Job
from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.service import discard_tainted, publish
from labelfuse.engine.pools.training import OtherProjects, fit_if_due, read_other_projects
from labelfuse.engine.tasks.datasets import dataset_in
from labelfuse.engine.training.schedule import GROWTH, note_training
from labelfuse.engine.training.trust import renew_trust
from labelfuse.projects import store as projects
from labelfuse.runtime.database import Database
from labelfuse_models import model_file
from labelfuse_models.core.data import Dataset
from labelfuse_models.core.model import Model, Training
from labelfuse_models.errors import UnreadableModel
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.pools import borrowing
from labelfuse_models.pools.learning import with_members_gold
from labelfuse_models.training.holdout import train_candidate
from labelfuse_models.training.versions import examine


def train_and_publish(database: Database, job: Job, progress: Callable[[float], None]) -> None:
    if job.kind == "auto":
        note_training(database, job.project_id)
        renew_trust(database, job.project_id)
    options = {name: value for name, value in job.options.items() if name != "alone"}
    training = Training(progress=progress, **options).between(0.05, 0.95)
    while not _try_to_train(database, job, training):
        pass


def _try_to_train(database: Database, job: Job, training: Training) -> bool:
    """False if it has learned from evidence that has since had to leave the pool."""
    with database.snapshot() as connection:
        project = projects.by_id(connection, job.project_id)
        dataset = dataset_in(connection, project)
        kind, trained = project.question_kind, []
        # Under `auto`, classes meet their pool's own model when they answer.
        borrows = job.kind == "superla" or not kind.labels_are_classes
        borrows &= not job.options.get("alone")
        others = (
            read_other_projects(connection, project, training.between(0, 0)) if borrows else None
        )
    borrowed, with_more = _borrow(kind, dataset, others, training.between(0, 0))
    with_pool = job.kind == "auto" and project.pool is not None
    own = training.between(0, 0.5) if with_pool else training
    for index, method in enumerate(methods := kind.trained_by[job.kind]):
        part = own.between(index / len(methods), (index + 1) / len(methods))
        new = train_candidate(kind, method, dataset, part, with_more)
        values = examine(kind, method, new, _live_models(database, project.id, method), dataset)
        trained.append(values | ({"sisters": borrowed} if borrowed else {}))
    pool_fit = fit_if_due(database, job, project, training.between(0.5, 1)) if with_pool else None
    # One transaction, so a cancelled job publishes nothing and a succeeded one is already live.
    with database.write() as connection:
        if others and borrowed and not others.reading.still_holds(connection):
            return False
        if pool_fit:
            pool_fit.publish(connection)
        published = [
            publish(connection, job, _sparing_a_proof(connection, job, one)) for one in trained
        ]
        lease.succeed(connection, job, {"models": published})
    return True


def _sparing_a_proof(connection: Connection, job: Job, values: dict[str, Any]) -> dict[str, Any]:
    if not job.automatic or values["kind"] != "auto" or values["held_back"]:
        return values
    project = projects.by_id(connection, job.project_id)
    live = versions.find(connection, project.id, project.live_models.get("auto", 0))
    has_new_work = (
        live is None or abs(values["annotations"] - live.annotations) >= GROWTH * live.annotations
    )
    return values | {
        "held_back": why_labels_should_stay(connection, project, has_new_work=has_new_work)
    }


def _borrow(
    kind: QuestionKind, dataset: Dataset, others: OtherProjects | None, training: Training
) -> tuple[list[str], Callable[[Dataset], Dataset]]:
    """Give the projects that are learned from, and what adds their data to the project's."""
    if others and kind.labels_are_classes:
        theirs = [one for _, one in others.datasets.values()]
        return list(others.datasets), partial(with_members_gold, theirs)
    if others and (taken := borrowing.borrowed(kind, dataset, others.datasets, training)):
        return list(taken), lambda own: borrowing.joined(kind, [own, *taken.values()])
    return [], lambda own: own


def give_up_tainted(database: Database, job: Job) -> None:
    """What is left after an erasure is too little to train on, so the old model just goes."""
    with database.write() as connection:
        locked = projects.by_id(connection, job.project_id, lock=True)
        methods = locked.question_kind.trained_by.get(job.kind, [job.kind])
        discard_tainted(connection, locked, methods)


def _live_models(database: Database, project_id: int, kind: str) -> tuple[Model, Model] | None:
    """The live model and its hold-out model. None also where it is damaged, and so is no rival."""
    with database.read() as connection:
        live = projects.by_id(connection, project_id).live_models.get(kind)
        if live is None:
            return None
        try:
            model = model_file.parse(versions.model_file(connection, project_id, live))
            return model, model_file.parse(
                versions.holdout_model_file(connection, project_id, live)
            )
        except UnreadableModel:
            return None
