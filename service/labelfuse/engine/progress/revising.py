"""From freshly labelled tasks to their stored statuses, the totals and the feed's entries."""

import zlib
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.progress.feed import Change
from labelfuse.engine.progress.kept import doubts
from labelfuse.engine.progress.store import TaskStatus
from labelfuse.engine.progress.totals import ProjectTotals
from labelfuse_models.core import clock
from labelfuse_models.core.data import Dataset, Floats, Indices
from labelfuse_models.core.stopping import DONE, NEEDS_ANNOTATIONS, NEEDS_EXPERT, STATUSES
from labelfuse_models.kinds.protocol import QuestionKind

NOTICEABLE = 0.01

TIE_BREAK_BITS = 30
"""The low bits of a priority are a hash of the task, which breaks ties."""
TASK_PRIORITY_SHIFT = 44
"""A task's own priority lies above these bits, and so counts before its expected gain."""
GOLD_PRIORITIES = range(-(2**TIE_BREAK_BITS), 0)
RECHECK_PRIORITIES = range(2 * GOLD_PRIORITIES.start, GOLD_PRIORITIES.start)
SAMPLE_PRIORITIES = range(3 * GOLD_PRIORITIES.start, RECHECK_PRIORITIES.start)
"""The rechecks of tasks that only models have answered, which a summary needs."""
_GOLDEN_RATIO = (5**0.5 - 1) / 2
_GAIN_STEPS = 10_000


def recheck_lots(dataset: Dataset) -> Floats:
    """A done task is due another answer while its lot is under the project's `recheck_rate`."""
    # Each number of answers has a lot of its own, so a task is seldom rechecked twice.
    return (_hashes(dataset) / 2**32 + dataset.annotations.people_per_task * _GOLDEN_RATIO) % 1


def _hashes(dataset: Dataset) -> Indices:
    return np.array([zlib.crc32(task.encode()) for task in dataset.tasks], np.int64)


def statuses_of(labelled: LabelledTasks, next_round: int) -> dict[str, TaskStatus]:
    """Every label counts as new, until `differences` has compared it with the stored one."""
    dataset, project, decided = labelled.dataset, labelled.project, labelled.decisions
    status, confidence, has_gold = decided.status, decided.confidence, decided.is_gold
    counts = dataset.annotations.people_per_task

    tie_break = _hashes(dataset) % 2**TIE_BREAK_BITS
    gain = project.question_kind.expected_gain(decided.estimates, counts)
    by_gain = ((1 + (gain * _GAIN_STEPS).astype(np.int64)) << TIE_BREAK_BITS) + tie_break
    asked = np.array([labelled.states.priorities.get(task, 0) for task in dataset.tasks], np.int64)
    by_gain += asked << TASK_PRIORITY_SHIFT
    priority = np.where(has_gold, -1 - tie_break, by_gain).astype(object)
    priority[(status != NEEDS_ANNOTATIONS) & ~has_gold] = None
    is_done = (status == DONE) & ~has_gold
    lot = recheck_lots(dataset)
    is_rechecked = (
        is_done & (lot < project.recheck_rate) & (counts < (project.max_annotations or np.inf))
    )
    by_models_alone = (counts == 0) & (dataset.annotations.per_task > 0)
    start = np.where(by_models_alone, SAMPLE_PRIORITIES.start, RECHECK_PRIORITIES.start)
    priority[is_rechecked] = (start + tie_break)[is_rechecked].tolist()

    dispute = (1 - confidence + (status == NEEDS_EXPERT)).astype(object)
    has_second_opinion = counts + (dataset.annotations.per_task > counts) > 1
    is_unsettled = has_second_opinion & (confidence < project.stop_rule.bar)
    dispute[(~is_unsettled & (status != NEEDS_EXPERT)) | (status == DONE)] = None

    columns = (decided.label, confidence, status, counts, has_gold.astype(int), priority, dispute)
    is_backed = ~has_gold & labelled.has_evidence
    unset: Any = None
    more = (
        doubts(labelled),
        labelled.excluded_per_task,
        np.where(is_backed, next_round, unset),
        np.where(is_backed & is_done, next_round, unset),
        np.where(is_done & (labelled.model.version is not None), project.stop_rule.bar, unset),
    )
    rows = zip(*(column.tolist() for column in (*columns, *more)), strict=True)
    return dict(zip(dataset.tasks, map(TaskStatus._make, rows), strict=True))


def differences(
    before: Mapping[str, TaskStatus], now: Mapping[str, TaskStatus], kind: QuestionKind
) -> dict[str, TaskStatus | None]:
    def outline(one: TaskStatus) -> tuple[object, ...]:
        flags = (one.has_gold, one.dispute is None, one.doubt and round(one.doubt, 2))
        return (
            one.label,
            one.status,
            one.annotations,
            one.excluded,
            (one.priority or 0) >> TASK_PRIORITY_SHIFT,
            flags,
            one[-3:],
        )

    def is_alike(old: TaskStatus, new: TaskStatus) -> bool:
        # The expert's queue tells a doubt of 1 in 100 from one of 1 in 1,000.
        is_as_sure = abs(old.confidence - new.confidence) < min(
            NOTICEABLE, 0.003 + (1 - new.confidence) / 4
        )
        return is_as_sure and outline(old) == outline(new)

    changed: dict[str, TaskStatus | None] = {}
    for task, new in now.items():
        old = before.get(task)
        if old is None:
            changed[task] = new
            continue
        was = kind.present_label(old.label)
        # An estimate that has hardly moved is not worth an entry in the feed. Gold is exact.
        is_estimate = old.status == new.status and not (old.has_gold or new.has_gold)
        if is_estimate and kind.are_alike(was, new.label, closely=True):
            new = new._replace(label=was)
        if new.label_since is not None and was == new.label:
            done_since = new.done_since and (old.done_since or new.done_since)
            new = new._replace(
                label_since=old.label_since or new.label_since, done_since=done_since
            )
        if not is_alike(old, new):
            changed[task] = new
    return {**changed, **dict.fromkeys(sorted(before.keys() - now.keys()))}


def after_round(
    changed: Mapping[str, TaskStatus | None], was_next: int, is_next: int
) -> dict[str, TaskStatus | None]:
    """A round of draws began before these statuses could be stored, and so has not met them."""

    def moved(since: int | None) -> int | None:
        return is_next if since == was_next else since

    return {
        task: one
        and one._replace(label_since=moved(one.label_since), done_since=moved(one.done_since))
        for task, one in changed.items()
    }


def falls_on_recheck(
    before: Mapping[str, TaskStatus], changed: Mapping[str, TaskStatus | None], kind: QuestionKind
) -> Iterator[float]:
    """For each done task with one more answer, say how far the confidence in its label fell."""
    for task, new in changed.items():
        old = before.get(task)
        if (
            old
            and new
            and old.done_under
            and not new.has_gold
            and new.annotations == old.annotations + 1
        ):
            yield old.confidence - (
                new.confidence if kind.are_alike(old.label, new.label) else 1 - new.confidence
            )


def has_new_gold(
    before: Mapping[str, TaskStatus], changed: Mapping[str, TaskStatus | None]
) -> bool:
    def gold_of(one: TaskStatus | None) -> object:
        return one.label if one and one.has_gold else None

    return any(gold_of(before.get(task)) != gold_of(new) for task, new in changed.items())


def account_for(
    before: Mapping[str, TaskStatus],
    changed: Mapping[str, TaskStatus | None],
    totals: ProjectTotals,
) -> list[Change]:
    """Bring the totals up to date, and return the feed's new entries."""
    changes, now, by_status = [], clock.now(), [0] * len(STATUSES)
    for task, new in changed.items():
        old = before.get(task)
        for one, sign in ((old, -1), (new, 1)):
            if one is not None:
                by_status[one.status] += sign
                totals.gold += sign * one.has_gold
                totals.annotations += sign * one.bought
                if one.status == DONE and not one.has_gold:
                    totals.annotations_of_done += sign * one.bought
        previous: tuple[Any, int | None] = (old.label, old.status) if old else (None, None)
        if new is None:
            previous = (None, previous[1])  # a deleted task leaves no label behind
        if new is None or (new.label, new.status) != previous:
            totals.last_change += 1
            label, confidence, status = new[:3] if new else (None, None, None)
            changes.append(
                Change(totals.last_change, task, label, confidence, status, *previous, now)
            )
    totals.done += by_status[DONE]
    totals.needs_annotations += by_status[NEEDS_ANNOTATIONS]
    totals.needs_expert += by_status[NEEDS_EXPERT]
    return changes
