"""Finds annotators who answer too fast, and those whose work has changed."""

import math
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

import numpy as np

from labelfuse_models.core.data import Annotations, Floats, Lapses, Mask
from labelfuse_models.kinds.flags import LEAST_TO_JUDGE, Flag
from labelfuse_models.reports.judging import Judged

TOO_FAST = 1 / 3
"""Of the time that others took."""
LEAST_ANSWERS, LEAST_CHANGE = 15, 0.2
"""On each side of a change, and in the share of them that match."""
CHANGE_STANDARD_ERRORS = 4.0
"""High, since every moment is tried."""
_EPOCH = datetime.fromtimestamp(0, UTC)


def _mean_of_others(given: Annotations, values: Floats, known: Mask, otherwise: float) -> Floats:
    own = np.where(known, values, 0)
    others = np.bincount(given.task, known, given.n_tasks)[given.task] - known
    total = np.bincount(given.task, own, given.n_tasks)[given.task] - own
    return np.where(others > 0, total / np.maximum(others, 1), otherwise)


def speed_flags(given: Annotations, seconds: Floats) -> Iterator[tuple[int, Flag]]:
    """Flag those who are far faster than others on the same task, or than the project's median."""
    timed = seconds > 0  # platforms write 0 where they did not measure
    if not timed.any():
        return
    logs = np.log(np.where(timed, seconds, 1))
    usual = _mean_of_others(given, logs, timed, float(np.median(logs[timed])))
    is_fast = timed & (logs - usual < math.log(TOO_FAST))
    n, fast = (np.bincount(given.annotator, one, len(given.annotators)) for one in (timed, is_fast))
    for who in np.flatnonzero((n >= LEAST_TO_JUDGE) & (fast > n / 2)).tolist():
        theirs = timed & (given.annotator == who)
        own, others = (math.exp(np.median(one[theirs])) for one in (logs, usual))
        said = (
            f"{fast[who]:.0f} of {n[who]:.0f} answers took under a third of the others' time; "
            f"the median is {own:.1f} s against {others:.1f} s"
        )
        evidence = {"answers": int(n[who]), "fast": int(fast[who])}
        yield who, Flag("too_fast", said, evidence | {"seconds": own, "others_seconds": others})


def change_flags(judged: Judged, lapses: Lapses) -> Iterator[tuple[int, Flag]]:
    """Flag changes against others on the same tasks, so that harder tasks count against nobody.

    Whoever has lost weight by a lapse is flagged too, even if they have recovered since.
    """
    if (moments := judged.given.moment) is None or not len(moments):
        return
    matches = judged.matches
    everyone = np.ones(len(matches), dtype=np.bool_)
    edge = matches - _mean_of_others(judged.given, matches, everyone, float(matches.mean()))
    for who in np.flatnonzero(judged.volume >= LEAST_TO_JUDGE).tolist():
        rows = judged.rows[who][~np.isnan(moments[judged.rows[who]])]
        rows = rows[np.argsort(moments[rows], kind="stable")]
        start, end = _clearest_change(edge[rows], matches[rows], moments[rows]), len(rows)
        if spans := lapses.get(judged.given.annotators[who]):
            start, end = moments[rows].searchsorted(spans[-1]).tolist()
            start, end = (start, end) if start else (end, len(rows))
        if not 0 < start < end:
            continue
        before, after = matches[rows[:start]].mean(), matches[rows[start:end]].mean()
        since = (_EPOCH + timedelta(microseconds=moments[rows[start]])).isoformat(
            timespec="seconds"
        )
        said = (
            f"their work became {'worse' if after < before else 'better'} at {since}: {after:.0%} "
            f"of the next {end - start} answers match the gold or the others, against "
            f"{before:.0%} of the {start} before"
        )
        evidence = {"answers": end - start, "recent": float(after), "earlier": float(before)}
        yield who, Flag("changed", said, {"since": since, **evidence})


def _clearest_change(edge: Floats, matches: Floats, moments: Floats) -> int:
    """The first answer after it, or 0 if there is none."""
    places = np.arange(LEAST_ANSWERS, len(edge) - LEAST_ANSWERS + 1)
    if not len(places := places[moments[places] > moments[places - 1]]):
        return 0
    later = len(edge) - places
    sums = (np.cumsum(one) for one in (edge, matches))
    changes = np.array(
        [(one[-1] - one[places - 1]) / later - one[places - 1] / places for one in sums]
    )
    errors = np.abs(changes[0]) / (edge.std() * np.sqrt(1 / places + 1 / later) + 1e-9)
    errors *= (changes * np.sign(changes[0]) >= LEAST_CHANGE).all(axis=0)
    return int(places[errors.argmax()]) if errors.max() >= CHANGE_STANDARD_ERRORS else 0
