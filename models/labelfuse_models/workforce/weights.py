"""What training has learned of who copies and who has lapsed, and the weights that follow."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from labelfuse_models.core import selection
from labelfuse_models.core.caching import cached_property
from labelfuse_models.core.data import (
    Annotations,
    Dataset,
    Floats,
    Indices,
    Lapses,
    distinct,
    look_up,
    positions,
)
from labelfuse_models.core.model import Model
from labelfuse_models.workforce import lapses as chain
from labelfuse_models.workforce.sources import DECLARED, MODEL_RATE, NO_SOURCE, find_sources

LAPSED_WEIGHT = 0.02
"""Not 0, so that a task with no other answer still has a label."""
ACCEPTING_RATE = 0.5
"""How often someone who is not known yet is taken to accept a suggestion unread."""
SAME_BY_SKILL = 0.6
"""The chance that an answer of their own would have been the source's anyway."""


@dataclass(frozen=True)
class Workforce:
    """Who copies and who has lapsed. Arrays go by annotator, with a last entry for a stranger."""

    annotators: tuple[str, ...]
    source: Indices
    rate: Floats
    """How often they repeat that source."""
    skill: Floats
    """When they are attentive. It is NaN unless their answers had moments."""
    lapses: Lapses
    """They end with the answers that training saw. The service watches those that follow."""

    @classmethod
    def unknown(cls, annotators: tuple[str, ...] = ()) -> Self:
        size = len(annotators) + 1
        return cls(annotators, np.full(size, NO_SOURCE), np.zeros(size), np.full(size, np.nan), {})

    @classmethod
    def learn(cls, dataset: Dataset) -> Self:
        given = dataset.annotations
        source, rate = find_sources(given)
        learned = replace(
            cls.unknown(given.annotators),
            source=np.append(source, NO_SOURCE),
            rate=np.append(rate, 0),
        )
        if given.moment is None:
            return learned
        lapses, skill = learned.find_lapses(dataset)
        last = float(np.nanmax(given.moment, initial=0)) + 1
        lapses = {who: [(a, min(b, last)) for a, b in spans] for who, spans in lapses.items()}
        return replace(learned, skill=np.append(skill, np.nan), lapses=lapses)

    def find_lapses(self, dataset: Dataset, least: float = 0) -> tuple[Lapses, Floats]:
        """Give each annotator's skill too. Those whose skill is known are held to it."""
        given, gold = dataset.annotations, selection.with_random_gold(dataset).gold
        witnesses = chain.Witnesses(given, gold, self.independence(given, given.label))
        known, attention = self.skill[self.rows(given)], np.ones(len(given))
        # Lapses hide skill, and it takes skill to see a lapse.
        for _ in range(2):
            skill = witnesses.skills(known, attention)
            if not (
                lapses := chain.find_lapses(given, witnesses.guessing(skill, attention), least)
            ):
                break
            attention[:] = ~chain.is_lapsed(given, lapses)
        return lapses, skill

    @classmethod
    def stored_in(cls, model: Model | None) -> Self:
        if model is None or "workforce_source" not in model.arrays:
            return cls.unknown()
        source, rate, skill, lapses = (
            model.arrays[f"workforce_{name}"] for name in ("source", "rate", "skill", "lapses")
        )
        return cls(
            model.annotators, source, rate, skill, chain.from_table(lapses, model.annotators)
        )

    def arrays(self) -> Mapping[str, Any]:
        return {
            "workforce_source": self.source,
            "workforce_rate": self.rate,
            "workforce_skill": self.skill,
            "workforce_lapses": chain.as_table(self.lapses, self._rows),
        }

    def weights(self, given: Annotations, alike: Indices | None) -> Floats:
        """Weigh each answer from 0 to 1. Copies have equal `alike`, where that is given."""
        lapsed = chain.is_lapsed(given, self.lapses, given.assumptions.lapses)
        weights = self.independence(given, alike)
        if trust := given.assumptions.trust:
            weights *= np.array([trust.get(who, 1) for who in given.annotators])[given.annotator]
        return np.where(lapsed, LAPSED_WEIGHT, weights)

    def attentive(self, dataset: Dataset) -> Dataset:
        """What to train on. A guess tells nothing of how its author answers when they attend."""
        given = dataset.annotations.without_noticed_lapses()
        lapsed = chain.is_lapsed(given, self.lapses)
        return replace(dataset, annotations=given.where(~lapsed) if lapsed.any() else given)

    def independence(self, given: Annotations, alike: Indices | None) -> Floats:
        """Answers that may be copies of one answer divide its weight, as in a design effect."""
        if not (self.has_findings or given.assumptions.machines or given.suggested is not None):
            return np.ones(len(given))
        rows = self.rows(given)
        is_new_model = given.is_machine & (self.source[rows] != DECLARED)
        source = np.where(given.is_machine, DECLARED, self.source[rows])[given.annotator]
        rate = np.where(is_new_model, MODEL_RATE, self.rate[rows])[given.annotator]
        if given.suggested is not None:
            is_new = (rows == len(self.annotators))[given.annotator]
            accepts = is_new & (given.label == given.suggested) & (source == NO_SOURCE)
            source[accepts], rate[accepts] = DECLARED, ACCEPTING_RATE
        weights, members = np.ones(len(given)), np.flatnonzero(rate)
        if len(members) < 2:
            return weights
        on_task = given.task[members] * (source.max() + 1) + source[members]
        copied = rate[members]
        if alike is None:
            mates = copied * (_totals(on_task, copied) - copied)
        else:
            # A person's answer that differs from the others' is no copy. A model's is still no
            # second opinion.
            copied /= copied + (1 - copied) * SAME_BY_SKILL
            same = on_task * (alike.max() + 1) + alike[members]
            others = _totals(same, copied) - copied
            if (is_model := given.is_machine[given.annotator[members]]).any():
                others += is_model * (
                    _totals(on_task, copied * is_model) - _totals(same, copied * is_model)
                )
            mates = copied * others
        weights[members] = 1 / (1 + mates)
        return weights

    def rows(self, given: Annotations) -> Indices:
        return look_up(given.annotators, self._rows, missing=len(self.annotators))

    @cached_property
    def _rows(self) -> dict[str, int]:
        return positions(self.annotators)

    @cached_property
    def has_findings(self) -> bool:
        return bool(self.lapses or self.rate.any())


def _totals(keys: Indices, values: Floats) -> Floats:
    """For each entry, the sum of the values that have its key."""
    group = distinct(keys, below=int(keys.max(initial=0)) + 1)[1]
    return np.asarray(np.bincount(group, values)[group], dtype=np.float64)
