"""Classifying new texts. Concurrent requests share batches, and a large one takes turns."""

import asyncio
from collections.abc import Sequence
from typing import cast

from labelfuse.engine.classifier.loading import TEXTS_PER_TURN, Classifiers, turns
from labelfuse.engine.classifier.schemas import Prediction
from labelfuse.engine.model_versions.live_models import not_trained
from labelfuse.engine.tasks.datasets import assemble
from labelfuse.errors import TooBusy
from labelfuse.limits import MAX_WAITING_TEXTS
from labelfuse.projects.service import ProjectService
from labelfuse.projects.store import Project
from labelfuse.runtime.batcher import Batcher
from labelfuse_models.core.data import Floats
from labelfuse_models.text.card import KIND, Card


class PredictionService:
    def __init__(self, projects: ProjectService, classifiers: Classifiers) -> None:
        self._projects = projects
        self._classifiers = classifiers
        self._batches = Batcher(self._predict_each, max_items=2 * TEXTS_PER_TURN)
        self.waiting = 0

    async def of_texts(
        self, project: Project, texts: Sequence[str]
    ) -> tuple[list[Prediction], int]:
        """Return the predictions, and the one version that made them all."""
        project = await asyncio.to_thread(self._projects.reread, project)
        if (version := project.live_models.get(KIND)) is None:
            raise not_trained(project, KIND)
        if self.waiting + len(texts) > MAX_WAITING_TEXTS:
            raise TooBusy(f"{self.waiting} texts are waiting to be classified; try again")
        self.waiting += len(texts)
        try:
            predictions: dict[int, Prediction] = {}
            for turn in turns(texts):
                part = [texts[index] for index in turn]
                made = await self._batches.submit((project.name, project.id, version), part)
                predictions.update(zip(turn.tolist(), made, strict=True))
        finally:
            self.waiting -= len(texts)
        return [predictions[index] for index in range(len(texts))], version

    def close(self) -> None:
        self._batches.close()

    def _predict_each(
        self, key: tuple[str, int, int], requests: Sequence[Sequence[str]]
    ) -> list[list[Prediction]]:
        name, project_id, version = key
        project = self._projects.latest(name, project_id)
        texts = [text for request in requests for text in request]
        table = self._classifiers.predict(project, version, texts)
        predictions = iter(described(project, self._classifiers.card(project, version), table))
        return [[next(predictions) for _ in request] for request in requests]


def described(project: Project, card: Card, table: Floats) -> list[Prediction]:
    """Give each row's label, and how sure that is, as a read of a task would."""
    kind, blank = (
        project.question_kind,
        assemble(project, [], dict.fromkeys(map(str, range(len(table))))),
    )
    decisions = kind.decide(blank, card.head(kind).estimates(table), gold_wins=False)
    return cast("list[Prediction]", kind.describe(blank, decisions))
