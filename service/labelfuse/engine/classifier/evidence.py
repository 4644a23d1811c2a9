"""The live classifier's opinions of tasks, for `auto`. Never of a task that it trained on."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress

import numpy as np

from labelfuse.engine.classifier import store as opinions
from labelfuse.engine.classifier.loading import Classifiers
from labelfuse.engine.classifier.outputs import estimates_of, head_of
from labelfuse.engine.classifier.store import Opinion
from labelfuse.engine.model_versions.live_models import UnusableModel
from labelfuse.engine.queues import status_queue
from labelfuse.engine.tasks import store as tasks
from labelfuse.errors import Unavailable
from labelfuse.projects.store import Project
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse.runtime.file_store import StoreUnavailable
from labelfuse_models.core.data import Dataset, Floats
from labelfuse_models.kinds.classes.merging import merge_columns
from labelfuse_models.text.card import KIND, Card
from labelfuse_models.text.evidence import TextEvidence, log_likelihood_ratio, over_classes
from labelfuse_models.text.valued_evidence import ValuedEvidence

TEXTS_PER_WRITE = 256


@dataclass(frozen=True)
class ClassifierEvidence:
    version: int
    evidence: TextEvidence | ValuedEvidence
    pending: frozenset[str]
    """Tasks whose text has yet to be run through the classifier."""


def read_evidence(
    database: Database, classifiers: Classifiers, project: Project, dataset: Dataset, *, wait: bool
) -> ClassifierEvidence | None:
    """With `wait`, classify the new texts. If that cannot be done, `auto` goes on without."""
    version = project.live_models.get(KIND)
    if version is None or not project.use_classifier:
        return None
    try:
        card = classifiers.card(project, version)
    except UnusableModel:
        return None
    asked = dataset.tasks
    if card.question != "class" and not card.voice_weight:
        asked = list(compress(asked, dataset.annotations.per_task == 0))
    with database.read() as connection:
        stored = opinions.of_tasks(connection, project.id, version, asked)
    new = [task for task, opinion in stored.items() if opinion is None]
    new = [task for task, known in zip(new, card.has_trained_on(new), strict=True) if not known]
    if wait:
        with suppress(UnusableModel, StoreUnavailable):
            for start in range(0, len(new), TEXTS_PER_WRITE):
                part = new[start : start + TEXTS_PER_WRITE]
                stored |= _classify(database, classifiers, project, version, part)

    silent = [0.0] * len(card.classes)
    table = np.array([stored.get(task) or silent for task in dataset.tasks])
    evidence = _weighed(project, card, table.reshape(-1, len(silent)), dataset.annotations.classes)
    return ClassifierEvidence(version, evidence, frozenset(() if wait else new))


def _weighed(
    project: Project, card: Card, table: Floats, classes: tuple[str, ...]
) -> TextEvidence | ValuedEvidence:
    if card.question != "class":
        head, estimates = head_of(project, card), estimates_of(project, card, table)
        return ValuedEvidence(head, card.voice_weight, estimates, np.asarray(table.any(axis=1)))
    table, known = merge_columns(table, card.classes, project.merged_classes)
    class_prior = merge_columns(card.class_prior, card.classes, project.merged_classes)[0]
    weighted = card.voice_weight * log_likelihood_ratio(table, class_prior)
    return TextEvidence(*(over_classes(one, known, classes) for one in (table, weighted)))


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
        Opinion(row.task, row.text_revision, probabilities)
        for row, probabilities in zip(rows, table.tolist(), strict=True)
    ]
    # Storing only saves work later, so a full or locked database does not fail the read.
    with suppress(Unavailable), database.write() as connection:
        locks.share(connection, locks.Lock.REMOVAL, project.id)
        # A task may have been deleted meanwhile, and even posted again with another text.
        still = set(map(tuple, tasks.revised_texts(connection, project.id, names)))
        current = [one for one, row in zip(new, rows, strict=True) if tuple(row) in still]
        opinions.store(connection, project.id, version, current)
        locks.hold(connection, locks.Lock.STATISTICS, project.id)
        status_queue.add(connection, project.id, status_queue.Entry([one.task for one in new]))
    return {opinion.task: opinion.probabilities for opinion in new}
