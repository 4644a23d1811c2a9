"""Answers and gold as one table of verdicts on tasks, with the graph that they span."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from labelfuse_models.answers import Answers, Truths
from labelfuse_models.comparisons.graph import Graph
from labelfuse_models.comparisons.pairs import FIRST, TIE, Pairs
from labelfuse_models.data import Floats, Indices, Mask

WINS_OF_FIRST = np.array([1.0, 0.0, 0.5])
"""By outcome."""
LEAST_UPSETS = 0.02


@dataclass(frozen=True)
class Evidence:
    """The verdicts are the answers and then the gold. Tasks with neither are left out."""

    graph: Graph
    edge: Indices
    """For each task."""
    task: Indices
    """For each verdict, as are the next three."""
    annotator: Indices
    """-1 for gold."""
    won: Floats
    """1 if the first item won, 0 if it lost and 0.5 for a tie."""
    side: Floats
    """1 if the first item was on the left, -1 if on the right, and 0 where that is not known."""
    by_machines: Indices
    """The verdicts that models gave."""

    @classmethod
    def of(cls, answers: Answers, pairs: Pairs, gold: Truths) -> Self:
        gold, n_items = gold.where(pairs.first[gold.task] >= 0), len(pairs.items)
        judged, task = np.unique(np.append(answers.task, gold.task), return_inverse=True)
        keys, edge = np.unique(
            pairs.first[judged] * n_items + pairs.second[judged], return_inverse=True
        )
        side = 2.0 * answers.value[:, 1] - 1
        return cls(
            Graph(n_items, *np.divmod(keys, max(n_items, 1))),
            edge,
            task,
            np.append(answers.annotator, np.full(len(gold), -1)),
            WINS_OF_FIRST[np.append(answers.value[:, 0], gold.value).astype(np.intp)],
            np.append(side * _are_sides_as_shown(answers), np.zeros(len(gold))),
            np.flatnonzero(answers.is_machine[answers.annotator]),
        )

    def by_pair(self) -> Self:
        """All the tasks of each pair as one."""
        return replace(self, edge=np.arange(len(self.graph.first)), task=self.edge[self.task])

    def overlapping(self) -> Mask:
        """The tasks with two independent verdicts, which tell a task's own lead from noise."""
        machines = np.bincount(self.task[self.by_machines], minlength=len(self.edge))
        return np.asarray(np.bincount(self.task) - np.maximum(machines - 1, 0) > 1)

    def agreement(self) -> float:
        """How far a task's independent verdicts agree beyond chance, in standard errors."""
        n_tasks, machines = len(self.edge), self.by_machines
        people = np.delete(np.arange(len(self.task)), machines)
        vote, task = 2 * self.won[people] - 1, self.task[people]
        n_models = np.bincount(self.task[machines], minlength=n_tasks)
        leads = np.bincount(self.task[machines], 2 * self.won[machines] - 1, n_tasks)
        panel = leads / np.maximum(n_models, 1)
        total, squares, fourths = (
            np.bincount(task, vote**n, n_tasks) + panel**n for n in (1, 2, 4)
        )
        return float(np.sum(total**2 - squares) / np.sqrt(2 * np.sum(squares**2 - fourths) + 1))

    def answers_per_edge(self) -> Floats:
        return np.asarray(np.bincount(self.edge[self.task], self.annotator >= 0), np.float64)


def _are_sides_as_shown(answers: Answers) -> bool:
    """Not if one side wins throughout, which is how many tools store a winner and a loser.

    No crowd leans that far, and as a taste for one side it would explain every answer away.
    """
    outcome, is_first_on_left = answers.value[answers.value[:, 0] != TIE].T
    left_wins = int(((outcome == FIRST) == is_first_on_left).sum())
    return min(left_wins, len(outcome) - left_wins) > LEAST_UPSETS * len(outcome)
