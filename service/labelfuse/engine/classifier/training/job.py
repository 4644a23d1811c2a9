"""What a `bert` job does: snapshot, fine-tune, score on held-out texts, export, publish."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import fields
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from labelfuse.engine.classifier import store as opinions
from labelfuse.engine.classifier.loading import Classifiers
from labelfuse.engine.classifier.store import Opinion
from labelfuse.engine.classifier.training.scoring import ClassTrial
from labelfuse.engine.classifier.training.snapshot import take_snapshot
from labelfuse.engine.classifier.training.valued_scoring import ValuedTrial
from labelfuse.engine.classifier.training.workspace import Workspace
from labelfuse.engine.jobs import lease
from labelfuse.engine.jobs.store import Job
from labelfuse.engine.model_versions.service import publish
from labelfuse.engine.tasks import store as tasks
from labelfuse.projects import store as projects
from labelfuse.runtime.bulk import AnyRow
from labelfuse.runtime.database import Database
from labelfuse.runtime.file_store import sha256_of
from labelfuse.settings import Settings
from labelfuse_models import model_file
from labelfuse_models.core.model import Training
from labelfuse_models.errors import MissingExtra
from labelfuse_models.text.card import KIND, Card, fingerprints
from labelfuse_models.text.examples import Examples
from labelfuse_models.text.recipe import Recipe

if TYPE_CHECKING:
    from labelfuse.engine.classifier.training.fitting import Fitter


def train_classifier(
    settings: Settings, database: Database, job: Job, progress: Callable[[float], None]
) -> None:
    options = job.options
    name = settings.base_model(options.get("base_model"))
    recipe = Recipe(**{f.name: options[f.name] for f in fields(Recipe) if f.name in options})
    method = options.get("method")
    with database.read() as connection:
        question = projects.by_id(connection, job.project_id).kind
    with Workspace(settings, database, job) as workspace:
        snapshot = workspace.once(
            "examples.npz",
            lambda: take_snapshot(database, job.project_id, method, recipe.seed).dump(),
        )
        try:
            from labelfuse.engine.classifier.training.fitting import Fitter, explaining_memory
        except ModuleNotFoundError as error:
            raise MissingExtra.of("bert", work="training bert", module=error.name) from error
        fitter = Fitter(
            name, recipe, settings.device, Examples.parse(snapshot), workspace, question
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
            opinions.store(connection, job.project_id, published["version"], guessed)
            lease.succeed(connection, job, {"models": [published]})


def _train(
    settings: Settings, database: Database, job: Job, fitter: "Fitter", training: Training
) -> tuple[dict[str, Any], list[Opinion], list[Path]]:
    """Return the version's row, its opinions of tasks, and its files."""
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

    card = Card(
        classes=examples.classes,
        base_model=fitter.name,
        max_length=network.tokenization.max_length,
        padding_id=network.tokenization.padding_id,
        folder=fitter.workspace.destination,
        files={file.name: sha256_of(file) for file in files},
        voice_weight=0.0,
        class_prior=examples.targets[trained].mean(axis=0),
        trained_on=np.sort(fingerprints(examples.tasks_at(trained))),
        question=fitter.question,
    )
    with database.read() as connection:
        project = projects.by_id(connection, job.project_id)
    trial_of = ClassTrial if card.question == "class" else ValuedTrial
    trial = trial_of(project, examples, card, unbiased)
    reread = partial(fitter.predict, network, training=training.between(0.95, 0.95))
    is_constant = trial.why_constant(held_out, trained, reread)
    del network, reread  # before the live classifier is loaded
    with closing(Classifiers(database, settings)) as classifiers:
        scores, is_worse = trial.verdict(held_out, classifiers)
    values = {
        "kind": KIND,
        "annotations": int(examples.per_task[trained].sum()),
        "gold_tasks": int(examples.has_gold[trained].sum()),
        "held_out": scores,
        "held_back": is_constant or is_worse,
        "model": model_file.dump(trial.finished_card().as_model()),
    }
    guessed = [
        Opinion(examples.tasks[row], int(examples.revisions[row]), unbiased[row].tolist())
        for row in np.flatnonzero(unbiased.any(axis=1))
    ] + [
        Opinion(row.task, row.text_revision, guess)
        for row, guess in zip(waiting, guesses.tolist(), strict=True)
    ]
    return values, guessed, files


def _unlabelled(database: Database, job: Job, examples: Examples, *, most: int) -> list[AnyRow]:
    labelled = set(examples.tasks)
    with database.read() as connection:
        texts = tasks.scan_texts(connection, job.project_id)
        return list(islice((row for row in texts if row.task not in labelled), most))
