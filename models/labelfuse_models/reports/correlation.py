"""Finds constant, reversed or random annotators, where answers are numbers and not classes."""

import math
from collections.abc import Iterator

import numpy as np

from labelfuse_models.core.data import Annotations, Indices, sum_rows
from labelfuse_models.kinds.flags import CONSTANT_SHARE, LEAST_TO_JUDGE, Flag
from labelfuse_models.kinds.protocol import Estimates, QuestionKind
from labelfuse_models.reports.guessing import (
    BETTER_THAN_CHANCE,
    LEAST_SKILL,
    WORSE_THAN_CHANCE,
)
from labelfuse_models.reports.judging import Judged

WEAK = 0.6
"""Of the median annotator's correlation. A guesser's has to be clearly below it."""
CLEARLY = 1.645
"""Standard errors."""
_NOTHING = 1e-9


class ByCorrelation:
    """Holds answers to rise and fall with the truth, so harshness counts against nobody."""

    def __init__(self, kind: QuestionKind, given: Annotations) -> None:
        self._kind, self._answers = kind, kind.answers(given).value
        self._said = kind.as_seen(kind.certain_of(kind.as_values(self._answers)), self._answers)
        self._expected = np.zeros_like(self._said)

    def observe(self, at: Indices, estimates: Estimates) -> None:
        self._expected[at] = self._kind.as_seen(estimates, self._answers[at])

    def flags(self, judged: Judged) -> Iterator[tuple[int, Flag]]:
        who, n = judged.given.annotator, judged.volume
        if not (is_known := n >= LEAST_TO_JUDGE).any():
            return
        order = np.concatenate(judged.rows)
        x, y = (
            one - sum_rows(who[order], one[order], len(n))[who] / n[who, None]
            for one in (self._said, self._expected)
        )
        product = (x * y).sum(axis=1)
        own, others = (judged.total((one**2).sum(axis=1)) for one in (x, y))
        scale = np.sqrt(own * others) + _NOTHING
        correlation = judged.total(product) / scale
        error = np.sqrt(judged.total(product**2)) / scale + _NOTHING
        usual = float(np.median(correlation[is_known]))
        z = correlation / error
        follows = (z >= BETTER_THAN_CHANCE) & (correlation >= LEAST_SKILL * usual)
        words = self._kind.habits(judged.given)

        for one in np.flatnonzero(is_known & ~follows).tolist():
            rows, total = judged.rows[one], int(n[one])
            answers, counts = np.unique(
                [words[label] for label in judged.given.label[rows]], return_counts=True
            )
            found = f"{total} answers have a correlation of {correlation[one]:.2f} with the gold "
            found += f"or the others, against {usual:.2f} for the median annotator"
            evidence = {"answers": total, "correlation": round(correlation[one], 3)}
            if (same := int(counts.max())) >= CONSTANT_SHARE * total:
                # Where one answer prevails, always giving it may be honest work.
                if total - judged.matches[rows].sum() > (total - same) + 2 * math.sqrt(total):
                    reason = f"{same} of {total} answers are {answers[counts.argmax()]}"
                    yield one, Flag("constant", reason, {"answers": total, "same": same})
            elif z[one] <= WORSE_THAN_CHANCE and usual > 0:
                yield one, Flag("reversed", found, evidence)
            elif correlation[one] + CLEARLY * error[one] < WEAK * usual:
                yield one, Flag("random", f"{found}, which cannot be told from guessing", evidence)
