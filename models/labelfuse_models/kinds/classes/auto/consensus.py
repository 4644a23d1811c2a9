"""Fits the story to the annotations by EM, which gives each task's class and difficulty."""

from typing import NamedTuple

import numpy as np

from labelfuse_models.core.blocks import Blocks
from labelfuse_models.core.data import Annotations, Floats, Indices, Table
from labelfuse_models.core.model import Training
from labelfuse_models.core.probability import normalise, set_to_gold, softmax
from labelfuse_models.core.shortlists import FEW_CLASSES, Shortlists
from labelfuse_models.kinds.classes.auto.confusion import Confusions

ITERATIONS = 15
"""More would trade the classes for whatever else explains the annotations."""
CONVERGED = 0.001
"""The share of the annotations that still move from one class to another."""
DIFFICULTIES, SEPARATION = 3, 8
"""The difficulties start as bands of vote share, not at random, so no name or order matters."""


class Taught(NamedTuple):
    """The tasks that the fit learns from."""

    annotations: Annotations
    weight: Floats
    """Of each annotation."""
    truth: Indices
    """Each task's class, or NO_CLASS where the fit is to find it."""
    importance: Floats
    """Of each task."""


def log_prior(sizes: Floats, shares: Floats) -> Floats:
    """Give the prior by class and difficulty, halfway to the votes' shares so none swallows all."""
    sizes = sizes.reshape(len(shares), -1)
    classes = (normalise(sizes.sum(axis=1) + 1) + shares) / 2
    return np.asarray(np.log(classes[:, None] * normalise(sizes + 1)).ravel())


def fit_dense(taught: Taught, shares: Floats, training: Training) -> tuple[Floats, Floats]:
    """Give (tasks, classes), and each task's difficulty under each class as a third axis."""
    given, n_classes = taught.annotations, taught.annotations.n_classes
    answers, gave = given.incidence()
    belief = normalise(given.votes(taught.weight))
    bands = np.linspace(1, 0, DIFFICULTIES if n_classes <= FEW_CLASSES else 1)
    difficulty = np.empty((*belief.shape, len(bands)))

    def start(tasks: slice) -> Floats:
        difficulty[tasks] = softmax(-SEPARATION * np.abs(belief[tasks, :, None] - bands))
        set_to_gold(belief[tasks], taught.truth[tasks])
        return joint(tasks)

    def joint(tasks: slice) -> Floats:
        counted = belief[tasks] * taught.importance[tasks, None]
        return (counted[:, :, None] * difficulty[tasks]).reshape(-1, n_classes * len(bands))

    def update(tasks: slice, log_likelihood: Floats) -> Floats:
        chances = softmax(log_likelihood + prior).reshape(-1, n_classes, len(bands)) + 1e-300
        by_class = np.einsum("tcd->tc", chances)
        difficulty[tasks] = chances / by_class[:, :, None]
        belief[tasks] = set_to_gold(by_class, taught.truth[tasks])
        return joint(tasks)

    blocks = Blocks(gave, n_classes * len(bands), taught.weight)
    cells, sizes = blocks.count(start)
    for iteration in range(ITERATIONS):
        prior = log_prior(sizes, shares)
        confusions = Confusions(answers, cells, len(given.annotators), shares)
        before, (cells, sizes) = cells, blocks.expect(confusions.log_likelihoods(answers), update)
        training.progress((iteration + 1) / ITERATIONS)
        if np.abs((cells - before).reshape(-1, len(bands)).sum(axis=1)).sum() < CONVERGED * len(
            given
        ):
            break
    return belief, difficulty


def fit_sparse(taught: Taught, shares: Floats, training: Training) -> Table:
    """Fit the counts with one difficulty, for a dataset that is too wide for dense tables."""
    lists = Shortlists(taught.annotations, taught.truth, taught.weight)
    belief, importance = lists.votes, lists.of_candidates(taught.importance)
    for iteration in range(ITERATIONS):
        cells = lists.cells(belief * importance)
        confusions = Confusions(lists.answers, cells, len(taught.annotations.annotators), shares)
        belief = lists.posterior(
            confusions.log_likelihoods_of(lists.annotator, lists.label, lists.truth),
            log_prior(lists.class_sizes(belief * importance), shares),
        )
        training.progress((iteration + 1) / ITERATIONS)
    return lists.by_task(belief)
