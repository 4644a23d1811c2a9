"""What a `bert` job does: snapshot, fine-tune, score on held-out texts, export, publish."""

import logging
from collections.abc import Callable
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import orjson

from labelfuse.engine.classifier import store as predictions
from labelfuse.engine.classifier.loading import Classifiers
from labelfuse.engine.classifier.store import TaskPrediction
from labelfuse.engine.classifier.training.snapshot import take_snapshot
from labelfuse.engine.classifier.training.workspace import Workspace
from labelfuse.engine.jobs import lease
from labelfuse.engine.jobs.store import Job
from labelfuse.engine.model_versions.live_models import UnusableModel
from labelfuse.engine.model_versions.service import publish
from labelfuse.engine.tasks import store as tasks
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.bulk import AnyRow
from labelfuse.runtime.database import Database
from labelfuse.runtime.file_store import sha256_of
from labelfuse.settings import Settings
from labelfuse_models import model_file
from labelfuse_models.core.data import Indices
from labelfuse_models.core.model import Training
from labelfuse_models.errors import MissingExtra
from labelfuse_models.kinds.registry import head_of
from labelfuse_models.text.card import KIND, Card, fingerprints
from labelfuse_models.text.examples import Examples
from labelfuse_models.text.recipe import Recipe, encoder_for_a_cpu, recipe_for
from labelfuse_models.text.trial import Trial

if TYPE_CHECKING:
    from labelfuse.engine.classifier.training.fitting import Fitter

logger = logging.getLogger("labelfuse.jobs")


def train_classifier(
    settings: Settings, database: Database, job: Job, progress: Callable[[float], None]
) -> None:
    method, seed = job.options.get("method"), job.options.get("seed", Recipe.seed)
    with database.read() as connection:
        question = projects.by_id(connection, job.project_id).kind
    with Workspace(settings, database, job) as workspace:
        snapshot = workspace.once(
            "examples.npz",
            lambda: take_snapshot(database, job.project_id, method, seed).dump(),
        )
        try:
            from labelfuse.engine.classifier.training.fitting import (
                Fitter,
                explaining_memory,
                has_gpu,
            )
        except ModuleNotFoundError as error:
            raise MissingExtra.of("bert", work="training bert", module=error.name) from error
        # A worker with another device may resume the job, and must keep to the first one's plan.
        plan = orjson.loads(
            workspace.once("plan.json", lambda: _plan(settings, job, has_gpu(settings.device)))
        )
        name, recipe = settings.base_model(plan["base_model"]), Recipe(**plan["recipe"])
        logger.info("job %s fine-tunes %s with %s", job.id, name, plan["recipe"])
        fitter = Fitter(
            name, recipe, settings.device, Examples.parse(snapshot), workspace, head_of(question)
        )
        with explaining_memory():
            training = Training(progress=progress)
            values, guessed, files = _train(settings, database, job, fitter, training)
        for file in files:
            progress(0.99)
            workspace.deliver(file)
        # One transaction, so a cancelled job publishes nothing and a succeeded one is already live.
        with database.write() as connection:
            published = publish(connection, job, values)
            predictions.store(connection, job.project_id, published["version"], guessed)
            lease.succeed(connection, job, {"models": [published]})


def _plan(settings: Settings, job: Job, on_gpu: bool) -> bytes:
    usual = None if on_gpu else encoder_for_a_cpu(settings.base_models)
    name = settings.base_model(job.options.get("base_model", usual))
    return orjson.dumps(
        {"base_model": name, "recipe": recipe_for(name, job.options, on_gpu=on_gpu)}
    )


def _train(
    settings: Settings, database: Database, job: Job, fitter: "Fitter", training: Training
) -> tuple[dict[str, Any], list[TaskPrediction], list[Path]]:
    """Return the version's row, its predictions for tasks, and its files."""
    examples, n_folds = fitter.examples, job.options.get("folds", 1)
    is_held_out = examples.held_out() & job.options.get("hold_out", True)
    trained, held_out = np.flatnonzero(~is_held_out), np.flatnonzero(is_held_out)

    # Together the folds cost as much as `n_folds - 1` whole fits.
    split = 0.9 * (n_folds - 1) / n_folds
    unbiased = np.zeros_like(examples.targets)
    unbiased[trained] = fitter.out_of_fold(trained, n_folds, training.between(0, split))
    network = fitter.fit("model", trained, training.between(split, 0.9))
    unbiased[held_out] = fitter.predict(
        network, examples.texts_at(held_out), training.between(0.9, 0.92)
    )
    # Better here than at their first read, as long as it takes less than a third of the training.
    waiting = _unlabelled(database, job, examples, most=fitter.recipe.epochs * len(trained))
    guesses = fitter.predict(network, [row.text for row in waiting], training.between(0.92, 0.95))
    files = sorted(fitter.export(network).iterdir())

    with database.read() as connection:
        project = projects.by_id(connection, job.project_id)
    card = Card(
        classes=examples.classes,
        base_model=fitter.name,
        max_length=network.tokenization.max_length,
        padding_id=network.tokenization.padding_id,
        folder=fitter.workspace.destination,
        files={file.name: sha256_of(file) for file in files},
        weight=0.0,
        class_prior=examples.targets[trained].mean(axis=0),
        trained_on=np.sort(fingerprints(examples.tasks_at(trained))),
        question=project.kind,
    )
    trial = Trial(project.question_kind, examples, card, unbiased)
    reread = partial(fitter.predict, network, training=training.between(0.95, 0.95))
    is_constant = trial.why_constant(held_out, trained, reread)
    del network, reread  # before the live classifier is loaded
    held_back = is_constant or _why_worse(trial, held_out, project, database, settings)
    values = {
        "kind": KIND,
        "annotations": int(examples.per_task[trained].sum()),
        "gold_tasks": int(examples.has_gold[trained].sum()),
        "held_out": trial.scores(held_out),
        "held_back": held_back,
        "model": model_file.dump(trial.finished_card().as_model()),
    }
    guessed = [
        TaskPrediction(examples.tasks[row], int(examples.revisions[row]), unbiased[row].tolist())
        for row in np.flatnonzero(unbiased.any(axis=1))
    ] + [
        TaskPrediction(row.task, row.text_revision, guess)
        for row, guess in zip(waiting, guesses.tolist(), strict=True)
    ]
    return values, guessed, files


def _why_worse(
    trial: Trial, held_out: Indices, project: Project, database: Database, settings: Settings
) -> str | None:
    if (version := project.live_models.get(KIND)) is None:
        return None
    # A damaged classifier is no rival.
    with closing(Classifiers(database, settings)) as live, suppress(UnusableModel):
        classify = partial(live.predict, project, version)
        return trial.why_worse(held_out, live.card(project, version), classify)
    return None


def _unlabelled(database: Database, job: Job, examples: Examples, *, most: int) -> list[AnyRow]:
    labelled = set(examples.tasks)
    with database.read() as connection:
        texts = tasks.scan_texts(connection, job.project_id)
        return list(islice((row for row in texts if row.task not in labelled), most))
