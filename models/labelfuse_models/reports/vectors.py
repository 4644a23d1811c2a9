"""Measures of agreement for answers that are rows of numbers: a rating, tags or a winner."""

import math
from collections.abc import Iterator

import numpy as np

from labelfuse_models.core.data import Floats, Indices, sum_rows
from labelfuse_models.reports.findings import LEAST_TO_JUDGE, Flag
from labelfuse_models.reports.guessing import (
    BETTER_THAN_CHANCE,
    CONSTANT_SHARE,
    LEAST_SKILL,
    WORSE_THAN_CHANCE,
)
from labelfuse_models.reports.judging import Judged

WEAK = 0.6
"""Of the median annotator's correlation. A guesser's has to be clearly below it."""
CLEARLY = 1.645
"""Standard errors."""
_NOTHING = 1e-9


class Alpha:
    """Krippendorff's alpha by squared distance, added up over groups of whole tasks."""

    def __init__(self) -> None:
        self._answers, self._within, self._squares = 0, 0.0, 0.0
        self._sums: Floats | float = 0.0

    def add(self, task: Indices, rows: Floats) -> None:
        size = np.bincount(task)
        task, rows = task[size[task] > 1], rows[size[task] > 1]
        deviations = rows - sum_rows(task, rows, len(size))[task] / size[task, None]
        self._within += float((deviations**2).sum(axis=1) @ (size[task] / (size[task] - 1)))
        self._answers += len(task)
        self._sums += rows.sum(axis=0)
        self._squares += float((rows**2).sum())

    def result(self) -> tuple[float | None, str | None]:
        """Alpha, or why there is none."""
        if not (n := self._answers):
            return None, "no task has two annotations"
        spread = self._squares - float(np.sum(self._sums**2)) / n
        if spread < _NOTHING * n:
            return None, "all shared tasks got the same answer, so chance agreement is complete too"
        return 1 - self._within / n / (spread / (n - 1)), None


def guessing_flags(
    judged: Judged, said: Floats, expected: Floats, names: list[str]
) -> Iterator[tuple[int, Flag]]:
    """Flag those whose answers do not rise and fall with the gold or with the others' answers.

    Harshness and eagerness do not count against anyone. `names` words each judged answer.
    """
    who, n = judged.given.annotator, judged.volume
    if not (is_known := n >= LEAST_TO_JUDGE).any():
        return
    order = np.concatenate(judged.rows)
    x, y = (
        one - sum_rows(who[order], one[order], len(n))[who] / n[who, None]
        for one in (said, expected)
    )
    product = (x * y).sum(axis=1)
    own, others = (judged.total((one**2).sum(axis=1)) for one in (x, y))
    scale = np.sqrt(own * others) + _NOTHING
    correlation = judged.total(product) / scale
    error = np.sqrt(judged.total(product**2)) / scale + _NOTHING
    usual = float(np.median(correlation[is_known]))
    z = correlation / error
    follows = (z >= BETTER_THAN_CHANCE) & (correlation >= LEAST_SKILL * usual)

    for one in np.flatnonzero(is_known & ~follows).tolist():
        rows, total = judged.rows[one], int(n[one])
        answers, counts = np.unique([names[row] for row in rows], return_counts=True)
        found = f"{total} answers have a correlation of {correlation[one]:.2f} with the gold or "
        found += f"the others, against {usual:.2f} for the median annotator"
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
