"""Whole projects as JSON lines, made a page at a time so that memory stays constant."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import orjson

from labelfuse.services.labels import Labels
from labelfuse.storage import tasks
from labelfuse.storage.database import Database
from labelfuse.storage.projects import Project
from labelfuse_models.data import NO_CLASS
from labelfuse_models.probability import decide
from labelfuse_models.text.examples import with_gold

# A task's text can be a hundred thousand characters, and its label can have 500 classes.
TASKS_PER_PAGE = 1_000


class Exports:
    """Each task is as it was when its page was read."""

    def __init__(self, database: Database, labels: Labels) -> None:
        self._database = database
        self._labels = labels

    def labels(self, project: Project, method: str) -> Iterator[bytes]:
        def page(names: Sequence[str]) -> list[Any]:
            return list(self._labels.question(project.name, method, names).labels().values())

        return self._lines(project, page)

    def soft_labels(self, project: Project, method: str) -> Iterator[bytes]:
        """What a classifier would train on. No classifier has a voice in it."""

        def page(names: Sequence[str]) -> list[Any]:
            with self._database.read() as connection:
                texts = {r.task: r.text for r in tasks.revised_texts(connection, project.id, names)}
            question = self._labels.crowd_question(project.name, method, list(texts))
            history, classes = question.history, question.history.annotations.classes
            table = with_gold(question.probabilities, history.gold)
            columns = (decide(table)[0], table, history.annotations.per_task, history.gold)
            return [
                {
                    "task": task,
                    "text": texts[task],
                    "label": classes[label],
                    "soft_label": row,
                    "classes": classes,
                    "annotations": count,
                    "gold": gold != NO_CLASS,
                }
                for task, label, row, count, gold in zip(
                    history.tasks, *(column.tolist() for column in columns), strict=True
                )
                if count or gold != NO_CLASS
            ]

        return self._lines(project, page)

    def _lines(
        self, project: Project, page: Callable[[Sequence[str]], list[Any]]
    ) -> Iterator[bytes]:
        page([])  # what is wrong with the request is found while a status can still be sent

        def lines() -> Iterator[bytes]:
            after = ""
            while names := self._names_after(project, after):
                yield b"".join(orjson.dumps(record) + b"\n" for record in page(names))
                after = names[-1]

        return lines()

    def _names_after(self, project: Project, after: str) -> list[str]:
        with self._database.read() as connection:
            return tasks.names_page(connection, project.id, after=after, limit=TASKS_PER_PAGE)
