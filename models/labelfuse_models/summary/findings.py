"""Puts a summary together, in the form that the API and the command line give it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import combinations
from typing import Any

from labelfuse_models.errors import listing
from labelfuse_models.summary.collecting import Collector, Subject
from labelfuse_models.summary.differences import difference
from labelfuse_models.summary.estimator import (
    LEAST_GOLD,
    Basis,
    Estimate,
    Interval,
    best_basis,
    estimate,
)
from labelfuse_models.summary.observations import NoSummary, Observations

Record = dict[str, Any]

MOST_COMPARED_IN_PAIRS = 10
"""More than that are each compared with one baseline."""
_WEAKEST_FIRST: tuple[Basis, ...] = ("models", "people", "gold")


def summarise(collected: Collector, *, baseline: str | None = None) -> Record:
    measure, tasks, coverage = collected.measure, collected.subjects(), collected.coverage()
    tasks = {one: tasks[one] for one in sorted(tasks, key=lambda it: list(map(reading_order, it)))}
    bases = {subject: best_basis(one) for subject, one in tasks.items()}

    @cache
    def found(subject: Subject, basis: Basis) -> Estimate:
        return estimate(tasks[subject], measure, basis)

    estimates = {subject: found(subject, basis) for subject, basis in bases.items()}
    members = defaultdict[str | None, list[Subject]](list)
    for subject in tasks:
        members[subject.group].append(subject)
    groups = []
    for value, subjects in members.items():
        figures: Record = {
            one.system or name: _figure(estimates[one].interval, at)
            for one in subjects
            for at, name in enumerate(measure.columns)
        }
        groups.append(
            {"value": value, **coverage[value]._asdict()}
            | {"basis": min((bases[one] for one in subjects), key=_WEAKEST_FIRST.index)}
            | {"unchecked_share": max(estimates[one].unchecked_share for one in subjects)}
            | {measure.field: figures.get(measure.field) if not measure.is_share else figures}
        )
    rivals = list(members.values())
    if measure.field != "win_rates":
        rivals = [[one for one in tasks if one.group is not None]]
    differences: list[Record] = []
    for pair in _pairs(rivals, tasks, baseline):
        # People may be off from the truth, so gold on one side only would show a false difference.
        is_gold = all(bases[one] == "gold" for one in pair)
        first, second = (
            found(one, "people" if bases[one] == "gold" and not is_gold else bases[one])
            for one in pair
        )
        differences += _differences(pair, first, second, (tasks[pair[0]], tasks[pair[1]]))
    warnings = list(_warnings(collected, estimates))
    return {"groups": groups, "differences": differences, "warnings": warnings}


def reading_order(name: str | None) -> tuple[bool, str, str]:
    """`week 2` comes before `week 10`, and the tasks with no value come last."""
    padded = re.sub(r"[0-9]+", lambda number: number[0].zfill(20), name or "")
    return name is None, padded.casefold(), name or ""


def _figure(interval: Interval, column: int) -> dict[str, float]:
    return {name: round(float(one[column]), 9) + 0.0 for name, one in interval._asdict().items()}


def _name(subject: Subject) -> str | None:
    return subject.system or subject.group


def _pairs(
    rivals: Sequence[Sequence[Subject]], tasks: Mapping[Subject, Observations], baseline: str | None
) -> Iterator[tuple[Subject, Subject]]:
    names = list(dict.fromkeys(str(_name(one)) for some in rivals for one in some))
    if baseline is not None and baseline not in names:
        known = f"which are {listing(names)}" if names else "and there are none"
        raise NoSummary(f"the baseline {baseline!r} is not one of those compared, {known}")
    for some in rivals:
        if baseline is not None:
            bases = [one for one in some if _name(one) == baseline]
        elif len(some) > MOST_COMPARED_IN_PAIRS:
            bases = [max(some, key=lambda one: tasks[one].weight.sum())]
        else:
            yield from combinations(some, 2)
            continue
        yield from ((one, base) for base in bases for one in some if one != base)


def _differences(
    pair: tuple[Subject, Subject],
    first: Estimate,
    second: Estimate,
    tasks: tuple[Observations, Observations],
) -> Iterator[Record]:
    found, measure = difference(first, second, tasks), first.measure
    for at, (name, share) in enumerate(zip(measure.columns, found.share_needed, strict=True)):
        is_in_reach = not math.isnan(share)
        yield {
            "first": _name(pair[0]),
            "second": _name(pair[1]),
            "group": pair[0].group if pair[0].system else None,
            "of": name if measure.field == "shares" else None,
            "difference": _figure(found.interval, at),
            "basis": min(first.basis, second.basis, key=_WEAKEST_FIRST.index),
            "paired": found.is_paired,
            "settled": bool(found.is_settled[at]),
            "answers_needed": math.ceil(share * found.unchecked_tasks - 1e-6)
            if is_in_reach
            else None,
            "share_needed": round(float(share), 9) if is_in_reach else None,
        }


def _warnings(collected: Collector, estimates: Mapping[Subject, Estimate]) -> Iterator[str]:
    def where(subjects: Sequence[Subject]) -> str:
        names = list(dict.fromkeys(one.group or "(none)" for one in subjects))
        return f" in {listing(names)}" if len(collected.coverage()) > 1 else ""

    if alone := [subject for subject, one in estimates.items() if one.basis == "models"]:
        yield (
            f"No person has checked the models{where(alone)}, so their bias is unknown and the "
            "interval is the whole range. Have people answer a random sample of the tasks."
        )
    if blind := {subject: one for subject, one in estimates.items() if 0 < one.unchecked_share < 1}:
        yield (
            f"The checked tasks{where(list(blind))} are not a random sample: up to "
            f"{max(one.unchecked_share for one in blind.values()):.0%} of the tasks are of a sort "
            "that nobody checked. The estimate takes the models' word there, and the interval "
            "allows for any answer. Have people answer a random sample of the rest."
        )
    by_people = any(one.basis == "people" for one in estimates.values())
    if by_people:
        yield (
            "Figures that rest on people are what those people would say of all the "
            f"tasks. To correct a bias of theirs, give each group {LEAST_GOLD} or more random gold "
            "tasks."
        )
    if by_people and collected.suggested:
        yield (
            f"People were shown a suggestion for {collected.suggested:,} of their answers. As far "
            "as they followed it, they share the model's bias and cannot correct it."
        )
    if collected.other_gold:
        yield f"Gold that is not marked as random is left out: {collected.other_gold:,}."
    if collected.unanswered:
        yield f"Tasks that have no answers are left out: {collected.unanswered:,}."
