"""Finds annotators whose classes do not follow the truth: constant, reversed or random ones."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import pdtr

from labelfuse_models.core.data import Annotations, Floats, Indices, Mask, sum_rows, tally
from labelfuse_models.core.probability import normalise
from labelfuse_models.kinds.flags import (
    CONSTANT_BY_LUCK,
    CONSTANT_SHARE,
    LEAST_TO_JUDGE,
    Flag,
    constant,
)
from labelfuse_models.reports.judging import Judged

BETTER_THAN_CHANCE = 2.33
"""Standard errors. One guesser in a hundred gets this far."""
WORSE_THAN_CHANCE = -3.0
LEAST_SKILL = 0.1
"""Of the way from chance to perfect. A great many answers can prove less, to no use."""
LEAST_ODDS = 5
LEAST_ON_GOLD = 3
MOST_CLASSES_TO_MATCH = 30

_ATTENTION = (0.75, 1.0)


class AgainstChance:
    """Holds each annotator to what their own labels would score if they were drawn at random."""

    def __init__(self, given: Annotations) -> None:
        self._given, self._counts = given, _label_counts(given)
        self._habits = normalise(self._counts)
        self._by_chance, self._chance_variance = np.zeros((2, len(given)))
        # By annotator and class, over their tasks.
        self._truth_sums, self._truth_squares = np.zeros((2, *self._counts.shape))

    def observe(self, at: Indices, truth: Floats) -> None:
        habit = self._habits[who := self._given.annotator[at]]
        self._by_chance[at] = chance = (habit * truth).sum(axis=1)
        self._chance_variance[at] = (habit * truth**2).sum(axis=1) - chance**2
        self._truth_sums += sum_rows(who, truth, len(self._habits))
        self._truth_squares += sum_rows(who, truth**2, len(self._habits))

    def flags(self, judged: Judged) -> Iterator[tuple[int, Flag]]:
        """Give at most one for an annotator."""
        n, counts, classes = judged.volume, self._counts, judged.given.classes
        if not (is_known := n >= LEAST_TO_JUDGE).any():
            return
        lift = judged.total(judged.support - self._by_chance)
        z = lift / np.sqrt(np.maximum(judged.total(self._chance_variance), 1e-9))
        skill = lift / np.maximum(judged.total(1 - self._by_chance), 1e-9)
        intercept, slope = self._good_annotator(judged, skill)
        log_odds = _log_odds_of_guessing(judged, self._habits, intercept, slope)
        right = judged.total(judged.matches)
        follows = (z >= BETTER_THAN_CHANCE) & (skill >= LEAST_SKILL * np.median(skill[is_known]))
        does_well = _does_as_well_as_most(judged, right)

        for who in np.flatnonzero(is_known & ~follows).tolist():
            total, favourite = int(n[who]), int(counts[who].argmax())
            matched = f"{int(right[who])} of {total} answers match the gold or the others"
            evidence = {"answers": total, "matching": int(right[who]), "z": round(z[who], 2)}
            if (same := int(counts[who, favourite])) >= CONSTANT_SHARE * total:
                usual = (intercept * total + slope * self._truth_sums[who])[favourite]
                by_luck = pdtr(total - same, max(total - usual, 0))
                if by_luck < CONSTANT_BY_LUCK ** (1 + does_well[who]):
                    yield (
                        who,
                        constant(same, total, repr(classes[favourite]), "a good annotator", usual),
                    )
            elif does_well[who]:
                continue
            elif (swapped := _matches_if_swapped(judged, who)) or z[who] <= WORSE_THAN_CHANCE:
                how = (
                    f"{swapped} would with the classes swapped"
                    if swapped
                    else "guessing does better"
                )
                yield (
                    who,
                    Flag("reversed", f"{matched}, and {how}", evidence | {"if_swapped": swapped}),
                )
            elif log_odds[who] >= math.log(LEAST_ODDS):
                odds = round(math.exp(min(log_odds[who], math.log(1e6))))
                said = (
                    f"{matched}, which cannot be told from guessing; a guesser is at least "
                    f"{odds:,} times as likely as a good annotator to give them"
                )
                yield who, Flag("random", said, evidence | {"odds": odds})

    def _good_annotator(self, judged: Judged, skill: Floats) -> tuple[Floats, Floats]:
        """Say how likely the better half is to give each label, as a line in its probability."""
        known = judged.volume >= LEAST_TO_JUDGE
        good = known & (skill >= np.median(skill[known])) if known.sum() >= 4 else judged.volume > 0
        supported = _label_counts(judged.given, judged.support)
        said, both, truth, square = (
            one[good].sum(axis=0) / judged.volume[good].sum()
            for one in (self._counts, supported, self._truth_sums, self._truth_squares)
        )
        slope = np.clip((both - said * truth) / np.maximum(square - truth**2, 1e-9), 0, 1)
        return said - slope * truth, slope


def _label_counts(given: Annotations, weights: Floats | None = None) -> Floats:
    return tally(given.annotator, given.label, (len(given.annotators), given.n_classes), weights)


def _does_as_well_as_most(judged: Judged, right: Floats) -> Mask:
    """Where one class prevails, an honest person's answers can follow the truth too little to tell.

    So being right more often than the median annotator, on gold or in all, clears one of guessing.
    """
    on_gold = (judged.total(judged.on_gold), judged.total(judged.on_gold * judged.support))
    does_well = np.zeros(len(right), dtype=np.bool_)
    for (n, matching), least in (
        ((judged.volume, right), LEAST_TO_JUDGE),
        (on_gold, LEAST_ON_GOLD),
    ):
        if (known := n >= least).sum() > 2:
            share = matching / np.maximum(n, 1)
            does_well |= known & (share > np.median(share[known]))
    return does_well


def _log_odds_of_guessing(
    judged: Judged, habits: Floats, intercept: Floats, slope: Floats
) -> Floats:
    """Weigh a guesser against a good annotator, who may follow habit a quarter of the time."""
    label = judged.given.label
    habit = habits[judged.given.annotator, label]
    if_good = np.clip(intercept[label] + slope[label] * judged.support, 0.01, 1)
    against = [judged.total(np.log(one * if_good / habit + 1 - one)) for one in _ATTENTION]
    return np.asarray(math.log(len(against)) - np.logaddexp.reduce(against))


def _matches_if_swapped(judged: Judged, who: int) -> int | None:
    """Count matches under the best renaming of their labels, if luck could not find one so good."""
    n_classes, rows = judged.given.n_classes, judged.rows[who]
    if n_classes > MOST_CLASSES_TO_MATCH:
        return None
    table = np.zeros((n_classes, n_classes))
    np.add.at(table, (judged.likeliest[rows], judged.given.label[rows]), 1)
    truths, labels = linear_sum_assignment(table, maximize=True)
    matches, shares = table[truths, labels].sum(), table.sum(axis=0)[labels] / len(rows)
    sizes = table.sum(axis=1)[truths]
    z = (matches - sizes @ shares) / math.sqrt(max(sizes @ (shares * (1 - shares)), 1e-9))
    by_luck = math.sqrt(2 * (math.lgamma(n_classes + 1) + math.log(100)))
    return int(matches) if z >= by_luck and matches - np.trace(table) >= len(rows) / 4 else None
