"""Counts a dataset into a `Story`, with any part of its random gold left out."""

import numpy as np
from scipy.sparse import csr_array

from labelfuse_models.core.data import NO_CLASS, Dataset, Floats, Indices, Mask, Table
from labelfuse_models.core.model import Training
from labelfuse_models.core.probability import normalise
from labelfuse_models.core.shortlists import is_wide
from labelfuse_models.kinds.classes.auto import consensus
from labelfuse_models.kinds.classes.auto.stated import stated_sums
from labelfuse_models.kinds.classes.auto.story import Story
from labelfuse_models.workforce.overlap import Overlap

LONE_BELOW = 1.5
"""Copies of one answer weigh less than this together."""


class Counter:
    """Runs EM once, without the random gold, so that none of it can leak into its own score.

    Any other gold only takes the place of a guess that would have been counted anyway. The counts
    then cover the same tasks however it was picked, and are nearer the truth.
    """

    def __init__(
        self, dataset: Dataset, weight: Floats, random: Indices, training: Training
    ) -> None:
        """`weight` is each annotation's, and `random` lists the tasks with random gold."""
        self._given = given = dataset.annotations
        self._gold = dataset.gold[random]
        self.is_wide = is_wide(given)
        total_weight = np.bincount(given.task, weight, given.n_tasks)
        votes = np.bincount(given.label, weight, given.n_classes)
        self._shares = normalise(votes.astype(np.float64) + 1)

        # Lone answers only confirm themselves, so they count as far as second opinions are usual.
        # Without them, tasks that got one for what their first answer said would mislead the fit.
        is_shared = (total_weight > LONE_BELOW) & (given.people_per_task > 0)
        is_lone = given.per_task == 1
        usual = min(is_shared.sum() / max(is_lone.sum(), 1), 1)
        confirmed = Overlap.of(given.where((is_shared | is_lone)[given.task])).confirmed_share
        importance = np.where(is_lone, confirmed or usual, is_shared)
        truth = dataset.gold.copy()
        truth[random] = NO_CLASS
        is_assumed = is_lone & (truth == NO_CLASS) & (confirmed > 0)
        truth[is_assumed] = given.label[given.starts[is_assumed]]
        is_taught = importance > 0
        is_taught[random] = True
        self._tasks = tasks = np.flatnonzero(is_taught)
        kept = given if is_taught.all() else given.take(tasks)
        taught = consensus.Taught(
            kept, weight[is_taught[given.task]], truth[tasks], importance[tasks]
        )
        self._place = np.searchsorted(tasks, random)
        others = taught.importance.copy()
        others[self._place] = 0
        if self.is_wide and len(tasks):
            belief = consensus.fit_sparse(taught, self._shares, training)
            self._belief = joint = csr_array(csr_array(belief).multiply(others[:, None]))
            difficulty = np.ones((len(random), 1))
        else:
            belief, by_class = consensus.fit_dense(taught, self._shares, training)
            self._belief, difficulty = belief * others[:, None], by_class[self._place, self._gold]
            by_class *= self._belief[:, :, None]
            joint = by_class.reshape(len(tasks), given.n_classes * by_class.shape[2])

        self._taught, (self._answers, gave) = kept, kept.incidence()
        self._cells, self._sizes = gave.T @ joint, joint.sum(axis=0)
        self._gave_on_gold, self._difficulty = gave[self._place], difficulty

    def story(self, *, without: Mask) -> Story:
        """Leave out the marked tasks of the random gold altogether."""
        given, (n_gold, width) = self._given, self._difficulty.shape
        columns = (self._gold[:, None] * width + np.arange(width)).ravel()
        counted = (self._difficulty * ~without[:, None]).ravel()
        places = (np.repeat(np.arange(n_gold), width), columns)
        joint = csr_array((counted, places), shape=(n_gold, len(self._sizes)))
        truths = csr_array((~without * 1.0, (self._place, self._gold)), shape=self._belief.shape)
        cells: Table = self._cells + self._gave_on_gold.T @ joint
        return Story(
            annotators=given.annotators,
            work=np.bincount(given.annotator, minlength=len(given.annotators)),
            answers=self._answers,
            cells=cells if isinstance(cells, np.ndarray) else csr_array(cells),
            sizes=self._sizes + joint.sum(axis=0),
            shares=self._shares,
            stated=stated_sums(self._taught, self._belief, truths),
        )
