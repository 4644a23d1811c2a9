"""Replays unseen tasks through the service, annotation by annotation."""

import numpy as np

from benchmarks.crowd_data import CrowdSet
from harness.project import ProjectClient
from harness.servers import Deployment
from labelfuse_models.core.data import Floats, Mask

STAGES = {"1 annotation": (0, 1), "2 annotations": (1, 2), "all annotations": (2, np.inf)}


def replay(deployment: Deployment, crowd: CrowdSet, shown: Mask, scored: Mask) -> Floats:
    """The scored tasks' probabilities after each stage: (stages, tasks, classes)."""
    given = crowd.dataset.annotations
    project, unseen = ProjectClient.create(deployment.client(), given.classes), scored[given.task]
    project.post_all("annotations", crowd.annotation_rows(np.flatnonzero(~unseen).tolist()))
    project.post_all("gold", crowd.gold_rows(shown))
    project.train("auto")

    arrival = given.random_arrival(np.random.default_rng(0))
    tasks = [one["task"] for one in crowd.gold_rows(scored)]
    tables = []
    for start, end in STAGES.values():
        entries = np.flatnonzero(unseen & (start <= arrival) & (arrival < end))
        project.post_all("annotations", crowd.annotation_rows(entries.tolist()))
        project.annotators()  # waits for the statistics
        tables.append(project.probabilities(tasks, given.classes, "auto"))
    return np.array(tables)
