"""Names the people who copy, and the models that repeat each other. The answers are classes."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations

import numpy as np

from labelfuse_models.core.data import NO_CLASS, Annotations, Assumptions, Indices
from labelfuse_models.kinds.flags import LEAST_TO_JUDGE, Flag
from labelfuse_models.reports.findings import CorrelatedModels
from labelfuse_models.workforce.sources import DECLARED, NO_SOURCE, find_sources

LEAST_SAVED, LEAST_COPIED = 0.5, 0.6
"""For a group, and for one of its members. Less already costs weight, but accuses nobody."""
MOST_NAMED, MOST_PAIRS = 5, 100
LEAST_STRENGTH = 0.3
SUGGESTIONS = "the suggestions"


def copy_flags(given: Annotations) -> Iterator[tuple[int, Flag]]:
    source, rate = find_sources(given, LEAST_SAVED)
    for who in np.flatnonzero((rate >= LEAST_COPIED) & ~given.is_machine).tolist():
        own = _labels_of(given, who)[given.task]
        is_mate = (source[given.annotator] == source[who]) & (given.annotator != who)
        beside = given.where(is_mate & (own != NO_CLASS))
        same = np.bincount(
            beside.annotator, beside.label == own[is_mate & (own != NO_CLASS)], len(rate)
        )
        shared = np.bincount(beside.annotator, minlength=len(rate))
        closest = np.lexsort((-same, ~given.is_machine))
        counts = {given.annotators[one]: (same[one], shared[one]) for one in closest if shared[one]}
        if source[who] == DECLARED and given.suggested is not None:
            shown = (given.annotator == who) & (given.suggested != NO_CLASS)
            if shown.any():
                counts = {
                    SUGGESTIONS: ((given.label == given.suggested)[shown].sum(), shown.sum())
                } | counts
        if sum(n for _, n in counts.values()) >= LEAST_TO_JUDGE:
            (first, (matching, answers)), whom = next(iter(counts.items())), [*counts][:MOST_NAMED]
            said = (
                f"{matching:.0f} of {answers} answers are the same as those of {first}; about "
                f"{rate[who]:.0%} of their answers seem to come from a source that they share with "
                f"{', '.join(whom)}"
            )
            evidence = {
                "answers": int(answers),
                "same": int(matching),
                "rate": round(float(rate[who]), 2),
            }
            yield who, Flag("copies", said, {**evidence, "whom": whom})


def find_correlated_models(given: Annotations) -> list[CorrelatedModels]:
    """Pairs of models that share a source when nobody is declared to."""
    if given.is_machine.sum() < 2:
        return []
    source, rate = find_sources(replace(given, assumptions=Assumptions(), suggested=None))
    models = np.flatnonzero(given.is_machine & (source != NO_SOURCE)).tolist()
    pairs = [(a, b) for a, b in combinations(models, 2) if source[a] == source[b]]
    found = []
    for pair in sorted(pairs, key=lambda pair: -rate[list(pair)].prod())[:MOST_PAIRS]:
        one, other = (_labels_of(given, who) for who in pair)
        both, strength = (one != NO_CLASS) & (other != NO_CLASS), float(rate[list(pair)].prod())
        if both.any() and strength >= LEAST_STRENGTH:
            names = (given.annotators[pair[0]], given.annotators[pair[1]])
            found.append(
                CorrelatedModels(
                    names, int(both.sum()), float((one == other)[both].mean()), strength
                )
            )
    return found


def _labels_of(given: Annotations, who: int) -> Indices:
    """Give one annotator's label on each task, or NO_CLASS."""
    labels, theirs = np.full(given.n_tasks, NO_CLASS), given.annotator == who
    labels[given.task[theirs]] = given.label[theirs]
    return labels
