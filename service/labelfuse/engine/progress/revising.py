"""From freshly labelled tasks to their stored statuses, the totals and the feed's entries."""

import zlib
from collections.abc import Mapping
from typing import Any

import numpy as np

from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.progress.feed import Change
from labelfuse.engine.progress.kept import doubts
from labelfuse.engine.progress.store import TaskStatus
from labelfuse.engine.progress.totals import ProjectTotals
from labelfuse_models.core import clock
from labelfuse_models.core.stopping import DONE, NEEDS_ANNOTATIONS, NEEDS_EXPERT, STATUSES
from labelfuse_models.kinds.protocol import QuestionKind

NOTICEABLE = 0.01

TIE_BREAK_BITS = 30
"""The low bits of a priority are a hash of the task, which breaks ties."""
TASK_PRIORITY_SHIFT = 44
"""A task's own priority lies above these bits, and so counts before its expected gain."""
_GAIN_STEPS = 10_000


def statuses_of(labelled: LabelledTasks) -> dict[str, TaskStatus]:
    dataset, project, decided = labelled.dataset, labelled.project, labelled.decisions()
    status, confidence, has_gold = decided.status, decided.confidence, decided.is_gold
    counts = dataset.annotations.people_per_task

    hashes = np.array([zlib.crc32(task.encode()) for task in dataset.tasks], np.int64)
    tie_break = hashes % 2**TIE_BREAK_BITS
    gain = project.question_kind.expected_gain(decided.estimates, counts)
    by_gain = ((1 + (gain * _GAIN_STEPS).astype(np.int64)) << TIE_BREAK_BITS) + tie_break
    asked = np.array([labelled.states.priorities.get(task, 0) for task in dataset.tasks], np.int64)
    by_gain += asked << TASK_PRIORITY_SHIFT
    priority = np.where(has_gold, -1 - tie_break, by_gain).astype(object)
    priority[(status != NEEDS_ANNOTATIONS) & ~has_gold] = None

    dispute = (1 - confidence + (status == NEEDS_EXPERT)).astype(object)
    has_second_opinion = counts + (dataset.annotations.per_task > counts) > 1
    is_unsettled = has_second_opinion & (confidence < project.target_confidence)
    dispute[(~is_unsettled & (status != NEEDS_EXPERT)) | (status == DONE)] = None

    columns = (decided.label, confidence, status, counts, has_gold.astype(int), priority, dispute)
    more = (doubts(labelled), labelled.excluded_per_task)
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
        )

    def is_alike(old: TaskStatus, new: TaskStatus) -> bool:
        is_as_sure = new.status == DONE or abs(old.confidence - new.confidence) < NOTICEABLE
        return is_as_sure and outline(old) == outline(new)

    changed = {}
    for task, new in now.items():
        old = before.get(task)
        if old and old.status == new.status and kind.are_alike(old.label, new.label, closely=True):
            new = new._replace(label=old.label)
        if old is None or not is_alike(old, new):
            changed[task] = new
    return {**changed, **dict.fromkeys(sorted(before.keys() - now.keys()))}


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
