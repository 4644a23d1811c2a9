"""Tests the live model on gold and work that came after its training."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from labelfuse.services.answering import Question
from labelfuse.storage import gold_checks
from labelfuse.storage.progress import Progress
from labelfuse.storage.status_queue import Entry
from labelfuse_models import drift
from labelfuse_models.counts import FIELDS, AnnotatorCounts
from labelfuse_models.data import NO_CLASS, positions
from labelfuse_models.drift import Check, Kind
from labelfuse_models.metrics import credit
from labelfuse_models.stopping import DONE


def watch(
    connection: Connection, question: Question, entries: Sequence[Entry], totals: Progress
) -> list[Check]:
    """Bring the drift in `totals` up to date, and return the new checks."""
    model, project_id = question.model, question.project.id
    if model.version is None:
        totals.work_version = totals.work = totals.unseen_work = totals.drift = 0
        return []
    if model.version != totals.work_version:
        totals.work_version, totals.work, totals.unseen_work = model.version, 0, 0
    entries = [entry for entry in entries if entry.version == model.version]
    for entry in entries:
        totals.work += sum(entry.work.values())
        totals.unseen_work += sum(n for who, n in entry.work.items() if who not in model.annotators)
    if totals.work > drift.RECENT_WORK:  # older work fades
        totals.unseen_work = totals.unseen_work * drift.RECENT_WORK // totals.work
        totals.work = drift.RECENT_WORK

    checks = [one for entry in entries for one in _checks(connection, question, entry)]
    checks = checks[-gold_checks.KEPT :]
    totals.last_check += len(checks)
    earlier = gold_checks.read(connection, project_id) if checks else []
    found = drift.detect(earlier + checks, totals.work, totals.unseen_work)
    standing = 0 if checks else totals.drift & drift.Cause.GOLD_ACCURACY
    totals.drift = int(standing) | sum(found.causes)
    return checks


def _checks(connection: Connection, question: Question, entry: Entry) -> list[Check]:
    if not entry.new_gold and not entry.answers_on_gold:
        return []
    picks = gold_checks.picks(connection, question.project.id, entry.new_gold)
    by_pick = {None: Kind.POSTED, True: Kind.PICKED_AT_RANDOM, False: Kind.PICKED_AS_DISPUTED}
    kinds = {task: by_pick[picks.get(task)] for task in entry.new_gold}
    kinds |= dict.fromkeys(entry.answers_on_gold, Kind.NEW_ANSWERS)
    history, number_of = question.history, positions(question.history.tasks)
    names = [task for task in kinds if task in number_of]
    tasks = np.array([number_of[task] for task in names], dtype=np.intp)
    given, gold = history.annotations.take(tasks), history.gold[tasks]
    is_new = [
        names[task] not in entry.answers_on_gold
        or given.annotators[who] in entry.answers_on_gold[names[task]]
        for task, who in zip(given.task.tolist(), given.annotator.tolist(), strict=True)
    ]
    given = given.where(np.array(is_new, dtype=np.bool_))

    def no_counts(annotators: Sequence[str]) -> AnnotatorCounts:
        """The running statistics have seen this gold by now."""
        return AnnotatorCounts(np.zeros((len(annotators), given.n_classes, len(FIELDS)), np.int64))

    table = question.model.predictor(given, no_counts)
    confidence, right = table.max(axis=1), credit(table, gold)
    is_done = question.project.stop_rule.statuses(confidence, given.per_task) == DONE
    return [
        Check(int(kinds[names[row]]), float(confidence[row]), float(right[row]), int(is_done[row]))
        for row in np.flatnonzero((given.per_task > 0) & (gold != NO_CLASS)).tolist()
    ]
