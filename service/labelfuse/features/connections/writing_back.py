"""Tells the platform each task's labels and status, and how many more people to ask.

It goes by the stored statuses, whose every change is in the feed, so no task can be forgotten.
"""

import time
from collections.abc import Iterable, Sequence

from sqlalchemy import Connection

from labelfuse.engine.campaign.budget import budget_of
from labelfuse.engine.labels.together import BY_URGENCY
from labelfuse.engine.progress import feed
from labelfuse.engine.progress import store as statuses
from labelfuse.engine.progress.store import TaskStatus
from labelfuse.engine.queues import outbox, status_queue
from labelfuse.features.connections import ledger
from labelfuse.features.connections.hold import Hold
from labelfuse.features.connections.platform import (
    MODEL_PREFIX,
    Agreed,
    Outcome,
    Platform,
    TaskRefused,
)
from labelfuse.features.connections.questions import Aligned
from labelfuse.features.label_studio import store as answers
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse_models.core import clock
from labelfuse_models.core.stopping import STATUSES

WRITING_SECONDS = 10
"""After so long it makes way for the next pull."""
PATIENCE_SECONDS = 3
TASKS_AT_ONCE, FETCHED_AT_ONCE, CHANGES_AT_ONCE = 1_000, 20, 5_000
_LAST_IN_LINE = 0


class WriteBack:
    def __init__(self, hold: Hold, platform: Platform, aligned: Aligned) -> None:
        self._hold, self._database, self._platform = hold, hold.database, platform
        self._id, self._fed = hold.link.project_id, aligned.fed
        self._is_asking = True

    def run(self) -> bool:
        """Say whether more is left."""
        self._follow_feeds()
        self._follow_budget()
        deadline = time.monotonic() + WRITING_SECONDS
        while time.monotonic() < deadline:
            with self._database.read() as connection:
                due = ledger.unwritten(connection, self._id, TASKS_AT_ONCE)
            if not due:
                return False
            self._write_some(due, deadline)
        return True

    def wait_for_statuses(self) -> bool:
        """Say whether they caught up. One that is about to change has someone asked in vain."""
        deadline = time.monotonic() + PATIENCE_SECONDS
        while time.monotonic() < deadline:
            with self._database.snapshot() as connection:
                if not any(
                    outbox.backlog(connection, one.id) or status_queue.waiting(connection, one.id)
                    for one in self._fed.values()
                ):
                    return True
            time.sleep(0.05)
        return False

    def _follow_feeds(self) -> None:
        followed = dict(self._hold.link.followed)
        for control, question in self._fed.items():
            while True:
                with self._database.read() as connection:
                    after = followed.get(control, 0)
                    changes = feed.after(connection, question.id, after, CHANGES_AT_ONCE)
                if not changes:
                    break
                followed[control] = changes[-1].number
                numbers = ledger.numbers_in(one.task for one in changes)
                with self._hold.writing(followed=followed) as connection:
                    ledger.set_unwritten(connection, self._id, numbers, clock.now())

    def _follow_budget(self) -> None:
        fed = next(iter(self._fed.values()), None)  # all questions draw on one budget
        with self._database.read() as connection:
            self._is_asking = fed is None or not budget_of(connection, fed).is_spent
        if self._is_asking != self._hold.link.is_asking:
            with self._hold.writing(is_asking=int(self._is_asking)) as connection:
                ledger.set_unwritten(connection, self._id, None, clock.now())

    def _write_some(self, due: Sequence[ledger.Unwritten], deadline: float) -> None:
        with self._database.snapshot() as connection:
            outcomes = self._outcomes(connection, [one.number for one in due])
            taken = self._taken(connection, outcomes)
        # A task that nobody has answered or skipped is handed out as it is, and most may be such.
        wanted = [
            number
            for number, is_open, has_outcome in due
            if (outcome := outcomes.get(number))
            and (
                outcome.labels or has_outcome or number in taken or bool(outcome.wanted) != is_open
            )
        ]
        self._set_written(list({one.number for one in due}.difference(wanted)))
        for start in range(0, len(wanted), FETCHED_AT_ONCE):
            if time.monotonic() < deadline:
                self._write(wanted[start : start + FETCHED_AT_ONCE], outcomes)

    def _taken(self, connection: Connection, numbers: Iterable[int]) -> set[int]:
        """Those that a person has answered or skipped, of which each question has a row."""
        return {
            int(one.task)
            for question in list(self._fed.values())[:1]
            for one in answers.of_tasks(connection, question.id, map(str, numbers)).values()
            if one.task and not (one.annotator or "").startswith(MODEL_PREFIX)
        }

    def _write(self, numbers: Sequence[int], outcomes: dict[int, Outcome]) -> None:
        """Few at a time and freshly fetched, since writing replaces what others may edit."""
        refused: dict[int, TaskRefused] = {}
        for task in self._platform.fetch(sorted(numbers)):
            try:
                self._platform.write(task, outcomes[task.mark.number])
            except TaskRefused as error:
                refused[task.mark.number] = error
        self._set_written(numbers)
        if refused:
            with self._hold.writing() as connection:
                ledger.set_unwritten(connection, self._id, list(refused), _LAST_IN_LINE)
            raise refused[min(refused)]

    def _set_written(self, numbers: Sequence[int]) -> None:
        with self._hold.writing() as connection:
            ledger.set_unwritten(connection, self._id, numbers, None)

    def _outcomes(self, connection: Connection, numbers: Sequence[int]) -> dict[int, Outcome]:
        """A task that has no status yet has none, and its entry in the feed will bring it back."""
        names = list(map(str, numbers))
        fed = {name: projects.by_id(connection, one.id) for name, one in self._fed.items()}
        stored = statuses.of_tasks(connection, {one.id: names for one in fed.values()})
        deciding = [one for one in fed.values() if not one.optional] or list(fed.values())
        examples = {
            one.id: _examples(connection, one, stored[one.id]) if self._hold.link.suggest else {}
            for one in fed.values()
        }
        outcomes = {}
        for name in names:
            found = [(one, stored[one.id][name]) for one in deciding if name in stored[one.id]]
            if not found:
                continue
            status = max((STATUSES[its.status] for _, its in found), key=BY_URGENCY.index)
            lacking = max(one.min_annotations - its.annotations for one, its in found)
            is_open = status == "needs_annotations" and self._is_asking
            labels = {
                control: Agreed(
                    one.question_kind.decode_label(its.label),
                    its.confidence,
                    examples[one.id].get(name),
                )
                for control, one in fed.items()
                if (its := stored[one.id].get(name)) and _is_backed(its)
            }
            outcomes[int(name)] = Outcome(status, max(lacking, 1) if is_open else 0, labels)
        return outcomes


def _is_backed(status: TaskStatus) -> bool:
    return bool(status.annotations or status.has_gold or STATUSES[status.status] == "done")


def _examples(
    connection: Connection, question: Project, stored: dict[str, TaskStatus]
) -> dict[str, str]:
    """By task, an answer that says what its label does. Copying it suits every kind of question."""
    kind = question.question_kind
    return {
        one.task: one.id
        for _, one in sorted(
            answers.of_tasks(connection, question.id, stored).items(), reverse=True
        )
        if one.task
        and one.label is not None
        and kind.are_alike(kind.encode_label(kind.decode_label(one.label)), stored[one.task].label)
    }
