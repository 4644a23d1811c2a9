"""How far a whole crowd agrees, where it does not, and gold that it speaks against."""

import numpy as np
from scipy.sparse import csr_array

from labelfuse_models.core.data import NO_CLASS, Annotations, Dataset, Floats, Indices, Mask
from labelfuse_models.reports.findings import ConfusedPair, DoubtedGold

MOST_PAIRS = 10
MOST_DOUBTED = 200
LEAST_AGAINST = 3
SHARE_AGAINST = 0.75


def sparse_votes(given: Annotations) -> csr_array:
    places = (given.task, given.label)
    return csr_array((np.ones(len(given)), places), shape=(given.n_tasks, given.n_classes))


def coincidences(given: Annotations) -> Floats:
    """Krippendorff's: each ordered pair of a task's n answers counts 1 / (n - 1)."""
    votes = sparse_votes(given)
    weight = (given.per_task > 1) / np.maximum(given.per_task - 1, 1)
    pairs = (votes.T @ votes.multiply(weight[:, None])).toarray()
    return np.asarray(np.maximum(pairs - np.diag(weight @ votes), 0))


def alpha(table: Floats) -> tuple[float | None, str | None]:
    """Nominal alpha from the coincidences, or why there is none."""
    totals = table.sum(axis=1)
    if not totals.any():
        return None, "no task has two annotations"
    if np.count_nonzero(totals > 1e-9) < 2:
        return None, "only one class occurs on shared tasks, so chance agreement is complete too"
    n = totals.sum()
    return float(1 - (n - np.trace(table)) * (n - 1) / (n**2 - totals @ totals)), None


def confused_classes(table: Floats, classes: tuple[str, ...]) -> list[ConfusedPair]:
    above = np.triu(table, 1)
    top = np.argsort(-above, axis=None, kind="stable")[:MOST_PAIRS]
    return [
        ConfusedPair((classes[one], classes[other]), float(above[one, other] / above.sum()))
        for one, other in zip(*np.unravel_index(top, above.shape), strict=True)
        if above[one, other] > 0
    ]


def contradicted_gold(dataset: Dataset) -> int:
    """A vote that ties the gold with another class does not contradict it."""
    tasks = np.flatnonzero(dataset.has_gold)
    if not len(tasks):
        return 0
    votes = sparse_votes(dataset.annotations.take(tasks))
    return int(
        (votes[np.arange(len(tasks)), dataset.gold[tasks]] < votes.max(axis=1).toarray()).sum()
    )


def doubted_gold(dataset: Dataset, trusted: Mask) -> list[DoubtedGold]:
    """By a plain count, since a model has been trained to agree with the gold."""
    tasks = np.flatnonzero(dataset.gold != NO_CLASS)
    given = dataset.annotations.take(tasks)
    given = given.where(trusted[given.annotator])
    if not len(given):
        return []
    votes = sparse_votes(given)
    crowd, against = votes.argmax(axis=1), votes.max(axis=1).toarray()
    return [
        DoubtedGold(
            dataset.tasks[tasks[row]],
            given.classes[dataset.gold[tasks[row]]],
            given.classes[crowd[row]],
            int(against[row]),
            int(given.per_task[row]),
        )
        for row in most_doubted(crowd != dataset.gold[tasks], against, given.per_task)
    ]


def most_doubted(differs: Mask, against: Floats | Indices, answers: Indices) -> list[int]:
    """Of the tasks where the crowd `differs` from the gold, those that it is most united on."""
    share = against / np.maximum(answers, 1)
    rows = np.flatnonzero(differs & (against >= LEAST_AGAINST) & (share >= SHARE_AGAINST))
    return list(rows[np.lexsort((-against[rows], -share[rows]))][:MOST_DOUBTED].tolist())
