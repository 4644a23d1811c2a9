"""Answers and gold as one table of verdicts on tasks, with the graph that they span."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from labelfuse_models.core.answers import Answers, Truths
from labelfuse_models.core.data import Floats, Indices, Mask
from labelfuse_models.kinds.comparisons.graph import Graph
from labelfuse_models.kinds.comparisons.pairs import FIRST, TIE, Pairs

WINS_OF_FIRST = np.array([1.0, 0.0, 0.5])
"""By outcome."""
LEAST_UPSETS = 0.02
MOST_MODEL_TASKS = 10
"""All that models say of an item tells as much of its score as this many tasks by people."""


@dataclass(frozen=True)
class Evidence:
    """The verdicts are the answers and then the gold. Tasks with neither are left out."""

    graph: Graph
    edge: Indices
    """For each task."""
    task: Indices
    """For each verdict, as are the next four."""
    annotator: Indices
    """-1 for gold."""
    won: Floats
    """1 if the first item won, 0 if it lost and 0.5 for a tie."""
    side: Floats
    """1 if the first item was on the left, -1 if on the right, and 0 where that is not known."""
    weight: Floats
    reach: Floats | float = 1.0
    """For each task, the share of its evidence that reaches the items' scores."""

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
            np.append(answers.weights, np.ones(len(gold))),
        )

    def by_pair(self) -> Self:
        """All the tasks of each pair as one."""
        return replace(self, edge=np.arange(len(self.graph.first)), task=self.edge[self.task])

    def with_models_apart(self, is_machine: Mask, is_random_gold: Mask) -> Self:
        """Discount models for a ranking. The masks go by annotator and by verdict of gold.

        A model's taste for an item is the same on every task, so its tasks do not add up. The
        models' verdicts on a task become a task of their own, which only partly reaches the scores.
        """
        by_model = np.append(is_machine, False)[self.annotator]
        if not by_model.any():
            return self
        # Gold that was chosen among the models' tasks is no fairer a sample than they are.
        is_fair = ~by_model & np.append(self.annotator[self.annotator >= 0] >= 0, is_random_gold)
        has_fair, has_model = (
            np.bincount(self.task, one)[self.task] > 0 for one in (is_fair, by_model)
        )
        keys, task = np.unique(
            2 * self.task + (by_model | has_model & ~has_fair), return_inverse=True
        )
        edge, of_models, graph = self.edge[keys // 2], keys % 2, self.graph
        per_edge = np.bincount(edge, of_models, len(graph.first)).astype(np.float64)
        per_item = graph.gathered(per_edge, per_edge)
        busiest = np.maximum(per_item[graph.first], per_item[graph.second])[edge]
        reach = 1 / (1 + of_models * (busiest - 1) / MOST_MODEL_TASKS)
        return replace(self, edge=edge, task=task, reach=reach)

    def overlapping(self) -> Mask:
        """The tasks with two verdicts, which tell a task's own lead from noise."""
        return np.asarray(np.bincount(self.task) > 1)

    def agreement(self) -> float:
        """How far a task's verdicts agree beyond chance, in standard errors."""
        vote = 2 * self.won - 1
        total, squares, fourths = (np.bincount(self.task, vote**n) for n in (1, 2, 4))
        return float(np.sum(total**2 - squares) / np.sqrt(2 * np.sum(squares**2 - fourths) + 1))

    def answers_per_edge(self) -> Floats:
        return np.asarray(np.bincount(self.edge[self.task], self.annotator >= 0), np.float64)


def _are_sides_as_shown(answers: Answers) -> bool:
    """Sides mean nothing if one wins throughout, as when a tool stores a winner and a loser.

    No crowd leans that far, and as a taste for one side it would explain every answer away.
    """
    outcome, is_first_on_left = answers.value[answers.value[:, 0] != TIE].T
    left_wins = int(((outcome == FIRST) == is_first_on_left).sum())
    return min(left_wins, len(outcome) - left_wins) > LEAST_UPSETS * len(outcome)
