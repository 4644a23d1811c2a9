"""Brings a pool's model to a project's own.

The pool always says who is more skilled, which counts until the project has seen for itself. What
it has learned of the classes could reverse the project's labels, so that is blended in only where
several projects' gold bears it out.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from labelfuse_models.core.counts import AnnotatorCounts, Counts, CountsSource
from labelfuse_models.core.data import Annotations, Floats, Indices, look_up, positions, rows_at
from labelfuse_models.core.model import Model, Predictor
from labelfuse_models.core.probability import softmax
from labelfuse_models.core.profile import WORK, Profile
from labelfuse_models.kinds.classes import registry
from labelfuse_models.kinds.classes.auto.story import Story
from labelfuse_models.pools import trust
from labelfuse_models.pools.joining import people_of

NEGLIGIBLE = 0.02
MOST_BORROWED_ANSWERS = 20
"""What other projects say of an annotator is worth at most this many answers in this one."""
_TINY = 1e-300
_COPIES = 3
"""Roughly how much more than its arrays a loaded model takes."""


@dataclass(frozen=True)
class Leaning:
    """How one project stands to its pool."""

    share: float
    """The pool's part in the log probabilities, on a task whose annotators it knows."""
    likeness: float
    """How far its annotators' skills seem to be those that they have in the other projects."""
    known: float
    """How well it knows the project's crowd, which also speaks for a stranger in that crowd."""
    own_rows: Indices
    own_records: Floats
    """What the pool has from this very project, which does not make anyone better known."""


class Pool:
    """A pool's model, loaded once for all of its projects."""

    def __init__(self, model: Model) -> None:
        self.predictor = registry.load(model, "cpu")
        self._row_of = positions(model.annotators)
        self._annotators, self._arrays = model.annotators, model.arrays
        self._members = positions(model.arrays["members"].tolist())
        tables = (getattr(one, "data", one) for one in model.arrays.values())
        self.n_bytes = _COPIES * sum(one.nbytes for one in tables)
        # The last row is for strangers.
        self.records: Floats = np.pad(model.arrays["profile_records"], [(0, 1), (0, 0)])
        confusions = Story.from_arrays(model.annotators, model.arrays).confusions
        self.leads = confusions.skill - confusions.skill[-1]
        self.answers_seen = confusions.record.possible

    def rows(self, annotators: Sequence[str]) -> Indices:
        return look_up(annotators, self._row_of, missing=len(self._row_of))

    def blended(
        self, project: str, own: Predictor, profile: Profile | None, own_gold: int
    ) -> Predictor:
        leaning = self.leaning(project, profile, own_gold)
        return own if leaning is None else Blend(self, leaning, own)

    def leaning(self, project: str, profile: Profile | None, own_gold: int) -> Leaning | None:
        """Say how far a project leans on the pool, or None if the others have nothing to add.

        `profile` and `own_gold` are those of the project's model, if it has one.
        """
        arrays, member = self._arrays, self._members.get(project)
        rows, records = np.empty(0, np.intp), np.empty((0, self.records.shape[1]))
        labels, gold = arrays["member_labels"].sum(axis=0), int(arrays["member_gold"].sum())
        if member is not None:
            if len(self._members) == 1:
                return None
            part = slice(*np.append(0, arrays["member_ends"])[member : member + 2])
            rows, records = arrays["member_rows"][part], arrays["member_records"][part]
            labels = labels - arrays["member_labels"][member]
            gold -= int(arrays["member_gold"][member])
            if profile is None or profile.records[:, WORK].sum() < records[:, WORK].sum():
                names = tuple(self._annotators[row] for row in rows.tolist())
                profile = Profile(names, records, arrays["member_labels"][member])

        total = self.records.sum(axis=0) - records.sum(axis=0)
        own_work = profile.records[:, WORK].sum() if profile else 0
        share = trust.for_evidence(own_work, own_gold, total[WORK], gold)
        share *= bool(arrays.get("corroborated", False))
        likeness, known = 1.0, 0.0
        if profile and own_work:
            theirs = self.rows(profile.annotators)
            there = np.maximum(self.records[theirs] - rows_at(rows, records, theirs), 0)
            share *= trust.for_labels(profile.labels, labels)
            likeness = trust.for_skills(profile.records, there, total)
            known = float(trust.how_known(there[:, WORK]) @ profile.records[:, WORK] / own_work)
        share = share * likeness if share * likeness > NEGLIGIBLE else 0
        leaning = Leaning(share, likeness, known, rows.copy(), records.copy())
        return leaning if likeness > NEGLIGIBLE else None


@dataclass(frozen=True)
class Blend:
    pool: Pool
    leaning: Leaning
    own: Predictor

    def __call__(self, annotations: Annotations, counts: CountsSource, /) -> Floats:
        counts = _asking_once(counts)
        probabilities = self.own(
            annotations, lambda names: replace(counts(names), elsewhere=self._skills(names))
        )
        if not self.leaning.share:
            return probabilities
        people = people_of(annotations)
        shares = self._shares(people, annotations.per_task)
        if len(tasks := np.flatnonzero(shares)):
            asked = people if len(tasks) == people.n_tasks else people.take(tasks)
            theirs, ours = np.log(self.pool.predictor(asked, counts)), probabilities[tasks]
            share = shares[tasks, None]
            probabilities[tasks] = softmax(share * theirs + (1 - share) * np.log(ours + _TINY))
        return probabilities

    def _skills(self, annotators: Sequence[str]) -> Floats:
        rows = self.pool.rows(annotators)
        elsewhere = self._work_elsewhere(rows) / np.maximum(self.pool.records[rows, WORK], 1)
        answers = np.minimum(elsewhere * self.pool.answers_seen[rows], MOST_BORROWED_ANSWERS)
        return np.column_stack([self.pool.leads[rows], answers * self.leaning.likeness])

    def _work_elsewhere(self, rows: Indices) -> Floats:
        own = rows_at(self.leaning.own_rows, self.leaning.own_records, rows)
        return np.asarray((self.pool.records[rows] - own)[:, WORK])

    def _shares(self, people: Annotations, per_task: Indices) -> Floats:
        rows, leaning = self.pool.rows(people.annotators), self.leaning
        known = trust.how_known(self._work_elsewhere(rows))[people.annotator]
        mean = np.bincount(people.task, known, people.n_tasks) / np.maximum(people.per_task, 1)
        mean = np.maximum(mean, leaning.known)
        # The pool does not see the votes of models, so it yields their part of the task.
        return (
            leaning.share * trust.for_acquaintance(mean) * people.per_task / np.maximum(per_task, 1)
        )


def _asking_once(counts: CountsSource) -> CountsSource:
    """The pool's newcomers are mostly the project's too, and asking may cost a query."""
    seen: dict[str, Counts] = {}

    def remembered(names: Sequence[str]) -> AnnotatorCounts:
        if not names or not all(name in seen for name in names):
            found = counts(names)
            seen.update(zip(names, found.table, strict=True))
            return found
        return AnnotatorCounts(np.array([seen[name] for name in names]))

    return remembered
