"""From stored rows to the arrays that the methods read."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Connection

from labelfuse.storage import projects, tasks
from labelfuse.storage.database import Database
from labelfuse.storage.projects import Project
from labelfuse_models.confidence import from_ratings
from labelfuse_models.data import NO_CLASS, Floats, History, sorted_order

_MINUTE = 60e6

Chunks = Iterable[Sequence[Sequence[Any]]]


def assemble(project: Project, chunks: Chunks, gold: Mapping[str, int | None]) -> History:
    """Each vote is (task, annotator, label, confidence, second_choice). The excluded have none."""
    if excluded := project.excluded:
        chunks = ([vote for vote in votes if vote[1] not in excluded] for votes in chunks)
    return _Columns(chunks, gold, width=5).history(project)


def read_history(database: Database, project_id: int) -> History:
    """The whole project as it was at one moment."""
    with database.snapshot() as connection:
        project = projects.by_id(connection, project_id)
        gold = tasks.all_gold(connection, project_id)
        return assemble(project, tasks.scan_votes(connection, project_id), gold)


def read_with_times(snapshot: Connection, project: Project) -> tuple[History, Floats, Floats]:
    """The excluded's annotations too, with each one's time spent and moment."""
    chunks = tasks.scan_votes(snapshot, project.id, ("seconds", "annotated_at", "recorded_at"))
    read = _Columns(chunks, tasks.all_gold(snapshot, project.id), width=8)
    order = sorted_order(list(read.tasks), list(read.annotators), *read.table[:2])
    seconds, stated, recorded = read.table[5:, order]
    # To the minute, or the order of an imported file would pass for the order of the work.
    moments = np.where(np.isnan(stated), recorded // _MINUTE * _MINUTE, stated)
    return read.history(project), seconds, moments


class _Columns:
    def __init__(self, chunks: Chunks, gold: Mapping[str, int | None], *, width: int) -> None:
        self._gold = gold
        self.tasks = task_index = {task: index for index, task in enumerate(gold)}
        self.annotators = annotator_index = dict[str, int]()
        blocks = [np.empty((width, 0))]
        for votes in filter(None, chunks):
            task, annotator, *answers = zip(*votes, strict=True)
            task_numbers = [task_index.setdefault(name, len(task_index)) for name in task]
            people = [annotator_index.setdefault(name, len(annotator_index)) for name in annotator]
            blocks.append(np.array([task_numbers, people, *answers], np.float64))  # None is NaN
        self.table = np.concatenate(blocks, axis=1)

    def history(self, project: Project) -> History:
        task, annotator, label, confidence, second = self.table[:5]
        return History.build(
            classes=project.classes,
            annotators=list(self.annotators),
            tasks=list(self.tasks),
            gold={self.tasks[name]: one for name, one in self._gold.items() if one is not None},
            task=task,
            annotator=annotator,
            label=label,
            confidence=from_ratings(confidence, project.confidence_scale),
            second_choice=np.where(np.isnan(second), NO_CLASS, second),
        )
