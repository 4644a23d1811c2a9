"""Finds annotators whose answers do not follow the truth: constant, reversed or random ones."""

import math
from collections.abc import Iterator

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.special import pdtr

from labelfuse_models.core.data import Floats, Mask
from labelfuse_models.core.probability import normalise
from labelfuse_models.reports.findings import LEAST_TO_JUDGE, Flag
from labelfuse_models.reports.judging import Judged, label_counts

BETTER_THAN_CHANCE = 2.33
"""Standard errors. One guesser in a hundred gets this far."""
WORSE_THAN_CHANCE = -3.0
LEAST_SKILL = 0.1
"""Of the way from chance to perfect. A great many answers can prove less, to no use."""
CONSTANT_SHARE = 0.95
CONSTANT_BY_LUCK = 0.01
"""Squared for someone who is right as often as most."""
LEAST_ODDS = 5
LEAST_ON_GOLD = 3
MOST_CLASSES_TO_MATCH = 30

_ATTENTION = (0.75, 1.0)


def guessing_flags(judged: Judged) -> Iterator[tuple[int, Flag]]:
    """At most one for an annotator."""
    n, counts, classes = judged.volume, label_counts(judged.given), judged.given.classes
    lift = judged.total(judged.support - judged.by_chance)
    z = lift / np.sqrt(np.maximum(judged.total(judged.chance_variance), 1e-9))
    skill = lift / np.maximum(judged.total(1 - judged.by_chance), 1e-9)
    intercept, slope = _good_annotator(judged, counts, skill)
    log_odds = _log_odds_of_guessing(judged, normalise(counts), intercept, slope)
    right = judged.total(judged.matches)
    usual_skill = float(np.median(skill[n >= LEAST_TO_JUDGE])) if n.max() >= LEAST_TO_JUDGE else 0
    is_informative = (z >= BETTER_THAN_CHANCE) & (skill >= LEAST_SKILL * usual_skill)
    does_well = _does_as_well_as_most(judged, right)

    for who in np.flatnonzero((n >= LEAST_TO_JUDGE) & ~is_informative).tolist():
        total, favourite = int(n[who]), int(counts[who].argmax())
        matched = f"{int(right[who])} of {total} answers match the gold or the others"
        evidence = {"answers": total, "matching": int(right[who]), "z": round(z[who], 2)}
        if counts[who, favourite] >= CONSTANT_SHARE * total:
            same = int(counts[who, favourite])
            usual = (
                intercept[favourite] * total + slope[favourite] * judged.truth_sums[who, favourite]
            )
            if pdtr(total - same, max(total - usual, 0)) < CONSTANT_BY_LUCK ** (1 + does_well[who]):
                said = (
                    f"{same} of {total} answers are {classes[favourite]!r}, where a good annotator "
                    f"would give about {usual:.0f}"
                )
                yield (
                    who,
                    Flag(
                        "constant",
                        said,
                        {"answers": total, "same": same, "expected": round(usual, 1)},
                    ),
                )
        elif does_well[who]:
            continue
        elif (swapped := _matches_if_swapped(judged, who)) or z[who] <= WORSE_THAN_CHANCE:
            how = f"{swapped} would with the classes swapped" if swapped else "guessing does better"
            yield who, Flag("reversed", f"{matched}, and {how}", evidence | {"if_swapped": swapped})
        elif log_odds[who] >= math.log(LEAST_ODDS):
            odds = round(math.exp(min(log_odds[who], math.log(1e6))))
            said = (
                f"{matched}, which cannot be told from guessing; a guesser is at least {odds:,} "
                "times as likely as a good annotator to give them"
            )
            yield who, Flag("random", said, evidence | {"odds": odds})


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


def _good_annotator(judged: Judged, counts: Floats, skill: Floats) -> tuple[Floats, Floats]:
    """How likely the better half is to give each label, as a line in that label's probability."""
    known = judged.volume >= LEAST_TO_JUDGE
    good = known & (skill >= np.median(skill[known])) if known.sum() >= 4 else judged.volume > 0
    n = max(judged.volume[good].sum(), 1)
    said, truth = counts[good].sum(axis=0) / n, judged.truth_sums[good].sum(axis=0) / n
    both = label_counts(judged.given, judged.support)[good].sum(axis=0) / n
    spread = judged.truth_squares[good].sum(axis=0) / n - truth**2
    slope = np.clip((both - said * truth) / np.maximum(spread, 1e-9), 0, 1)
    return said - slope * truth, slope


def _log_odds_of_guessing(
    judged: Judged, habits: Floats, intercept: Floats, slope: Floats
) -> Floats:
    """Against a good annotator, who may also follow their own habit a quarter of the time."""
    label = judged.given.label
    habit = habits[judged.given.annotator, label]
    if_good = np.clip(intercept[label] + slope[label] * judged.support, 0.01, 1)
    against = [judged.total(np.log(one * if_good / habit + 1 - one)) for one in _ATTENTION]
    return np.asarray(math.log(len(against)) - np.logaddexp.reduce(against))


def _matches_if_swapped(judged: Judged, who: int) -> int | None:
    """Under the best renaming of their labels, if no luck could have found one so good."""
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
