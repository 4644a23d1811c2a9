"""Trains `auto`: the workforce, then the story, then the calibration.

If a task's own gold had shaped its scores, the calibration would learn to trust the leak. So the
random gold is split into folds, and each is scored by counts and a network that have not seen it.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from scipy.sparse import csr_array, vstack

from labelfuse_models.core import selection
from labelfuse_models.core.data import Annotations, Dataset, Floats, Indices, Mask
from labelfuse_models.core.model import Training
from labelfuse_models.core.selection import PLENTY_OF_GOLD
from labelfuse_models.errors import MissingExtra
from labelfuse_models.kinds.classes.auto.calibration import (
    Calibration,
    Examples,
    Network,
    damping,
    scores,
)
from labelfuse_models.kinds.classes.auto.counting import Counter
from labelfuse_models.kinds.classes.auto.story import Story
from labelfuse_models.kinds.classes.superla.trainer import trainer
from labelfuse_models.workforce import Workforce

if TYPE_CHECKING:
    from labelfuse_models.kinds.classes.superla.training import Trained

FOLDS = 5
MOST_EXAMPLE_CELLS = 100_000
"""Tasks times classes."""
PREFIX_WEIGHTS = (0.45, 0.2, 0.2, 0.15)
"""Each gold task is shown whole, with one annotation, with two, and with a random number."""


@dataclass(frozen=True)
class Learned:
    workforce: Workforce
    story: Story
    calibration: Calibration
    network: "Trained | None"


def learn(dataset: Dataset, training: Training, *, with_network: bool = True) -> Learned:
    workforce = Workforce.learn(dataset)
    dataset = workforce.attentive(dataset)
    given, random = dataset.annotations, np.random.default_rng(training.seed)
    tasks = selection.with_random_gold(dataset).gold_order(training.seed)
    weight = workforce.weights(given, given.label)
    counter = Counter(dataset, weight, tasks, training.between(0, 0.2))
    story = counter.story(without=np.zeros(len(tasks), dtype=np.bool_))
    if not len(tasks):
        return Learned(workforce, story, Calibration.default(given.n_classes), None)

    on_gold, gold, fold = given.take(tasks), dataset.gold[tasks], np.arange(len(tasks)) % FOLDS
    # A shift or a network has a weight for every answer and class, as dense tables do.
    answers = np.empty(0, dtype=np.intp) if counter.is_wide else np.unique(on_gold.answer)
    with_network = with_network and len(tasks) >= PLENTY_OF_GOLD and not counter.is_wide
    parts, served = list[Examples](), None
    for number in np.unique(fold).tolist():
        step = training.between(0.2 + 0.8 * number / FOLDS, 0.2 + 0.8 * (number + 1) / FOLDS)
        step.progress(0)
        network = _train_network(on_gold, gold, fold == number, step) if with_network else None
        served = served or network
        shown = np.flatnonzero(fold == number)[: MOST_EXAMPLE_CELLS // given.n_classes // FOLDS]
        reader = (
            workforce,
            counter.story(without=fold == number),
            network.logits if network else None,
        )
        for prefix, importance in zip(
            _prefixes(on_gold.take(shown), random), PREFIX_WEIGHTS, strict=True
        ):
            table, design = _scored(prefix, answers, *reader)
            parts.append(Examples(table, design, gold[shown], np.full(len(shown), importance)))
    tables, designs, *rest = zip(*parts, strict=True)
    examples = Examples(np.concatenate(tables), vstack(designs).tocsr(), *map(np.concatenate, rest))
    return Learned(workforce, story, Calibration.fit(examples, answers, on_gold), served)


def _train_network(
    on_gold: Annotations, gold: Indices, validation: Mask, training: Training
) -> "Trained | None":
    try:
        train = trainer()
    except MissingExtra:
        return None
    return train(on_gold, gold, validation, training)


def _prefixes(given: Annotations, random: np.random.Generator) -> list[Annotations]:
    """Cut tasks short, so that probabilities hold from the first answer. Models answer first."""
    by_person, arrival = ~given.is_machine[given.annotator], np.full(len(given), -1)
    arrival[by_person] = given.where(by_person).random_arrival(random)
    arrival += given.people_per_task[given.task] < given.per_task[given.task]
    some = random.integers(1, given.people_per_task + 2)[given.task]
    return [given, *(given.where(arrival < most) for most in (1, 2, some))]


def _scored(
    given: Annotations,
    answers: Indices,
    workforce: Workforce,
    story: Story,
    network: Network | None,
) -> tuple[Floats, csr_array]:
    weight = workforce.weights(given, given.label)
    table = scores(given, story.rows(given), weight, story, None, network)
    shifted = np.isin(given.answer, answers)
    places = (given.task[shifted], np.searchsorted(answers, given.answer[shifted]))
    damped = (weight * damping(given, weight)[given.task, 0])[shifted]
    return np.stack(table, axis=2), csr_array((damped, places), (given.n_tasks, len(answers)))
