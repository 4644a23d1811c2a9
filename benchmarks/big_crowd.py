"""A simulated log in the shape of the largest public one: 2,413 annotators, six to a task."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson

from labelfuse_models.core.data import Indices

PER_TASK = 6
NAME_STEP, NAME_MODULUS = 1_103_515, 10_000_019


@dataclass(frozen=True)
class BigCrowd:
    classes: list[str]
    truth: Indices
    task: Indices
    annotator: Indices
    label: Indices

    def rows(self, start: int, end: int) -> list[tuple[str, str, str]]:
        columns = (one[start:end].tolist() for one in (self.task, self.annotator, self.label))
        return [
            (task_name(task), f"worker-{who}", self.classes[label])
            for task, who, label in zip(*columns, strict=True)
        ]

    def body(self, start: int, end: int) -> bytes:
        """These annotations, as one post."""
        items = [{"task": t, "annotator": a, "label": k} for t, a, k in self.rows(start, end)]
        return orjson.dumps({"annotations": items})

    def gold(self, count: int) -> list[dict[str, str]]:
        truth = enumerate(self.truth[:count].tolist())
        return [
            {"task": task_name(task), "label": self.classes[label], "picked": "random"}
            for task, label in truth
        ]

    def write_csv(self, path: Path) -> None:
        with path.open("w") as file:
            file.write("task,worker,label\n")
            for start in range(0, len(self.task), 100_000):
                file.writelines(f"{t},{a},{k}\n" for t, a, k in self.rows(start, start + 100_000))


def task_name(number: int) -> str:
    """Names are scattered, as platforms' ids are, so that no index is only ever appended to."""
    return f"t{number * NAME_STEP % NAME_MODULUS}"


def big_crowd(
    n_annotations: int,
    *,
    n_classes: int = 6,
    n_annotators: int = 2_413,
    busiest_share: float = 0,
    longest_task: int = 0,
    shuffled: bool = False,
    seed: int = 0,
    first_task: int = 0,
) -> BigCrowd:
    """Work is uneven and so is skill. A task's annotations arrive within a few thousand others."""
    random, n_tasks = np.random.default_rng(seed), n_annotations // PER_TASK
    truth = random.integers(n_classes, size=n_tasks)
    # Each of a task's annotators comes from another sixth of the crowd, so none comes twice.
    rank = (random.random((n_tasks, PER_TASK)) ** 2 * (n_annotators // PER_TASK)).astype(np.intp)
    annotator = (rank * PER_TASK + np.arange(PER_TASK)).ravel()
    task = np.repeat(np.arange(n_tasks), PER_TASK)
    if busiest_share:
        # Nobody answers a task twice, so a third of the work means three annotations to a task.
        per_task = round(1 / busiest_share)
        task = np.arange(len(task)) // per_task
        truth = random.integers(n_classes, size=task[-1] + 1)
        annotator[::per_task] = n_annotators
    if longest_task:
        task = np.append(task, np.zeros(longest_task, dtype=np.intp))
        annotator = np.append(annotator, n_annotators + 1 + np.arange(longest_task))
    skill = random.beta(6, 3, size=annotator.max() + 1)
    knows = random.random(len(task)) < skill[annotator]
    label = np.where(knows, truth[task], random.integers(n_classes, size=len(task)))
    arrival = np.argsort(np.arange(len(task)) * (not shuffled) + 3_000 * random.random(len(task)))
    classes = [f"class-{number}" for number in range(n_classes)]
    return BigCrowd(classes, truth, first_task + task[arrival], annotator[arrival], label[arrival])
