"""Answering tasks: their own annotations and a frozen model in, labels out."""

import asyncio
from collections.abc import Sequence
from functools import partial
from typing import Literal

from typing_extensions import TypedDict

from labelfuse.errors import Conflict
from labelfuse.limits import MAX_TASKS_PER_QUERY
from labelfuse.services.arrays import assemble
from labelfuse.services.batcher import Batcher
from labelfuse.services.live_models import LiveModels, UnusableModel
from labelfuse.services.projects import Projects
from labelfuse.storage import statistics, tasks, versions
from labelfuse.storage.database import Database
from labelfuse.storage.projects import Project
from labelfuse_models import registry
from labelfuse_models.counts import AnnotatorCounts
from labelfuse_models.data import NO_CLASS, Floats, History
from labelfuse_models.metrics import Scores
from labelfuse_models.model import Predictor
from labelfuse_models.probability import decide
from labelfuse_models.selection import best_method


class Label(TypedDict):
    task: str
    label: str
    confidence: float
    probabilities: dict[str, float]
    annotations: int
    method: str
    model_version: int | None
    tie: bool
    status: Literal["done", "needs_annotations", "needs_expert"]


class Labels:
    def __init__(self, database: Database, projects: Projects, models: LiveModels) -> None:
        self._database = database
        self._projects = projects
        self._models = models
        self._reads = Batcher(self._answer_each, max_items=MAX_TASKS_PER_QUERY)

    async def of_tasks(self, project: Project, names: Sequence[str], method: str) -> list[Label]:
        return await self._reads.submit((project.name, method), names)

    async def page(self, project: Project, method: str, *, after: str, limit: int) -> list[Label]:
        def read() -> list[Label]:
            with self._database.read() as connection:
                names = tasks.names_page(connection, project.id, after=after, limit=limit)
            return list(self._answer(project.name, method, names).values())

        return await asyncio.to_thread(read)

    def close(self) -> None:
        self._reads.close()

    def _answer_each(
        self, key: tuple[str, str], requests: Sequence[Sequence[str]]
    ) -> list[list[Label] | Exception]:
        labels = self._answer(*key, list({name for names in requests for name in names}))
        replies: list[list[Label] | Exception] = []
        for names in requests:
            if missing := [name for name in names if name not in labels]:
                replies.append(tasks.TaskNotFound(key[0], missing))
            else:
                replies.append([labels[name] for name in names])
        return replies

    def _answer(self, project_name: str, method: str, names: Sequence[str]) -> dict[str, Label]:
        project = self._projects.cached(project_name) or self._projects.read(project_name)
        with self._database.read() as connection:
            states = tasks.states(connection, project.id, names)
        if states.project_revision > project.revision:
            project = self._projects.read(project_name)
        history = assemble(project, [states.votes], states.gold)

        answering = self._best_available(project) if method == "auto" else method
        try:
            predictor, version = self._predictor(project, answering)
        except UnusableModel:
            if method != "auto":
                raise
            answering = best_method({})
            predictor, version = self._predictor(project, answering)
        probabilities = predictor(history.annotations, partial(self._counts, project))
        labels = _labels(project, history, probabilities, answering, version)
        if method == "auto":
            for task, gold in zip(history.tasks, history.gold.tolist(), strict=True):
                if gold != NO_CLASS:
                    _overrule(labels[task], history.annotations.classes[gold])
        return labels

    def _best_available(self, project: Project) -> str:
        with self._database.read() as connection:
            live = [versions.find(connection, project.id, n) for n in project.live_models.values()]
        return best_method(
            {one.kind: Scores(**one.held_out) if one.held_out else None for one in live if one}
        )

    def _predictor(self, project: Project, method: str) -> tuple[Predictor, int | None]:
        if method in registry.UNTRAINED:
            return registry.UNTRAINED[method], None
        version = project.live_models.get(method)
        if version is None:
            job = "superla" if method == "superla" else "auto"
            raise Conflict(
                f"project {project.name!r} has no live {method} model yet; train one by posting "
                f'{{"kind": "{job}"}} to /v1/projects/{project.name}/jobs'
            )
        return self._models.predictor(project, version), version

    def _counts(self, project: Project, annotators: Sequence[str]) -> AnnotatorCounts:
        with self._database.read() as connection:
            return statistics.counts(connection, project, annotators)


def _labels(
    project: Project, history: History, probabilities: Floats, method: str, version: int | None
) -> dict[str, Label]:
    classes = history.annotations.classes
    best, tie = decide(probabilities)
    per_task = history.annotations.per_task
    columns = (best.tolist(), tie.tolist(), probabilities.tolist(), per_task.tolist())
    return {
        task: Label(
            task=task,
            label=classes[label],
            confidence=row[label],
            probabilities=dict(zip(classes, row, strict=True)),
            annotations=count,
            method=method,
            model_version=version,
            tie=is_tie,
            status="done"
            if count and row[label] >= project.target_confidence
            else "needs_annotations",
        )
        for task, label, is_tie, row, count in zip(history.tasks, *columns, strict=True)
    }


def _overrule(label: Label, gold: str) -> None:
    label["probabilities"] = {name: float(name == gold) for name in label["probabilities"]}
    label.update(
        {
            "label": gold,
            "confidence": 1.0,
            "method": "gold",
            "model_version": None,
            "tie": False,
            "status": "done",
        }
    )
