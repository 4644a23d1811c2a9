"""Labels that the updater has worked out, so that a read need not call the model.

Each is kept with a fingerprint of its task and project, and a read uses it only while that still
matches. So no writer has to invalidate one. A label that rests on a newcomer's running statistics
is also passed over from the moment that any statistics move, until the updater's next sweep.
"""

from collections import defaultdict
from collections.abc import Collection
from hashlib import blake2b
from importlib.metadata import version
from typing import Any

import orjson

from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.tasks.states import CachedLabel, TaskStates
from labelfuse.runtime import bulk
from labelfuse.runtime.tables import cached_labels

MOST_BYTES = 20 * 2**20
"""For one project. A large one's reads share their calls of the model, and its sweeps are long."""
_BYTES_OF_A_LABEL, _BYTES_PER_CLASS = 350, 35

_RELEASE = version("labelfuse")
write = bulk.upsert_or_delete(cached_labels, "task", CachedLabel._fields)


def still_valid(states: TaskStates) -> dict[str, str]:
    """Give the JSON of the cached `auto` labels that the model would give again."""
    usable = {t: one for t, one in states.cached.items() if states.is_swept or not one.has_newcomer}
    now = _fingerprints(states, states.project_revision) if usable else {}
    return {task: one.reply for task, one in usable.items() if one.fingerprint == now.get(task)}


def changes(
    labelled: LabelledTasks, newcomers: Collection[str], n_tasks: int
) -> dict[str, CachedLabel | None]:
    """Say what to write, and with None what to remove.

    The model has asked about `newcomers`, and the whole project has `n_tasks`.
    """
    states, now = labelled.states, {}
    if _is_worth_caching(labelled, newcomers, n_tasks):
        theirs = {vote[0] for vote in states.votes if vote[1] in newcomers}
        fingerprints = _fingerprints(states, labelled.project.revision)
        now = {
            task: CachedLabel(fingerprints[task], int(task in theirs), orjson.dumps(one).decode())
            for task, one in labelled.labels().items()
        }
    new = {task: one for task, one in now.items() if one != states.cached.get(task)}
    return {**new, **dict.fromkeys(sorted(states.cached.keys() - now.keys()))}


def _is_worth_caching(labelled: LabelledTasks, newcomers: Collection[str], n_tasks: int) -> bool:
    project = labelled.project
    if labelled.classifier or project.keep_done:
        return False  # no fingerprint covers predictions or kept labels
    if labelled.model.version is None and newcomers:
        return False  # every answer would move every label
    size = n_tasks * (_BYTES_OF_A_LABEL + _BYTES_PER_CLASS * len(project.classes))
    # A label with parts costs far more to work out than to store.
    return size <= MOST_BYTES or project.question_kind.has_parts


def _fingerprints(states: TaskStates, revision: int) -> dict[str, int]:
    """The revision stands for the project's settings and models."""
    votes = defaultdict[str, list[tuple[Any, ...]]](list)
    for vote in states.votes:
        votes[vote[0]].append(tuple(vote))
    found = {}
    for task, gold in states.gold.items():
        own = (gold, states.pairs.get(task), states.texts.get(task), sorted(votes[task]))
        digest = blake2b(orjson.dumps((_RELEASE, revision, own)), digest_size=8).digest()
        found[task] = int.from_bytes(digest, signed=True)
    return found
