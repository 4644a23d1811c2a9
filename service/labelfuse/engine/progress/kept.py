"""The kept labels that the live model now doubts, and reopening their tasks."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.labels.service import TASKS_PER_PAGE, LabelService
from labelfuse.engine.progress import store as statuses
from labelfuse.engine.progress.schemas import Doubt
from labelfuse.engine.queues import outbox
from labelfuse.engine.tasks import kept_store
from labelfuse.engine.tasks.kept_store import Kept
from labelfuse.engine.tasks.listed import note_as_listed
from labelfuse.engine.tasks.store import names_page, require_all
from labelfuse.errors import Conflict
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.core.stopping import DONE


def doubts(labelled: LabelledTasks) -> NDArray[Any]:
    """None unless a kept label is doubted. Then it is above 1 if the model prefers another."""
    if not labelled.kept:
        return np.full(len(labelled.dataset.tasks), None)
    kept, fresh = labelled.decisions, labelled.decisions_of_the_model
    differs = ~np.array(
        list(map(labelled.project.question_kind.are_alike, fresh.label, kept.label))
    )
    doubt = np.where(differs, 1 + fresh.confidence, 1 - fresh.confidence).astype(object)
    doubt[~labelled.is_kept | kept.is_gold | (~differs & (fresh.status == DONE))] = None
    return doubt


class KeptLabels:
    def __init__(self, database: Database, labels: LabelService) -> None:
        self._database = database
        self._labels = labels

    def keep_all_done(self, project: Project) -> None:
        """Reading a task keeps it, so nothing that follows the new setting can reopen one."""
        after = ""
        while True:
            with self._database.read() as connection:
                names = names_page(connection, project.id, after=after, limit=TASKS_PER_PAGE)
            if not names:
                return
            for _ in self._labels.in_chunks(project, "auto", names):
                pass
            after = names[-1]

    def doubted(self, project: Project, limit: int) -> list[Doubt]:
        """The worst first."""
        with self._database.read() as connection:
            names = statuses.most_doubted(connection, project.id, limit)
        still = {}
        for labelled in self._labels.in_chunks(project, "auto", names):
            labels = labelled.labels()
            for task, doubt in zip(labelled.dataset.tasks, doubts(labelled), strict=True):
                if doubt is not None:
                    still[task] = Doubt(task=task, kept=labels[task], now=labelled.estimates[task])
        names = [one for one in names if one in still]
        note_as_listed(self._database, project.id, names)
        return [still[one] for one in names]

    def reopen(self, project: Project, names: Sequence[str]) -> int:
        """Return how many had a kept label. Each of those then needs one more annotation."""
        if not project.keep_done:
            raise Conflict(f"project {project.name!r} keeps no labels, since keep_done is off")
        counts: dict[str, int] = {}
        for labelled in self._labels.in_chunks(project, "auto", set(names)):
            dataset = labelled.dataset
            counts |= zip(dataset.tasks, dataset.annotations.per_task.tolist(), strict=True)
        require_all(project.name, names, counts)
        with self._database.write() as connection:
            projects.by_id(connection, project.id, lock=True)
            kept = kept_store.of_tasks(connection, project.id, counts)
            opened = {t: Kept(None, None, counts[t]) for t, one in kept.items() if one.estimate}
            kept_store.write(connection, project.id, opened)
            outbox.add(connection, project.id, opened)
        return len(opened)
