"""Leasing to an annotator the tasks on which their answer will tell most."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import compress
from operator import attrgetter
from typing import Any, NamedTuple

from sqlalchemy import Connection

from labelfuse.engine.annotations import pairs
from labelfuse.engine.labels.labelled_tasks import LabelledTasks
from labelfuse.engine.labels.service import LabelService
from labelfuse.engine.progress import totals as progress
from labelfuse.engine.progress.revising import (
    GOLD_PRIORITIES,
    RECHECK_PRIORITIES,
    SAMPLE_PRIORITIES,
    TASK_PRIORITY_SHIFT,
)
from labelfuse.engine.tasks import store as tasks
from labelfuse.errors import Conflict, LabelfuseError
from labelfuse.features.assignment import store as leases
from labelfuse.features.assignment.search import TaskSearch
from labelfuse.features.assignment.store import Candidate, Lease
from labelfuse.limits import MAX_TASKS_HANDED_OUT
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project
from labelfuse.runtime import locks
from labelfuse.runtime.batcher import Batcher
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock
from labelfuse_models.core.stopping import NEEDS_ANNOTATIONS

SPARE_CANDIDATES = 40
"""Looked at beyond those needed, since the queue's order is for an average annotator."""

RECHECKS_AMONG_WORK = 0.2
"""The most that they take of an annotator's tasks, as long as any are due."""


class _Request(NamedTuple):
    questions: Questions
    annotator: str
    wanted: int
    skipped: Sequence[str]


@dataclass(frozen=True)
class Offer:
    tasks: list[dict[str, Any]]
    more: bool


class AssignmentService:
    def __init__(self, database: Database, labels: LabelService) -> None:
        self._database = database
        self._labels = labels
        # A project's requests take turns anyway, and should not hold a connection while they wait.
        self._turns = Batcher(self._serve_each, max_items=len(_Request._fields), threads=4)

    async def next_tasks(
        self, questions: Questions, annotator: str, count: int, skipped: Sequence[str]
    ) -> Offer:
        if all(annotator in one.excluded for one in questions.asked):
            raise Conflict(f"annotator {annotator!r} is excluded, so their answers would not count")
        request = _Request(questions, annotator, count, skipped)
        return await self._turns.submit(questions.whole.id, request)

    def close(self) -> None:
        self._turns.close()

    def _serve_each(
        self, _project_id: int, requests: Sequence[_Request]
    ) -> list[Offer | Exception]:
        try:
            return [self._serve(*request) for request in requests]
        except LabelfuseError as error:
            return [error] * len(requests)

    def _serve(
        self, questions: Questions, annotator: str, count: int, skipped: Sequence[str]
    ) -> Offer:
        """A task that any question wants is leased for all, since the annotator sees one form."""
        with self._database.write() as connection:
            for one in questions.every:  # since they share a budget
                locks.share(connection, locks.Lock.REMOVAL, one.id)
                locks.hold(connection, locks.Lock.LEASES, one.id)
            for one in questions.asked:
                leases.skip(connection, one.id, annotator, skipped)
            now = clock.now()
            held = {
                one.id: leases.held(connection, one.id, annotator, now) for one in questions.asked
            }
            room, per_task = _unreserved(connection, questions, now), len(questions.asked)
            searches = [
                TaskSearch(connection, one, annotator, now)
                for one in questions.required
                if annotator not in one.excluded and not _is_proved(connection, one)
            ]
            found: dict[str, Lease] = {}
            for search in searches:
                if room + per_task * len(its_own := held[search.project.id]) > 0:
                    found = {
                        one.task: one for one in self._still_wanted(search.project, its_own)
                    } | found
            offered = sorted(found.values(), key=attrgetter("expires_at"))[:count]
            offered, room = _extended(connection, held, annotator, offered, room)
            for search in searches:
                if (wanted := min(count - len(offered), room // per_task)) > 0:
                    new = self._choose(search, wanted)
                    for one in questions.asked:
                        leases.grant(connection, one.id, annotator, new)
                    offered, room = offered + new, room - per_task * len(new)
            names = [one.task for one in offered]
            texts = tasks.texts(connection, questions.whole.id, names)
            compared = next((one for one in questions.asked if one.compares), None)
            paired = pairs.of_tasks(connection, compared.id, names) if compared else {}
        return Offer(
            [
                {"task": task, "text": texts.get(task), "expires_at": end}
                | _sides(paired.get(task, []), f"{task} {annotator}")
                for task, end, _ in offered
            ],
            more=any(one.gave_up for one in searches) and len(offered) < count,
        )

    def _still_wanted(self, project: Project, held: list[Lease]) -> list[Lease]:
        if not held:
            return []
        labelled = self._labels.labelled(
            project, "auto", [one.task for one in held], wait=False, keep=False
        )
        is_open = dict(zip(labelled.dataset.tasks, _is_open(labelled), strict=True))
        return [one for one in held if one.task in is_open and (one.is_gold or is_open[one.task])]

    def _choose(self, search: TaskSearch, count: int) -> list[Lease]:
        """Gold and rechecks come among real work, and nothing tells them apart.

        Only the sample that checks the models goes on when there is no other work.
        """
        project, scored = search.project, dict[str, tuple[int, float]]()
        answered: dict[str, int] = {}
        for page in search.open_tasks():
            answered |= {one.task: one.annotations for one in page}
            for start in range(0, len(page), size := count + SPARE_CANDIDATES):
                if len(scored) < count:
                    scored |= self._expected_gains(
                        project, search.annotator, page[start : start + size]
                    )
            if len(scored) >= count:
                break
        real = sorted(scored, key=scored.__getitem__, reverse=True)[:count]
        sample = self._sample(search, count)
        extra = _extra_tasks(search, [answered[task] for task in real], sample)
        extra += [task for task in sample if task not in extra][: max(count - len(real + extra), 0)]
        chosen = real[: count - len(extra)]
        for task in extra:
            chosen.insert(random.randint(0, len(chosen)), task)
        ends = clock.now() + project.lease_seconds * 10**6
        # Each ends a microsecond after the last, so that asking again gives the same order.
        return [Lease(task, ends + at, int(task in extra)) for at, task in enumerate(chosen)]

    def _sample(self, search: TaskSearch, count: int) -> list[str]:
        """Done tasks that were drawn by lot, and that no person has answered even by now."""
        project = search.project
        if not (names := search.some_of(SAMPLE_PRIORITIES, count * bool(project.machines))):
            return []
        found = self._labels.by_crowd(project, "auto", names).dataset
        return list(compress(found.tasks, found.annotations.people_per_task == 0))

    def _expected_gains(
        self, project: Project, annotator: str, page: Sequence[Candidate]
    ) -> dict[str, tuple[int, float]]:
        """Each with its priority first. From the tasks as they are now, since the queue may lag."""
        out = {one.task: one.out for one in page}
        labelled = self._labels.labelled(project, "auto", list(out), wait=False, keep=False)
        counts = labelled.dataset.annotations.people_per_task
        theirs = labelled.counts([annotator])
        values = project.question_kind.expected_gain(labelled.probabilities, counts, theirs)
        columns = (labelled.dataset.tasks, _is_open(labelled), counts.tolist(), values.tolist())
        found = {
            task: value
            for task, is_open, count, value in zip(*columns, strict=True)
            if is_open and out[task] < project.stop_rule.wanted_at_once(count)
        }
        priority = {one.task: one.priority >> TASK_PRIORITY_SHIFT for one in page}
        return {task: (priority[task], found[task]) for task in out if task in found}


def _is_proved(connection: Connection, project: Project) -> bool:
    return bool(project.target_accuracy and progress.read(connection, project.id).is_proved)


def _unreserved(connection: Connection, questions: Questions, now: int) -> int:
    """How many more annotations may be asked for."""
    every, first = questions.every, questions.whole
    if first.budget is None:
        return MAX_TASKS_HANDED_OUT * len(every)
    # In this order, a lease that is answered between the two counts twice and not never.
    reserved = sum(leases.count_open(connection, one, first.id, now) for one in every)
    spent = sum(leases.count_spent(connection, one) for one in every)
    # The budget counts as spent once it has no room for all questions, even if fewer are asked.
    return first.budget - reserved - spent - (len(every) - len(questions.asked))


def _extended(
    connection: Connection,
    held: Mapping[int, Sequence[Lease]],
    annotator: str,
    offered: Sequence[Lease],
    room: int,
) -> tuple[list[Lease], int]:
    """Lease held tasks for the questions that they lack, while there is room."""
    if len(held) == 1 or not offered:
        return list(offered), room
    names, kept = [one.task for one in offered], list[Lease]()
    covered = {
        number: {one.task for one in its} | leases.answered(connection, number, annotator, names)
        for number, its in held.items()
    }
    for lease in offered:
        lacking = [number for number in held if lease.task not in covered[number]]
        if len(lacking) <= max(room, 0):
            for number in lacking:
                leases.grant(connection, number, annotator, [lease])
            kept.append(lease)
            room -= len(lacking)
    return kept, room


def _extra_tasks(
    search: TaskSearch, answers_of_real: Sequence[int], sample: list[str]
) -> list[str]:
    """Under a budget, no answer buys more than a task's first, so none of those is displaced."""
    project = search.project
    places = sum(project.budget is None or answers > 0 for answers in answers_of_real)
    n_gold = sum(random.random() < project.gold_rate for _ in range(places))
    n_rechecks = sum(random.random() < RECHECKS_AMONG_WORK for _ in range(places - n_gold))
    gold = search.some_of(GOLD_PRIORITIES, n_gold)
    n_others = max(n_rechecks - len(sample), 0) * (project.recheck_rate > 0)
    return gold + sample[:n_rechecks] + search.some_of(RECHECK_PRIORITIES, n_others)


def _sides(pair: list[str], seed: str) -> dict[str, str]:
    """Sides differ among annotators, so that a taste for one of them can be told from the truth."""
    shuffled = random.Random(seed).sample(pair, 2) if pair else []
    return dict(zip(("left", "right"), shuffled, strict=False))


def _is_open(labelled: LabelledTasks) -> list[bool]:
    return list((labelled.decisions.status == NEEDS_ANNOTATIONS).tolist())
