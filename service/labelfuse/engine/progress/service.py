"""Where a project stands: its totals, its feed, and whether its promise is being kept."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from sqlalchemy import Connection

from labelfuse.engine.campaign.budget import budget_of
from labelfuse.engine.campaign.forecast import Outlooks
from labelfuse.engine.campaign.shortfalls import of_the_budget
from labelfuse.engine.labels.schemas import Label
from labelfuse.engine.labels.service import LabelService
from labelfuse.engine.model_versions import store as versions
from labelfuse.engine.model_versions.store import Version
from labelfuse.engine.progress import feed, gold_checks
from labelfuse.engine.progress import store as statuses
from labelfuse.engine.progress import totals as progress
from labelfuse.engine.progress.connected import with_connection
from labelfuse.engine.progress.refusals import refusals
from labelfuse.engine.progress.schemas import DriftView, GroupProgress, ProgressView
from labelfuse.engine.progress.together import count_statuses, together
from labelfuse.engine.progress.totals import ProjectTotals
from labelfuse.engine.queues import outbox, status_queue
from labelfuse.engine.tasks.listed import note_as_listed
from labelfuse.engine.tasks.metadata import group_of
from labelfuse.errors import Fault, InvalidInput
from labelfuse.limits import MAX_GROUPS
from labelfuse.projects import store as projects
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.campaign.bar import LEAST_CHECKS
from labelfuse_models.core import drift
from labelfuse_models.core.drift import Kind
from labelfuse_models.core.metrics import binned
from labelfuse_models.core.selection import PLENTY_OF_GOLD, gold_needed
from labelfuse_models.core.stopping import OUT_OF_REACH, STATUSES, USUAL_CAP, Status
from labelfuse_models.reports.findings import Accuracy
from labelfuse_models.training.spending import falls_short

USUAL_ANNOTATIONS = 5
CHECKS_TO_CONFIRM = 100


class ProgressService:
    def __init__(self, database: Database, labels: LabelService) -> None:
        self._database = database
        self._labels = labels
        self._outlooks = Outlooks()

    def of_questions(self, questions: Questions) -> ProgressView:
        view = self._of_all(questions)
        with self._database.read() as connection:
            return with_connection(connection, questions.whole.id, view)

    def _of_all(self, questions: Questions) -> ProgressView:
        if not questions.are_several:
            return self.progress(questions.one())
        views = {str(one.question): self.progress(one) for one in questions.asked}
        with self._database.read() as connection:
            # One question may have given tasks to another that had been read already.
            is_behind = any(_has_backlog(connection, one.id) for one in questions.asked)
            whole = together(questions, views, count_statuses(connection, questions))
            short = of_the_budget(
                budget_of(connection, questions.whole), whole.forecast.annotations
            )
        whole = replace(whole, warnings=[*short, *whole.warnings])
        return replace(whole, caught_up=False, finished=False) if is_behind else whole

    def progress(self, project: Project) -> ProgressView:
        with self._database.snapshot() as connection:
            project = projects.by_id(connection, project.id)
            totals = progress.read(connection, project.id)
            caught_up = is_caught_up(connection, project, totals)
            has_all_tasks = caught_up or not _has_backlog(connection, project.id)
            budget = budget_of(connection, project)
            is_spent = budget.is_spent
            ahead = self._outlooks.of(
                connection, project, turn=totals.turn, is_spent=is_spent, is_caught_up=caught_up
            )
            checks = gold_checks.scored(connection, project)
            doubted = statuses.count_doubted(connection, project.id) if project.keep_done else 0
            live = versions.find(connection, project.id, project.live_models.get("auto", 0))
            refused = refusals(connection, project.id)
        found = drift.detect(checks, totals.work, totals.unseen_work, totals.recheck_sums)
        done, checks = gold_checks.done_accuracy(checks), gold_checks.one_for_each_task(checks)
        # Nobody would have bought the default cap for every task.
        cap = project.max_annotations
        baseline = USUAL_ANNOTATIONS if cap is None or cap == USUAL_CAP else cap
        on_done = (totals.done - totals.gold, totals.annotations_of_done)
        has_stopped = totals.tasks > 0 and (is_spent or not totals.needs_annotations)
        # One question's forecast says too little of what all of them will need.
        short = (
            () if project.is_one_of_several else of_the_budget(budget, ahead.forecast.annotations)
        )
        return ProgressView(
            totals.tasks,
            {status: getattr(totals, status) for status in STATUSES},
            totals.gold,
            totals.annotations,
            annotations_saved(baseline, (totals.tasks, totals.annotations), on_done),
            baseline,
            caught_up,
            binned(*np.array([(one.confidence, one.credit) for one in checks]).reshape(-1, 2).T),
            done,
            gold_checks.accuracy([one for one in checks if one.kind == Kind.PICKED_AT_RANDOM]),
            DriftView(
                bool(found.causes),
                list(found.causes.values()),
                found.recent_checks,
                found.recent_accuracy,
                found.recent_confidence,
                found.unseen_share,
            ),
            [
                *short,
                *refused.warnings,
                *ahead.warnings,
                *(
                    _of_unchecked_work(project, live, done)
                    if ahead.expert_answers < LEAST_CHECKS and not ahead.is_proved
                    else ()
                ),
                *_of_models(project, done),
            ],
            gold_needed(live.checked_by if live else 0),
            doubted,
            refused.annotations,
            accuracy=ahead.accuracy,
            done_labels=ahead.done_labels,
            bar=None if project.stop_rule.bar == OUT_OF_REACH else project.stop_rule.bar,
            spent=totals.annotations,
            is_budget_spent=is_spent,
            expert_answers=ahead.expert_answers,
            cannot_tell=ahead.cannot_tell,
            forecast=ahead.forecast,
            finished=has_all_tasks
            and (ahead.is_proved if project.target_accuracy else has_stopped),
        )

    def breakdown(self, project: Project, key: str) -> list[GroupProgress]:
        """The stored statuses, grouped by one key of the tasks' metadata. Largest first."""
        groups = defaultdict[str | None, list[int]](lambda: [0] * len(STATUSES))
        with self._database.snapshot() as connection:
            for status, metadata in statuses.scan_with_metadata(connection, project.id):
                groups[group_of(metadata, key)][status] += 1
                if len(groups) > MAX_GROUPS:
                    raise InvalidInput(
                        [Fault(("by",), f"has over {MAX_GROUPS:,} different values")]
                    )
        return [
            GroupProgress(
                value=value, tasks=sum(one), statuses=dict(zip(STATUSES, one, strict=True))
            )
            for value, one in sorted(
                groups.items(), key=lambda item: (-sum(item[1]), item[0] or "")
            )
        ]

    def with_status(
        self, project: Project, status: Status, *, after: str, limit: int
    ) -> list[Label]:
        """Labels as they are now, so a task that has just moved on is passed over."""
        found: list[Label] = []
        while len(found) < limit:
            with self._database.read() as connection:
                wanted = STATUSES.index(status)
                names = statuses.names_with(
                    connection, project.id, wanted, after=after, limit=limit
                )
            found += [one for one in self._labels_of(project, names) if one["status"] == status]
            if len(names) < limit:
                break
            after = names[-1]
        if status == "needs_expert":
            note_as_listed(self._database, project.id, (one["task"] for one in found[:limit]))
        return found[:limit]

    def disputes(self, project: Project, *, start: int, limit: int) -> tuple[dict[str, Any], int]:
        """Give a page from this place in the list, and the place at which the next starts."""
        with self._database.snapshot() as snapshot:
            total = statuses.count_disputed(snapshot, project.id)
            names = statuses.most_disputed(snapshot, project.id, 2 * limit, min(start, total))
            totals = progress.read(snapshot, project.id)
        found = [one for one in self._labels_of(project, names) if one["status"] != "done"][:limit]
        note_as_listed(self._database, project.id, (one["task"] for one in found))
        passed = names.index(found[-1]["task"]) + 1 if len(found) == limit else len(names)
        undisputed = totals.tasks - totals.done - total
        return {"labels": found, "total": total, "undisputed": undisputed}, start + passed

    def most_disputed(self, project: Project, limit: int) -> list[Label]:
        """Without noting that anyone has been shown them."""
        with self._database.read() as connection:
            names = statuses.most_disputed(connection, project.id, 2 * limit)
        return [one for one in self._labels_of(project, names) if one["status"] != "done"][:limit]

    def changes(self, project: Project, *, after: int, limit: int) -> list[dict[str, Any]]:
        with self._database.read() as connection:
            changes = feed.after(connection, project.id, after, limit)
            kind = projects.by_id(connection, project.id).question_kind
        decode = partial(kind.decode_label, as_given=True)
        named: dict[int | None, Status] = dict(enumerate(STATUSES))
        return [
            one._asdict()
            | {"label": decode(one.label), "previous_label": decode(one.previous_label)}
            | {"status": named.get(one.status), "previous_status": named.get(one.previous_status)}
            for one in changes
        ]

    def _labels_of(self, project: Project, names: Sequence[str]) -> list[Label]:
        labels = self._labels.labels_in(project, "auto", names)
        return [labels[name] for name in names if name in labels]


def is_caught_up(snapshot: Connection, project: Project, totals: ProjectTotals) -> bool:
    """Whether the stored statuses follow from every write and from the project's settings."""
    is_swept = totals.revision == project.revision and totals.swept_to is None
    return is_swept and not totals.is_assessment_due and not _has_backlog(snapshot, project.id)


def _has_backlog(snapshot: Connection, project_id: int) -> bool:
    return bool(outbox.backlog(snapshot, project_id) or status_queue.waiting(snapshot, project_id))


def annotations_saved(per_task: int, in_all: Sequence[int], on_done: Sequence[int]) -> int:
    """Against a fixed number for each task, and negative where more were bought.

    Each pair has tasks, and the annotations bought for them. Only done tasks without gold can
    save any, since open ones will take more. What the others have overspent is taken off.

    >>> annotations_saved(5, (10, 14), (2, 6)), annotations_saved(5, (10, 66), (2, 6))
    (4, -16)
    """
    return min(per_task * tasks - bought for tasks, bought in (in_all, on_done))


def _of_unchecked_work(
    project: Project, live: Version | None, done: Accuracy | None
) -> Iterator[str]:
    """These hold until the expert's answers are enough to move the bar."""
    target, trained_on_gold = project.target_confidence, live.checked_by if live else 0
    if needed := gold_needed(trained_on_gold):
        yield (
            f"Done tasks may be right less than {target:.1%} of the time: nothing has checked the "
            f"probabilities. Add {needed} gold tasks, picked at random, and retrain. An expert who "
            "works through the review queue does that, and checks the done tasks too."
        ) + (
            f" {chosen} other gold tasks do not say that they were picked at random. If they were, "
            'post them again with "picked": "random".'
            if live and (chosen := live.gold_tasks - trained_on_gold)
            else ""
        )
    elif trained_on_gold < PLENTY_OF_GOLD and (done is None or done.answers < CHECKS_TO_CONFIRM):
        yield (
            f"The probabilities rest on only {trained_on_gold} gold tasks, so done tasks may be "
            f"right less than {target:.1%} of the time. More gold, picked at random, will show."
        )


def _of_models(project: Project, done: Accuracy | None) -> Iterator[str]:
    target = project.target_confidence
    if done and project.stop_rule.bar <= target and falls_short(done.value, done.answers, target):
        yield (
            f"Of {done.answers} labels that counted as done, gold has since confirmed only "
            f"{done.value:.1%}, against a target of {target:.1%}. Raise the target or the least "
            "annotations, and retrain."
        )
    for kind in project.rolled_back:
        yield (
            f"The {kind} model was rolled back, so automatic retraining does not replace it. "
            "Promote a newer version or start a job yourself to go on."
        )
    source = "evidence that has been withdrawn" if project.pool else "an erased annotator"
    for version in project.tainted_versions:
        yield f"Model {version} learned from {source}. Retraining its kind removes it."
