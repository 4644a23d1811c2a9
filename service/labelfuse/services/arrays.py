"""From stored rows to the arrays that the methods read."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np

from labelfuse.storage import projects, tasks
from labelfuse.storage.database import Database
from labelfuse.storage.projects import Project
from labelfuse_models.confidence import from_ratings
from labelfuse_models.data import NO_CLASS, History


def assemble(
    project: Project, chunks: Iterable[Sequence[Sequence[Any]]], gold: Mapping[str, int | None]
) -> History:
    """Each vote is (task, annotator, label, confidence, second_choice)."""
    task_index = {task: index for index, task in enumerate(gold)}
    annotator_index: dict[str, int] = {}
    blocks = [np.empty((5, 0))]
    for votes in filter(None, chunks):
        task, annotator, *answers = zip(*votes, strict=True)
        task_numbers = [task_index.setdefault(name, len(task_index)) for name in task]
        people = [annotator_index.setdefault(name, len(annotator_index)) for name in annotator]
        blocks.append(np.array([task_numbers, people, *answers], dtype=np.float64))  # None is NaN
    columns = np.concatenate(blocks, axis=1)
    return History.build(
        classes=project.classes,
        annotators=list(annotator_index),
        tasks=list(task_index),
        gold={task_index[task]: label for task, label in gold.items() if label is not None},
        task=columns[0],
        annotator=columns[1],
        label=columns[2],
        confidence=from_ratings(columns[3], project.confidence_scale),
        second_choice=np.where(np.isnan(columns[4]), NO_CLASS, columns[4]),
    )


def read_history(database: Database, project_id: int) -> History:
    """The whole project as it was at one moment."""
    with database.snapshot() as connection:
        project = projects.by_id(connection, project_id)
        gold = tasks.all_gold(connection, project_id)
        return assemble(project, tasks.scan_votes(connection, project_id), gold)
