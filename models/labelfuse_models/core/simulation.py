"""A simulated crowd with known truth, for the demo and for tests."""

from collections.abc import Sequence

import numpy as np

from labelfuse_models.core.data import Annotations, Dataset, Picked


def simulate_crowd(
    *,
    classes: Sequence[str],
    accuracies: Sequence[float],
    n_tasks: int,
    per_task: int,
    seed: int = 0,
) -> Dataset:
    """Have `per_task` of the annotators answer each task, each right at their own rate.

    Every task has random gold; hide what a method should not see. Annotators sort in this order.
    """
    random = np.random.default_rng(seed)
    truth = random.integers(len(classes), size=n_tasks)
    task = np.repeat(np.arange(n_tasks), per_task)
    annotator = random.random((n_tasks, len(accuracies))).argsort(axis=1)[:, :per_task].ravel()
    wrong = random.random(len(task)) >= np.asarray(accuracies)[annotator]
    slip = random.integers(1, len(classes), size=len(task))
    annotations = Annotations.build(
        classes=sorted(classes),
        annotators=[f"annotator-{index:04}" for index in range(len(accuracies))],
        n_tasks=n_tasks,
        task=task,
        annotator=annotator,
        label=(truth[task] + wrong * slip) % len(classes),
    )
    return Dataset(
        [f"task-{index:06}" for index in range(n_tasks)],
        annotations,
        truth,
        np.full(n_tasks, Picked.RANDOM.value),
    )
