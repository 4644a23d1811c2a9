"""How right a project's labels are, and what finishing will take."""

import threading
import time
from collections.abc import Hashable
from dataclasses import dataclass, replace
from typing import NamedTuple

from cachetools import LRUCache
from sqlalchemy import Connection, func, select

from labelfuse.engine.campaign import population, shortfalls
from labelfuse.projects.store import Project
from labelfuse.runtime.tables import draws, gold_history
from labelfuse_models.campaign import bound, outlook
from labelfuse_models.campaign.error_curve import ErrorCurve
from labelfuse_models.spot_checks import Estimate

MOST_KEPT = 1_000
REST = 20
"""While the statuses move, an outlook is kept for so many times as long as it took to make."""


@dataclass(frozen=True)
class Forecast:
    annotations: int
    """How many more the open tasks would take from the crowd, whatever the budget."""
    expert_answers: int


@dataclass(frozen=True)
class Outlook:
    accuracy: Estimate | None
    done_labels: Estimate | None
    expert_answers: int
    cannot_tell: int
    is_proved: bool
    forecast: Forecast
    warnings: list[str]


class _Kept(NamedTuple):
    answers: Hashable
    statuses: Hashable
    rests_until: float
    outlook: Outlook


class Outlooks:
    """Each reads all of a project's statuses, so it is kept until something has changed."""

    def __init__(self) -> None:
        self._kept, self._lock = LRUCache[int, _Kept](MOST_KEPT), threading.Lock()

    def of(
        self,
        snapshot: Connection,
        project: Project,
        *,
        turn: int,
        is_spent: bool,
        is_caught_up: bool,
    ) -> Outlook:
        """`turn` changes whenever the stored statuses may have."""
        answers = (project.revision, *_state_of_answers(snapshot, project.id))
        statuses = (turn, is_spent, is_caught_up, population.has_leases(snapshot, project.id))
        with self._lock:
            kept = self._kept.get(project.id)
        began = time.monotonic()
        if (
            kept
            and kept.answers == answers
            and (kept.statuses == statuses or (not is_caught_up and began < kept.rests_until))
        ):
            return kept.outlook
        made = _outlook(snapshot, project, is_spent)
        with self._lock:
            rests_until = began + REST * (time.monotonic() - began)
            self._kept[project.id] = _Kept(answers, statuses, rests_until, made)
        return made


def _state_of_answers(snapshot: Connection, project_id: int) -> tuple[int, ...]:
    gold = select(func.max(gold_history.c.id)).where(gold_history.c.project_id == project_id)
    state = select(func.count(), func.count(draws.c.verdict), gold.scalar_subquery())
    return tuple(snapshot.execute(state.where(draws.c.project_id == project_id)).one())


def _outlook(snapshot: Connection, project: Project, is_spent: bool) -> Outlook:
    campaign = population.read(snapshot, project).campaign
    curve, is_proved = ErrorCurve.of(campaign.draws), bound.is_proved(campaign)
    if not campaign.free.is_labelled.all() and not is_spent:
        campaign = replace(campaign, crowd_is_working=True)  # it has yet to come to some tasks
    work = outlook.annotations_left(
        project.stop_rule, *population.by_annotations(snapshot, project.id)
    )
    # Gold tasks and rechecks are handed out beside the work, and are paid for too.
    work *= (
        1
        + project.gold_rate * (campaign.n_tasks > campaign.without_gold.size.sum())
        + project.recheck_rate / 2
    )
    forecast = Forecast(
        0 if is_proved else round(work), outlook.expert_answers_left(campaign, curve)
    )
    done = outlook.done_accuracy(campaign, curve)
    return Outlook(
        outlook.accuracy(campaign, curve),
        done,
        campaign.draws.n_answered,
        campaign.unknowable,
        is_proved,
        forecast,
        [
            *shortfalls.of_the_bar(project, campaign, curve),
            *shortfalls.of_the_target(campaign, curve, forecast.expert_answers),
        ],
    )
