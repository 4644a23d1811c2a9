"""`keep_done`: stores a task's label the first time that anyone could see it as done."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.tasks import kept_store
from labelfuse.engine.tasks import states as task_states
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.kept_store import Kept
from labelfuse.errors import Unavailable
from labelfuse.projects import store as projects
from labelfuse.runtime.database import Database
from labelfuse_models.core.stopping import DONE


def keep_those_done(database: Database, labelled: LabelledTasks) -> LabelledTasks:
    """Reads call this too, so a task that was shown as done cannot be reopened a moment later."""
    project, names, decided = labelled.project, labelled.dataset.tasks, labelled.decisions
    pending = labelled.classifier.pending if labelled.classifier else ()
    is_new = (decided.status == DONE) & ~decided.is_gold & ~labelled.is_kept
    rows = [row for row in np.flatnonzero(is_new).tolist() if names[row] not in pending]
    if not rows:
        return labelled
    counts = labelled.dataset.annotations.per_task[rows].tolist()
    estimates = project.question_kind.encode_estimates(decided.estimates[rows])
    new = {
        names[row]: Kept(estimate, labelled.model.version, count)
        for row, estimate, count in zip(rows, estimates, counts, strict=True)
    }
    # If the database cannot be written just now, the next read or the status updater keeps them.
    with suppress(Unavailable), database.write() as connection:
        # An exclusion or a new setting since the read would make these labels out of date.
        if projects.by_id(connection, project.id, lock=True).revision == project.revision:
            # So would a deletion, even if the task has been posted again.
            states = task_states.read(connection, {project.id: list(new)})[project.id]
            now = {vote[:3] for vote in states.votes}
            exists = tasks.existing(connection, project.id, list(new))
            undone = {vote[0] for vote in labelled.states.votes if vote[:3] not in now}
            new = {task: one for task, one in new.items() if task in exists and task not in undone}
            stored = kept_store.of_tasks(connection, project.id, new)
            first = {task: one for task, one in stored.items() if one != labelled.kept.get(task)}
            kept_store.write(connection, project.id, {t: new[t] for t in new.keys() - first.keys()})
            return replace(labelled, kept={**labelled.kept, **new, **first})
    return labelled
