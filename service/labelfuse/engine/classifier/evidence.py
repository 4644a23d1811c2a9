"""The live classifier's predictions for `auto`, on the tasks that it did not train on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress

import numpy as np

from labelfuse.engine.classifier import store as predictions
from labelfuse.engine.classifier.loading import Classifiers
from labelfuse.engine.classifier.store import TaskPrediction
from labelfuse.engine.model_versions.live_models import UnusableModel
from labelfuse.engine.queues import status_queue
from labelfuse.engine.tasks import store as tasks
from labelfuse.errors import Unavailable
from labelfuse.projects.store import Project
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse.runtime.file_store import StoreUnavailable
from labelfuse_models.core.data import Dataset
from labelfuse_models.text.card import KIND
from labelfuse_models.text.evidence import TextEvidence

TEXTS_PER_WRITE = 256


@dataclass(frozen=True)
class ClassifierEvidence:
    version: int
    evidence: TextEvidence
    pending: frozenset[str]
    """Tasks whose text has yet to be run through the classifier."""


def read_evidence(
    database: Database, classifiers: Classifiers, project: Project, dataset: Dataset, *, wait: bool
) -> ClassifierEvidence | None:
    """Read the stored predictions. With `wait`, first classify the new texts if possible."""
    version = project.live_models.get(KIND)
    if version is None or not project.use_classifier:
        return None
    try:
        card = classifiers.card(project, version)
    except UnusableModel:
        return None
    asked = dataset.tasks
    if not card.weight:
        asked = list(compress(asked, dataset.annotations.per_task == 0))
    with database.read() as connection:
        stored = predictions.of_tasks(connection, project.id, version, asked)
    new = [task for task, outputs in stored.items() if outputs is None]
    new = [task for task, known in zip(new, card.has_trained_on(new), strict=True) if not known]
    if wait:
        with suppress(UnusableModel, StoreUnavailable):
            for start in range(0, len(new), TEXTS_PER_WRITE):
                part = new[start : start + TEXTS_PER_WRITE]
                stored |= _classify(database, classifiers, project, version, part)

    silent = [0.0] * len(card.classes)
    table = np.array([stored.get(task) or silent for task in dataset.tasks]).reshape(
        -1, len(silent)
    )
    evidence = TextEvidence(card.head(project.question_kind), card.weight, table)
    return ClassifierEvidence(version, evidence, frozenset(() if wait else new))


def _classify(
    database: Database,
    classifiers: Classifiers,
    project: Project,
    version: int,
    names: Sequence[str],
) -> dict[str, list[float]]:
    with database.read() as connection:
        rows = tasks.revised_texts(connection, project.id, names)
    table = classifiers.predict(project, version, [row.text for row in rows])
    new = [
        TaskPrediction(row.task, row.text_revision, probabilities)
        for row, probabilities in zip(rows, table.tolist(), strict=True)
    ]
    # Storing only saves work later, so a full or locked database does not fail the read.
    with suppress(Unavailable), database.write() as connection:
        locks.share(connection, locks.Lock.REMOVAL, project.id)
        # A task may have been deleted meanwhile, and even posted again with another text.
        still = set(map(tuple, tasks.revised_texts(connection, project.id, names)))
        current = [one for one, row in zip(new, rows, strict=True) if tuple(row) in still]
        predictions.store(connection, project.id, version, current)
        locks.hold(connection, locks.Lock.STATISTICS, project.id)
        status_queue.add(connection, project.id, status_queue.Entry([one.task for one in new]))
    return {one.task: one.probabilities for one in new}
