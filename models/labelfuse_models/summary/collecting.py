"""Sorts any number of tasks into their groups, in bounded memory."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.data import CHUNK_CELLS, NO_CLASS, Dataset
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.summary.observations import (
    Measure,
    NoSummary,
    Observations,
    Verdict,
    observe,
    plain_verdict,
)

MOST_GROUPS = MOST_SYSTEMS = 200
MOST_FIGURES = 20_000
MOST_CELLS = 2**20
"""Beyond that, the largest parts of the data are thinned to a random sample."""
_LEAST_KEPT = 200
_CELLS_OF_A_ROW = 3


class Subject(NamedTuple):
    """What has figures of its own: a group, or in a comparison one system within a group."""

    group: str | None
    system: str | None = None


class Coverage(NamedTuple):
    """How many of a group's tasks have each sort of answer."""

    tasks: int
    by_models: int
    by_people: int
    gold: int


_Part = tuple[Subject, int]
"""The tasks that people answered are kept apart from the rest, and so are those with gold."""


class Collector:
    def __init__(self, kind: QuestionKind, verdict: Verdict | None = None) -> None:
        """By default no trained model has a say, so people's verdicts owe nothing to the models."""
        self._verdict = verdict or partial(plain_verdict, kind)
        self.measure = Measure.of(kind)
        self.unanswered = self.other_gold = self.suggested = 0
        self._kind = kind
        self._coverage = defaultdict[str | None, np.ndarray](lambda: np.zeros(4, np.intp))
        self._systems = set[str]()
        self._kept = defaultdict[_Part, list[Observations]](list)
        self._seen = Counter[_Part]()
        self._room = MOST_CELLS // (len(self.measure.columns) + _CELLS_OF_A_ROW)
        self._added = 0

    def add(
        self,
        dataset: Dataset,
        groups: Sequence[str | None] | None = None,
        prompts: Sequence[str | None] | None = None,
    ) -> None:
        """`groups` and `prompts` go with the tasks, none of which has been added before."""
        given = dataset.annotations
        answered = np.flatnonzero(given.per_task)
        self.unanswered += given.n_tasks - len(answered)
        self.other_gold += int((dataset.has_gold & ~selection.random_gold(dataset)).sum())
        if given.suggested is not None:
            by_people = ~given.is_machine[given.annotator]
            self.suggested += int((by_people & (given.suggested != NO_CLASS)).sum())
        cells = np.cumsum(given.per_task[answered] + 3) * (len(self.measure.columns) + 8)
        for tasks in np.split(answered, np.flatnonzero(np.diff(cells // CHUNK_CELLS)) + 1):
            if len(tasks):
                its_groups, its_prompts = (
                    [names[at] if names else None for at in tasks.tolist()]
                    for names in (groups, prompts)
                )
                self._add(dataset.take(tasks), its_groups, its_prompts)

    def coverage(self) -> dict[str | None, Coverage]:
        return {group: Coverage(*one.tolist()) for group, one in self._coverage.items()}

    def subjects(self) -> dict[Subject, Observations]:
        self._thin()
        parts = defaultdict[Subject, list[Observations]](list)
        for key, (kept,) in sorted(self._kept.items(), key=lambda item: item[0][1]):
            parts[key[0]].append(replace(kept, weight=kept.weight * self._seen[key] / len(kept)))
        return {subject: Observations.joined(one) for subject, one in parts.items()}

    def _add(
        self, dataset: Dataset, groups: Sequence[str | None], prompts: Sequence[str | None]
    ) -> None:
        found = observe(self._kind, dataset, prompts, self._verdict)
        has = np.column_stack(
            [found.weight > 0, found.has_models, found.has_people, found.has_gold]
        )
        members = defaultdict[str | None, list[int]](list)
        for row, group in enumerate(groups):
            members[group].append(row)
        for group, rows in members.items():
            self._coverage[group] += has[rows].sum(axis=0)
        if not self._kind.has_sides:
            self._check_size()
            self._keep(found, [Subject(group) for group in groups])
            return
        first, second = self._kind.sides(dataset.annotations)
        for side, systems in ((found, first), (found.of_the_other_side(), second)):
            self._systems.update(systems)
            self._check_size()
            self._keep(side, list(map(Subject, groups, systems)))

    def _check_size(self) -> None:
        if len(self._coverage) > MOST_GROUPS:
            raise NoSummary(
                f"there are more than {MOST_GROUPS} groups; choose a key with fewer values"
            )
        if len(self._systems) > MOST_SYSTEMS:
            raise NoSummary(
                f"win rates are for up to {MOST_SYSTEMS} systems, and more items than that are "
                "compared here; use the ranking instead"
            )
        figures = len(self._coverage) * (len(self._systems) or len(self.measure.columns))
        if figures > MOST_FIGURES and len(self._coverage) > 1:
            raise NoSummary(
                f"the groups would have more than {MOST_FIGURES:,} figures in all; choose a key "
                "with fewer values"
            )

    def _keep(self, found: Observations, subjects: Sequence[Subject]) -> None:
        members = defaultdict[_Part, list[int]](list)
        checks = (found.has_people + 2 * found.has_gold).tolist()
        for row, key in enumerate(zip(subjects, checks, strict=True)):
            members[key].append(row)
        for key, rows in members.items():
            self._seen[key] += len(rows)
            self._kept[key].append(found.take(np.array(rows)))
        self._added += len(found) + 20 * len(members)  # small arrays cost more than their cells
        if self._added > self._room:
            self._thin()

    def _thin(self) -> None:
        """Keep the lowest lots of each part, which is the same sample in any order of arrival."""
        sizes = np.sort(np.array(list(self._seen.values()), np.intp))
        # The small parts leave their room to the large ones.
        shares = (self._room - np.cumsum(sizes) + sizes) // np.arange(len(sizes), 0, -1)
        most = max(int(shares.max(initial=0)), _LEAST_KEPT)
        for key, parts in self._kept.items():
            whole = Observations.joined(parts)
            self._kept[key] = [whole.take(np.argsort(whole.task)[:most])]
        self._added = 0
