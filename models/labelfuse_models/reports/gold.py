"""Sets a project's answers against its gold, and finds gold that the crowd speaks against.

The crowd speaks by its plain vote or mean, since a model has been trained to agree with the gold.
"""

import numpy as np

from labelfuse_models.core.data import Dataset, Floats
from labelfuse_models.core.probability import TIE_TOLERANCE
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.reports.findings import DoubtedGold

MOST_DOUBTED = 200
LEAST_AGAINST = 3
SHARE_AGAINST = 0.75
ALIKE = 0.5
"""A crowd that only misses a few of the gold's parts does not speak against it."""


def on_gold(kind: QuestionKind, dataset: Dataset) -> Floats:
    """Give the credit for each answer, from 0 to 1, and NaN without gold."""
    given, truths = dataset.annotations, kind.truths(dataset)
    entries, right = np.flatnonzero(dataset.has_gold[given.task]), np.full(len(given), np.nan)
    said = kind.as_values(kind.answers(given.where(entries)).value)
    right[entries] = kind.likeness(
        said, truths.value[truths.task.searchsorted(given.task[entries])]
    )
    return right


def contradicted(kind: QuestionKind, dataset: Dataset) -> Dataset:
    """Keep the tasks whose crowd has another label than the gold, and not just by a tie."""
    tasks = dataset.take(np.flatnonzero(dataset.has_gold))
    truth, plain = kind.truths(tasks).value, kind.baseline(tasks.annotations)
    crowd, is_tie = kind.best(plain)
    is_behind = kind.chance_of(plain, truth) < kind.chance_of(plain, crowd) - TIE_TOLERANCE
    is_unlike = kind.likeness(crowd, truth) < ALIKE
    return tasks.take(np.flatnonzero(is_unlike & (is_behind | ~is_tie)))


def doubted(kind: QuestionKind, dataset: Dataset) -> list[DoubtedGold]:
    """List the contradicted gold that the crowd is most united against."""
    tasks = contradicted(kind, dataset)
    given, truth = tasks.annotations, kind.truths(tasks).value
    crowd, answers = kind.best(kind.baseline(given))[0], kind.answers(given).value
    said = kind.as_values(answers)
    own = kind.as_seen(kind.certain_of(said), answers)
    to_crowd, to_gold = (
        np.abs(own - kind.as_seen(kind.certain_of(one[given.task]), answers)).sum(axis=1)
        for one in (crowd, truth)
    )
    is_against = (to_crowd < to_gold) & (kind.likeness(said, truth[given.task]) < ALIKE)
    against = np.bincount(given.task[is_against], minlength=given.n_tasks)
    share = against / given.per_task
    rows = np.flatnonzero((against >= LEAST_AGAINST) & (share >= SHARE_AGAINST))
    labels = [kind.stored(one, given) for one in (truth, crowd)]
    return [
        DoubtedGold(
            tasks.tasks[row],
            kind.decode_label(labels[0][row]),
            kind.decode_label(labels[1][row]),
            int(against[row]),
            int(given.per_task[row]),
        )
        for row in rows[np.lexsort((-against[rows], -share[rows]))][:MOST_DOUBTED].tolist()
    ]
