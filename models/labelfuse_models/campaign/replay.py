"""Plays a whole campaign again from nothing, on tasks whose truth is known.

The recorded annotations are the crowd, and the truth is the expert. The stop rule, the queue, the
bar and the bound are the service's own.
"""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from labelfuse_models.campaign import bound, drawing, outlook
from labelfuse_models.campaign.bar import next_bar
from labelfuse_models.campaign.error_curve import ErrorCurve
from labelfuse_models.campaign.lottery import USUAL_ROUND, lottery_for
from labelfuse_models.campaign.state import BANDS, NEVER, Campaign, Draws, Groups, Verdict
from labelfuse_models.core import selection
from labelfuse_models.core.counts import counts_in
from labelfuse_models.core.data import Dataset, Indices, Picked
from labelfuse_models.core.model import Training
from labelfuse_models.core.stopping import DONE, NEEDS_ANNOTATIONS, StopRule
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.training.evaluation import LEAST_GOLD

SHARE_PER_STEP = 0.5
"""The crowd answers so many of the tasks between two looks at the labels."""
GOLD_RATE = 0.1
GROWTH_TO_RETRAIN = 1.5


@dataclass(frozen=True)
class Stage:
    """Where the campaign stood, and what it had cost."""

    annotations: int
    expert_answers: int
    accuracy: float
    """Of all labels, by the truth."""
    proved: float | None
    """The lower bound that the service would have shown."""
    share_done: float
    done_accuracy: float | None
    """Of the done tasks without gold, by the truth."""
    bar: float


@dataclass(frozen=True)
class Terms:
    rule: StopRule
    target_accuracy: float | None = None
    budget: int | None = None
    expert_answers: int | None = None
    """The most that the expert gives."""


def replay_campaign(
    kind: QuestionKind, dataset: Dataset, terms: Terms, training: Training
) -> list[Stage]:
    """Replay the tasks whose gold was not chosen. One stays open once its annotations run out."""
    selection.require_gold(dataset, LEAST_GOLD, "a simulation")
    truth = dataset.take(np.flatnonzero(selection.without_chosen_gold(dataset).has_gold))
    campaign = _Replay(kind, truth, terms, training)
    stages = [campaign.stage()]
    while campaign.step():
        stages.append(campaign.stage())
        training.progress(min(stages[-1].annotations / max(len(truth.annotations), 1), 1))
    return stages


class _Replay:
    def __init__(
        self, kind: QuestionKind, truth: Dataset, terms: Terms, training: Training
    ) -> None:
        self._kind, self._truth, self._terms = kind, truth, terms
        self._training = Training(seed=training.seed)
        self._random = np.random.default_rng(training.seed)
        given, n_tasks = truth.annotations, len(truth.tasks)
        by_person = ~given.is_machine[given.annotator]
        self._arrival = np.full(len(given), -1)  # models have answered before anyone is paid
        self._arrival[by_person] = given.where(by_person).random_arrival(self._random)
        self._bought, self._picked = np.zeros((2, n_tasks), np.intp)
        self._label_since, self._done_since = np.full((2, n_tasks), NEVER)
        self._label: Any = np.full(n_tasks, None)
        self._draws: list[tuple[float, ...]] = []
        self._rule, self._round = terms.rule, 0
        self._predictor, self._trained_on = kind.untrained("auto"), (0, 0)
        self._relabel(settled=np.zeros(n_tasks, np.bool_))

    def step(self) -> bool:
        """Let the crowd and then the expert work, and return whether either did."""
        if bound.is_proved(self._campaign()[0]):
            return False
        bought = self._ask_the_crowd()
        answers = self._ask_the_expert(crowd_is_working=bool(len(bought)))
        settled = self._status == DONE
        settled[bought] = False
        self._retrain_if_due()
        self._relabel(settled)
        campaign = self._campaign()[0]
        if (bar := next_bar(campaign, ErrorCurve.of(campaign.draws))) != self._rule.bar:
            settled &= bar < self._rule.bar
            self._rule = replace(self._rule, moved_bar=bar)
            self._relabel(settled & (self._status == DONE))
        return bool(len(bought) or answers)

    def stage(self) -> Stage:
        campaign, has_gold = self._campaign()[0], self._picked > 0
        found = outlook.accuracy(campaign, ErrorCurve.of(campaign.draws))
        done = self._right[(self._status == DONE) & ~has_gold]
        return Stage(
            int(self._bought.sum()),
            int(has_gold.sum()),
            float(np.where(has_gold, 1, self._right).mean()),
            found.low if found else None,
            float((self._status == DONE).mean()),
            float(done.mean()) if len(done) else None,
            self._rule.bar,
        )

    def _ask_the_crowd(self) -> Indices:
        has_more = self._bought < self._truth.annotations.people_per_task
        wanted = np.flatnonzero((self._status == NEEDS_ANNOTATIONS) & has_more)
        gain = self._kind.expected_gain(self._estimates[wanted], self._bought[wanted])
        work = wanted[np.argsort(-gain, kind="stable")[: math.ceil(len(has_more) * SHARE_PER_STEP)]]
        tests = self._random.permutation(np.flatnonzero((self._picked > 0) & has_more))
        bought: Indices = np.append(work, tests[: round(GOLD_RATE * len(work))])
        if self._terms.budget is not None:
            bought = bought[: self._terms.budget - int(self._bought.sum())]
        self._bought[bought] += 1
        return bought

    def _ask_the_expert(self, *, crowd_is_working: bool) -> int:
        self._round += 1
        campaign, members = self._campaign(crowd_is_working=crowd_is_working)
        lottery = lottery_for(campaign, ErrorCurve.of(campaign.draws))
        # Until some task is done, an answer would say little of how the work will end.
        if lottery is None or (crowd_is_working and not campaign.free.is_done.any()):
            return 0
        count = min(max(USUAL_ROUND, len(members) // 100), lottery.largest_round)
        if self._terms.expert_answers is not None:
            count = min(count, self._terms.expert_answers - len(self._draws))
        drawn = drawing.draw(campaign, lottery, count, self._random)
        joins = (self._picked > 0) & (self._random.random(len(members)) < drawn.joining)
        self._picked[joins] = Picked.RANDOM
        for group, bet in zip(drawn.groups, drawn.bets, strict=True):
            task = self._random.choice(np.flatnonzero((members == group) & (self._picked == 0)))
            self._picked[task] = Picked.RANDOM if bet.is_random else Picked.CHOSEN
            confidence = self._confidence[task] if self._label_since[task] != NEVER else np.nan
            verdict = Verdict.RIGHT if self._right[task] else Verdict.WRONG
            self._draws.append((self._round, *bet[2:], confidence, verdict))
        return len(drawn.bets)

    def _dataset(self) -> Dataset:
        given = self._truth.annotations
        so_far = given.where(self._arrival < self._bought[given.task])
        shown = self._truth.hiding_gold(self._picked == 0)
        return replace(shown, annotations=so_far, picked=self._picked.copy())

    def _retrain_if_due(self) -> None:
        (annotations, gold), now = self._trained_on, (int(self._bought.sum()), len(self._draws))
        has_more_work = now[0] > GROWTH_TO_RETRAIN * annotations
        has_more_gold = now[1] >= GROWTH_TO_RETRAIN * max(gold, USUAL_ROUND)
        if has_more_work or (has_more_gold and not outlook.is_well_under_way(self._campaign()[0])):
            self._predictor = self._kind.trained_on("auto", self._dataset(), self._training)
            self._trained_on = now

    def _relabel(self, settled: Any) -> None:
        """`settled` marks the tasks that were done, and whose own answers have not changed."""
        kind, dataset = self._kind, self._dataset()
        assert self._predictor is not None
        self._estimates = self._predictor(dataset.annotations, counts_in(dataset))
        decided = kind.decide(dataset, self._estimates, gold_wins=False)
        is_same = np.array(
            [
                old is not None and kind.are_alike(old, new, closely=True)
                for old, new in zip(self._label, decided.label, strict=True)
            ]
        )
        self._label, self._confidence = (
            np.where(is_same, self._label, decided.label),
            decided.confidence,
        )
        self._right = kind.is_right(kind.best(self._estimates)[0], kind.truths(self._truth).value)
        self._status = self._rule.of_tasks(decided.confidence, dataset.annotations)
        stays = settled & is_same & (decided.confidence >= self._rule.reopens_under)
        self._status[stays | (self._picked > 0)] = DONE
        now = np.where(dataset.annotations.per_task > 0, self._round + 1, NEVER)
        self._label_since = np.where(is_same, np.minimum(self._label_since, now), now)
        done_since = np.where(is_same, np.minimum(self._done_since, now), now)
        self._done_since = np.where(self._status == DONE, done_since, NEVER)

    def _campaign(self, *, crowd_is_working: bool = False) -> tuple[Campaign, Indices]:
        """Also give each free task's group."""
        is_free, band = self._picked == 0, (self._confidence * BANDS).astype(np.intp)
        keys = np.column_stack([band, self._status, self._label_since, self._done_since])
        groups, member, size = np.unique(keys[is_free], False, True, True, axis=0)
        confidence = np.bincount(member, self._confidence[is_free]) / size
        members = np.full(len(is_free), -1)
        members[is_free] = member
        campaign = Campaign(
            n_tasks=len(is_free),
            free=Groups(size, confidence, *groups.T[1:]),
            awaited=Groups.of([]),
            awaited_draw=np.empty(0, np.intp),
            unknowable=0,
            draws=Draws.of(self._draws),
            round=self._round,
            rule=self._rule,
            target_accuracy=self._terms.target_accuracy,
            random_gold=int((self._picked == Picked.RANDOM).sum()),
            crowd_is_working=crowd_is_working,
        )
        return campaign, members
