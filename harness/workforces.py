"""Ways in which annotators copy, collude and change, applied to a crowd with known truth."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from harness.designs import with_model
from labelfuse_models.core.data import NO_CLASS, Dataset, Floats, Indices, Mask, Picked

SECOND = 1e6


@dataclass(frozen=True)
class Spoiled:
    dataset: Dataset
    scored: Mask
    culprits: frozenset[str]


class Workshop:
    """Five answers to each task, which a design then changes. Shares are of the annotations."""

    def __init__(self, crowd: Dataset, seed: int) -> None:
        self.random = random = np.random.default_rng(seed)
        given = crowd.annotations.where(crowd.annotations.random_arrival(random) < 5)
        self.crowd, self.given = replace(crowd, annotations=given), given
        self.truth = np.where(crowd.has_gold, crowd.gold, given.votes().argmax(axis=1))
        self.turn: Floats = random.permutation(given.n_tasks) / given.n_tasks
        """When each task is answered, from 0 to 1."""

    def people(self, share: float, *, best: bool = False) -> Mask:
        """Their annotations."""
        who, size = self.given.annotator, len(self.given.annotators)
        work, order = np.bincount(who, minlength=size), self.random.permutation(size)
        if best:
            right = np.bincount(who, self.given.label == self.truth[self.given.task], size)
            order = np.argsort(-(right + 1) / (work + 2), kind="stable")
        chosen, total = np.zeros(size, dtype=np.bool_), 0
        for one in order.tolist():
            if total < share * len(who) and total + work[one] <= (share + 0.03) * len(who):
                chosen[one], total = True, total + work[one]
        return np.asarray(chosen[who])

    def sometimes(self, chance: float) -> Mask:
        return self.random.random(len(self.given)) < chance

    def model(self, accuracy: float = 0.7) -> Indices:
        """Its answer, beside each annotation."""
        slips = self.random.integers(1, self.given.n_classes, self.given.n_tasks)
        slips *= self.random.random(len(slips)) >= accuracy
        return np.asarray(((self.truth + slips) % self.given.n_classes)[self.given.task])

    def guesses(self, *, shared: bool = False) -> Indices:
        drawn = self.random.integers(self.given.n_classes, size=len(self.given))
        return drawn[self.given.starts[self.given.task]] if shared else drawn

    def between(self, start: float, end: float) -> Mask:
        return np.asarray(((start <= self.turn) & (self.turn < end))[self.given.task])

    def spoiled(self, where: Mask, labels: Indices, scored: Mask | None = None) -> Spoiled:
        """With `scored` annotations, 50 of the earlier tasks have random gold."""
        moment = np.round(self.turn * self.given.n_tasks)[self.given.task] * SECOND
        given = replace(self.given, label=np.where(where, labels, self.given.label), moment=moment)
        is_scored, gold = self.crowd.has_gold.copy(), np.full(given.n_tasks, NO_CLASS)
        if scored is not None:
            is_scored &= np.bincount(given.task, scored, given.n_tasks) > 0
            tasks = self.random.permutation(np.flatnonzero(self.crowd.has_gold & ~is_scored))[:50]
            gold[tasks] = self.truth[tasks]
        dataset = Dataset(self.crowd.tasks, given, gold, np.full(len(gold), Picked.RANDOM.value))
        culprits = frozenset(given.annotators[who] for who in np.unique(given.annotator[where]))
        return Spoiled(dataset, is_scored, culprits)


def _suggestions(shop: Workshop, *, declared: bool = False, recorded: bool = False) -> Spoiled:
    both = with_model(
        shop.crowd, accuracy=0.7, copies=1, noise=0, seed=int(shop.random.integers(2**32))
    )
    model = both.annotations.people_and_machines()[1].label[shop.given.task]
    spoiled = shop.spoiled(shop.people(0.5) & shop.sometimes(0.8), model)
    given = replace(spoiled.dataset.annotations, suggested=model if recorded else None)
    if declared:
        label = both.annotations.label.copy()
        label[~both.annotations.is_machine[both.annotations.annotator]] = given.label
        given = replace(both.annotations, label=label)
    return replace(spoiled, dataset=replace(spoiled.dataset, annotations=given))


def _turncoats(shop: Workshop, labels: Indices, start: float = 0.6, end: float = 1) -> Spoiled:
    late = shop.between(start, end)
    return shop.spoiled(shop.people(0.3, best=True) & late, labels, late)


def _two_sources(shop: Workshop, one: Indices, other: Indices) -> Spoiled:
    is_first = (shop.random.random(len(shop.given.annotators)) < 0.5)[shop.given.annotator]
    return shop.spoiled(shop.people(0.35), np.where(is_first, one, other))


DESIGNS: dict[str, Callable[[Workshop], Spoiled]] = {
    "as it is": lambda shop: shop.spoiled(shop.sometimes(0), shop.given.label),
    "suggestions": lambda shop: _suggestions(shop, declared=True),
    "pasters": lambda shop: shop.spoiled(shop.people(0.35) & shop.sometimes(0.95), shop.model()),
    "ring": lambda shop: shop.spoiled(shop.people(0.3), shop.guesses(shared=True)),
    "turncoats": lambda shop: _turncoats(shop, shop.guesses()),
    "suggestions, in the field alone": lambda shop: _suggestions(shop, recorded=True),
    "suggestions, unrecorded": _suggestions,
    "two rings": lambda shop: _two_sources(shop, *(shop.guesses(shared=True) for _ in range(2))),
    "pasters of two models": lambda shop: _two_sources(shop, shop.model(), shop.model(0.8)),
    "pasters, half of the time": lambda shop: shop.spoiled(
        shop.people(0.5) & shop.sometimes(0.5), shop.model()
    ),
    "a ring that is always wrong": lambda shop: shop.spoiled(shop.people(0.2), shop.model(0)),
    "turncoats who give one label": lambda shop: _turncoats(shop, 0 * shop.given.label),
    "turncoats who form a ring": lambda shop: _turncoats(shop, shop.guesses(shared=True)),
    "a lapse that ends": lambda shop: _turncoats(shop, shop.guesses(), 0.35, 0.65),
}


def spoil(crowd: Dataset, design: str, seed: int) -> Spoiled:
    return DESIGNS[design](Workshop(crowd, seed))
