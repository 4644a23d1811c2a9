"""Hands an expert the tasks to label next, and keeps two experts off the same one."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from labelfuse.engine.campaign import ledger, population
from labelfuse.engine.progress import totals as progress
from labelfuse.engine.progress.service import ProgressService, is_caught_up
from labelfuse.engine.tasks import blind, listed
from labelfuse.errors import Conflict
from labelfuse.features.review.rounds import draw_round
from labelfuse.features.review.schemas import UnclearTask
from labelfuse.limits import MAX_TASKS_PER_QUERY
from labelfuse.projects import store as projects
from labelfuse.projects.questions import Part, Questions
from labelfuse.projects.store import Project
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse_models.campaign import bound
from labelfuse_models.campaign.error_curve import ErrorCurve
from labelfuse_models.campaign.lottery import Lottery, lottery_for, uniform_lottery
from labelfuse_models.campaign.state import Campaign
from labelfuse_models.core import clock
from labelfuse_models.errors import listing

MOST_WAIT_SECONDS, POLL_SECONDS = 5, 0.05
Listed = dict[str, dict[str, Any]]
"""By task, its fields in a reply, except its text."""


class Offer(NamedTuple):
    tasks: Listed
    more: bool


class ReviewQueue:
    def __init__(self, database: Database, progress: ProgressService) -> None:
        self._database = database
        self._progress = progress

    def next_tasks(
        self, questions: Questions, expert: str, count: int, lease_seconds: int
    ) -> Offer:
        """One question at a time: the one that they hold tasks of, or else the least checked."""
        with self._database.read() as connection:

            def turn(one: Project) -> tuple[bool, int]:
                holds = any(draw.expert == expert for draw in ledger.awaited(connection, one.id))
                return not holds, ledger.last_number(connection, one.id)

            in_turn = (
                sorted(questions.asked, key=turn) if questions.are_several else questions.asked
            )
        more = False
        for one in in_turn:
            offer = self._of_question(one, expert, count, lease_seconds)
            if offer.tasks:
                named = {"question": one.question if one.is_one_of_several else None}
                return Offer(
                    {task: fields | named for task, fields in offer.tasks.items()}, more=False
                )
            more |= offer.more
        return Offer({}, more)

    def _of_question(self, project: Project, expert: str, count: int, lease_seconds: int) -> Offer:
        """It says that there is nothing only once the statuses have stopped moving."""
        deadline = time.monotonic() + MOST_WAIT_SECONDS
        offer = partial(self._offer, project, expert, count, lease_seconds)
        self._wait(partial(self._has_present_labels, project), deadline - MOST_WAIT_SECONDS / 2)
        if tasks := offer():
            return Offer(tasks, more=False)
        is_still = self._wait(partial(self._is_still, project), deadline)
        tasks = offer()
        return Offer(tasks, more=not tasks and not is_still)

    def cannot_tell(self, parts: Sequence[Part[UnclearTask]]) -> int:
        """Return how many awaited an answer. The bounds count their labels as wrong."""
        changed = 0
        with self._database.write() as connection:
            for part in parts:
                number, names = part.project.id, {one.task for one in part.items}
                locks.hold(connection, locks.Lock.GOLD, number)
                draws = ledger.of_rounds_with(connection, number, names)
                if others := sorted(names - {one.task for one in draws}):
                    raise Conflict(
                        f"the queue has not handed out {listing(others)}; nothing was stored"
                    )
                awaited = names.intersection(one.task for one in draws if one.is_awaited)
                ledger.note_cannot_tell(connection, number, awaited)
                changed += len(awaited)
        return changed

    def suggest(self, project: Project, count: int, random_share: float) -> Listed:
        """The random ones are drawn first, from all annotated tasks, and so are a fair sample."""

        def at_random(wanted: int) -> list[str]:
            choose = partial(_uniform_round, wanted)
            return draw_round(self._database, project.id, choose) if wanted else []

        drawn = at_random(math.ceil(count * random_share - 1e-9))
        disputes = (one["task"] for one in self._progress.most_disputed(project, count))
        disputed = [task for task in disputes if task not in drawn][: count - len(drawn)]
        # A later draw may hit a dispute, which leaves its place to fill.
        while more := at_random(count - len({*drawn, *disputed})):
            drawn += more
        earlier = (one for one in self.awaiting_gold(project) if one not in (*drawn, *disputed))
        drawn += islice(earlier, count - len({*drawn, *disputed}))
        with self._database.write() as connection:
            listed.add(
                connection, project.id, disputed := [one for one in disputed if one not in drawn]
            )
        reasons = dict.fromkeys(drawn, "random") | dict.fromkeys(disputed, "disputed")
        return {task: {"reason": reason} for task, reason in reasons.items()}

    def awaiting_gold(self, project: Project) -> Listed:
        """What is left of the tasks that were drawn at random, outside spot checks."""
        with self._database.read() as connection:
            draws = ledger.awaited(connection, project.id)
        names = [one.task for one in draws if one.task and one.is_random and not one.spot_check]
        return {task: {"reason": "random"} for task in names[:MAX_TASKS_PER_QUERY]}

    def _offer(self, project: Project, expert: str, count: int, lease_seconds: int) -> Listed:
        """Earlier draws come first, since the bound cannot pass one that has no answer."""
        is_proved = (
            bool(project.target_accuracy)
            and self._has_awaited(project)
            and self._is_proved(project)
        )
        lease = partial(self._lease, project, expert, count, lease_seconds, is_proved=is_proved)
        tasks = lease()
        while (room := count - len(tasks)) and draw_round(
            self._database, project.id, partial(_next_round, room)
        ):
            if tasks := lease():  # or another expert has taken them first
                break
        return tasks

    def _lease(
        self, project: Project, expert: str, count: int, seconds: int, *, is_proved: bool
    ) -> Listed:
        """After a proof, only a spot check that someone has asked for is still wanted."""
        with self._database.write() as connection:
            locks.hold(connection, locks.Lock.GOLD, project.id)
            now, draws = clock.now(), ledger.awaited(connection, project.id)
            draws = [one for one in draws if one.spot_check or not is_proved]
            taken = {one.task for one in draws if one.expires_at > now and one.expert != expert}
            draws.sort(key=lambda one: one.expires_at <= now)  # their own come first
            free = dict.fromkeys(one.task for one in draws if one.task and one.task not in taken)
            names, until = list(free)[:count], now + seconds * 10**6
            ledger.lease(connection, project.id, names, expert, until)
            found = blind.without_texts(connection, project.id, names)
        return {task: fields | {"expires_at": until} for task, fields in found.items()}

    def _has_awaited(self, project: Project) -> bool:
        with self._database.read() as connection:
            return bool(ledger.awaited(connection, project.id))

    def _is_proved(self, project: Project) -> bool:
        with self._database.snapshot() as snapshot:
            return bound.is_proved(population.read(snapshot, project).campaign)

    def _has_present_labels(self, project: Project) -> bool:
        """A draw among the labels of the last model would be sound, but largely wasted."""
        with self._database.read() as connection:
            totals = progress.read(connection, project.id)
            if not totals.tasks:
                return is_caught_up(connection, project, totals)
        return totals.revision >= project.revision and not totals.swept_to

    def _is_still(self, project: Project) -> bool:
        with self._database.snapshot() as snapshot:
            totals = progress.read(snapshot, project.id)
            is_still = is_caught_up(snapshot, projects.by_id(snapshot, project.id), totals)
        if project.target_accuracy and totals.sweep_due_at:
            # The last answers have moved annotators' statistics, and so perhaps other labels.
            with self._database.write() as connection:
                progress.hasten_sweep(connection, project.id)
            return False
        return is_still

    def _wait(self, condition: Callable[[], bool], deadline: float) -> bool:
        while not (holds := condition()) and time.monotonic() < deadline:
            time.sleep(POLL_SECONDS)
        return holds


def _next_round(count: int, campaign: Campaign) -> tuple[Lottery, int] | None:
    lottery = lottery_for(campaign, ErrorCurve.of(campaign.draws))
    if lottery is None:
        return None
    return lottery, min(
        count, lottery.largest_round if campaign.target_accuracy else lottery.wanted
    )


def _uniform_round(count: int, campaign: Campaign) -> tuple[Lottery, int]:
    return uniform_lottery(campaign), count
