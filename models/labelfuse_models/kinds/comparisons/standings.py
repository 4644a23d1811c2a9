"""A ranking with the pairs behind it, made from a project's answers or from its model alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import Dataset, Indices, sort_names
from labelfuse_models.core.model import Model
from labelfuse_models.kinds import comparisons
from labelfuse_models.kinds.comparisons import Pairs, Ranking
from labelfuse_models.kinds.comparisons.kind import BORROWED, Comparison, pairs_of
from labelfuse_models.kinds.comparisons.ranking import INTERVAL_IN_DEVIATIONS


@dataclass(frozen=True)
class Standings:
    ranking: Ranking
    pairs: Pairs
    answers_per_pair: Indices

    @classmethod
    def of_answers(cls, kind: Comparison, dataset: Dataset, model: Model | None) -> Self:
        given, pairs = dataset.annotations, pairs_of(dataset.annotations)
        ranking = comparisons.rank(model, kind.answers(given), pairs, kind.paired_truths(dataset))
        # A pair that waits for its first answer has been asked all the same.
        return cls(ranking, pairs, np.maximum(given.per_task, 1))

    @classmethod
    def of_model(cls, model: Model) -> Self:
        items, arrays = model.classes, model.arrays
        first, second = np.divmod(arrays["pair_key"].astype(np.intp), len(items))
        answers = arrays["pair_answers"].astype(np.intp)
        involved = np.bincount(np.append(first, second), np.tile(answers, 2), len(items))
        score, margin = arrays["score"], INTERVAL_IN_DEVIATIONS * np.sqrt(arrays["score_variance"])
        score, margin = arrays.get("ranked", (score, margin))
        bounds = (score - margin, score + margin)
        n = sum(one.startswith(BORROWED) for one in items)  # they come first
        component = np.unique(arrays["component"][n:], return_inverse=True)[1]
        score, low, high = (one[n:] for one in (score, *bounds))
        ranking = Ranking(items[n:], score, low, high, component, involved[n:].astype(np.intp))
        own = first >= n
        return cls(ranking, Pairs(items[n:], first[own] - n, second[own] - n), answers[own])

    @cached_property
    def order(self) -> Indices:
        """Best first, and by name among equals."""
        return np.argsort(-self.ranking.score, kind="stable")

    def places_of(self, search: str) -> Indices:
        """The places in `order` of the items whose names contain this, in any case."""
        wanted, items = search.casefold(), self.ranking.items
        return np.flatnonzero([wanted in items[at].casefold() for at in self.order.tolist()])

    def rows(self, places: Indices) -> list[dict[str, Any]]:
        ranking, shown = self.ranking, self.order[places]
        fields = ("score", "low", "high", "comparisons", "component")
        rows = zip(*(getattr(ranking, name)[shown].tolist() for name in fields), strict=True)
        return [
            {"item": ranking.items[at], "place": place + 1, **dict(zip(fields, row, strict=True))}
            for at, place, row in zip(shown.tolist(), places.tolist(), rows, strict=True)
        ]

    def with_items(self, new: Sequence[str]) -> "Standings":
        """Add items that nothing has been compared with, each as unsure as the least sure is."""
        old = self.ranking
        new = sorted({*new} - {*old.items})
        items, place = sort_names([*old.items, *new])
        order, ones = np.argsort(place), np.ones(len(new), dtype=np.intp)
        margin = (old.high - old.score).max(initial=1)
        apart = old.component.max(initial=-1) + np.cumsum(ones)
        added = (0 * ones, -margin * ones, margin * ones, apart, 0 * ones)
        columns = zip(
            (old.score, old.low, old.high, old.component, old.comparisons), added, strict=True
        )
        moved = np.append(place, -1)
        return Standings(
            Ranking(items, *(np.append(*both)[order] for both in columns)),
            Pairs(items, moved[self.pairs.first], moved[self.pairs.second]),
            self.answers_per_pair,
        )
