"""Tests the live model on gold and work that came after its training."""

from collections.abc import Sequence

import numpy as np
from sqlalchemy import Connection

from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.model_versions.live_models import LiveModel
from labelfuse.engine.progress import gold_checks
from labelfuse.engine.progress.gold_checks import StoredCheck
from labelfuse.engine.progress.totals import ProjectTotals
from labelfuse.engine.queues.status_queue import Entry
from labelfuse.engine.tasks import gold_store as gold
from labelfuse.engine.tasks import store as tasks
from labelfuse.projects.store import Project
from labelfuse_models.core import drift
from labelfuse_models.core.counts import FIELDS, AnnotatorCounts
from labelfuse_models.core.data import NO_CLASS, Dataset, Picked, positions
from labelfuse_models.core.drift import Kind
from labelfuse_models.core.stopping import DONE

_KINDS = {Picked.UNSTATED: Kind.POSTED, Picked.RANDOM: Kind.PICKED_AT_RANDOM}


def new_checks(
    connection: Connection, labelled: LabelledTasks, entries: Sequence[Entry]
) -> list[StoredCheck]:
    """Those that the entries call for among these tasks."""
    version = labelled.model.version
    entries = [one for one in entries if version is not None and one.version == version]
    return [one for entry in entries for one in _checks(connection, labelled, entry)]


def note_drift(
    connection: Connection,
    project: Project,
    model: LiveModel,
    entries: Sequence[Entry],
    checks: Sequence[StoredCheck],
    totals: ProjectTotals,
) -> None:
    """Bring `totals` up to date: the drift, the number of checks, and whether to assess."""
    totals.last_check += len(checks)
    if model.version is None:
        totals.work_version = totals.work = totals.unseen_work = totals.drift = 0
        return
    if model.version != totals.work_version:
        totals.work_version, totals.work, totals.unseen_work = model.version, 0, 0
    is_rejudged = any(entry.rejudged for entry in entries)
    entries = [entry for entry in entries if entry.version == model.version]
    for entry in entries:
        totals.work += sum(entry.work.values())
        totals.unseen_work += sum(n for who, n in entry.work.items() if who not in model.annotators)
    if totals.work > drift.RECENT_WORK:  # older work fades
        totals.unseen_work = totals.unseen_work * drift.RECENT_WORK // totals.work
        totals.work = drift.RECENT_WORK

    counted = gold_checks.scored(connection, project, checks) if checks or is_rejudged else []
    if project.stop_rule.bar < project.target_confidence:  # a shortfall takes a lowered bar back
        totals.is_assessment_due |= gold_checks.done_tasks_fall_short(project, counted)
    found = drift.detect(counted, totals.work, totals.unseen_work, totals.recheck_sums)
    standing = 0 if checks or is_rejudged else totals.drift & drift.Cause.GOLD_ACCURACY
    totals.drift = int(standing) | sum(found.causes)


def _checks(connection: Connection, labelled: LabelledTasks, entry: Entry) -> list[StoredCheck]:
    if not entry.new_gold and not entry.answers_on_gold:
        return []
    project_id = labelled.project.id
    known = gold.of_tasks(connection, project_id, [*entry.new_gold, *entry.answers_on_gold])
    # Chosen gold would only push the checks that count out of the window.
    kinds = {
        task: Kind.NEW_ANSWERS
        if task in entry.answers_on_gold
        else _KINDS[Picked(known[task].picked)]
        for task in (*entry.new_gold, *entry.answers_on_gold)
        if task in known and known[task].picked != Picked.CHOSEN
    }
    dataset, number_of = labelled.dataset, positions(labelled.dataset.tasks)
    new_gold = [task for task in entry.new_gold if task in number_of]
    first_seen = tasks.first_annotated_at(connection, project_id, new_gold)
    trained_on = {task for task, at in first_seen.items() if at <= labelled.model.trained_at}
    names = [task for task in kinds if task in number_of]
    numbers = np.array([number_of[task] for task in names], dtype=np.intp)
    given, truth = dataset.annotations.take(numbers), dataset.gold[numbers]
    is_new = [
        names[task] not in entry.answers_on_gold
        or given.annotators[who] in entry.answers_on_gold[names[task]]
        for task, who in zip(given.task.tolist(), given.annotator.tolist(), strict=True)
    ]
    given = given.where(np.array(is_new, dtype=np.bool_))
    # A lapse that was noticed since training may have been found from this very gold.
    given = given.without_noticed_lapses()

    def no_counts(annotators: Sequence[str]) -> AnnotatorCounts:
        """The running statistics have seen this gold by now."""
        return AnnotatorCounts(np.zeros((len(annotators), given.n_classes, len(FIELDS)), np.int64))

    kind, estimates = labelled.project.question_kind, labelled.model.predictor(given, no_counts)
    tested = Dataset(names, given, truth)
    decided = kind.decide(tested, estimates, gold_wins=False)
    confidence, is_done = decided.confidence, decided.status == DONE
    right, labels = kind.credit(tested, estimates), decided.label.tolist()
    return [
        StoredCheck(
            int(kinds[names[row]]),
            float(confidence[row]),
            float(right[row]),
            int(
                is_done[row]
                or (names[row] in entry.new_gold and names[row] in labelled.states.done)
            ),
            int(names[row] not in trained_on),
            names[row],
            labels[row],
        )
        for row in np.flatnonzero((given.per_task > 0) & (truth != NO_CLASS)).tolist()
    ]
