"""Each task's true outcome, from its own answers and a model's frozen scores."""

from collections.abc import Callable

import numpy as np

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import CHUNK_CELLS, Floats, Indices, look_up, positions, sums, tally
from labelfuse_models.core.model import Model
from labelfuse_models.kinds.comparisons.pairs import FIRST, SECOND, TIE, Pairs
from labelfuse_models.kinds.comparisons.parameters import Parameters
from labelfuse_models.kinds.comparisons.ties import Ties
from labelfuse_models.workforce import Workforce
from labelfuse_models.workforce.values import weighed

LAPSES = 0.01
"""The share of answers taken to be slips, which bounds what any one of them can prove."""
TAIL_FREEDOM = 8.0
"""Of Student's t around the scores' forecast. Its heavy tails let answers overrule the scores."""
GRID_POINTS = 64
ANSWER_ACCURACY = 0.8
"""Of the next annotator, as `expected_gain` supposes it."""
JUST_AHEAD = 0.01
"""How far from an even chance a winner is held when the model may not overrule the vote."""

_DIRECTION = np.array([1.0, -1.0, 0.0])
"""By outcome."""


def load(model: Model | None) -> Callable[[Answers, Pairs], Floats]:
    """The predictor: (tasks, 3), the chances that the first wins, the second wins, or they tie."""
    return _Predictor(model)


def share(answers: Answers) -> Floats:
    """Each task's shares of the three outcomes, and (0.5, 0.5, 0) with no answers."""
    counts = tally(answers.task, answers.value[:, 0], (answers.n_tasks, 3))
    counts[answers.per_task == 0, :TIE] = 1
    return np.asarray(counts / counts.sum(axis=1, keepdims=True))


def expected_gain(rows: Floats, n_answers: Indices) -> Floats:
    """How far one more answer is expected to lower each task's Brier score, from 0 to 1.

    A task still in doubt after many answers is a close one, so an answer tells less each time.
    """
    slip = (1 - ANSWER_ACCURACY) / 2
    joint = rows[:, :, None] * (slip + (ANSWER_ACCURACY - slip) * np.eye(3))
    after = ((joint**2).sum(axis=1) / joint.sum(axis=1)).sum(axis=1)
    return np.asarray(np.clip(after - (rows**2).sum(axis=1), 0, 1) / np.sqrt(1 + n_answers))


class _Predictor:
    """Sums the posterior of a task's lead over a grid, on each side of zero."""

    def __init__(self, model: Model | None) -> None:
        if model is None:
            names: tuple[str, ...] = ()
            parameters, ties = Parameters.untrained(0), Ties.untrained()
        else:
            names, parameters = model.annotators, Parameters.of(model, model.annotators)
            ties = Ties(float(model.arrays["tie_log_odds"]), model.arrays["tie_evidence"])
        self._scores = _FrozenScores(model, parameters.item_variance)
        self._task_variance, self._ties = parameters.task_variance, ties
        self._annotators = positions(names)
        self._sharpness = np.append(parameters.sharpness, 1.0)
        self._bias = np.append(parameters.bias, 0.0)
        self._workforce = Workforce.stored_in(model)
        self._holds_answers = model is not None and not model.arrays["may_overrule"]
        # The grid is finest near zero, where many answers to a close task put the posterior.
        reach = 6 * np.sqrt(2 * parameters.item_variance + parameters.task_variance)
        steps = np.linspace(-1, 1, GRID_POINTS) * np.arcsinh(reach / 0.3)
        self._leads, self._log_widths = 0.3 * np.sinh(steps), np.log(np.cosh(steps))
        self._winner = np.zeros((GRID_POINTS, 3))
        self._winner[:, FIRST], self._winner[:, SECOND] = self._leads > 0, self._leads < 0

    def __call__(self, answers: Answers, pairs: Pairs) -> Floats:
        task, outcome, n_tasks = answers.task, answers.value[:, 0], answers.n_tasks
        who = look_up(answers.annotators, self._annotators, missing=-1)[answers.annotator]
        sharpness, half = self._sharpness[who], _DIRECTION[outcome] / 2
        slope, shift = half * sharpness, half * self._bias[who] * (2 * answers.value[:, 1] - 1)
        weight = weighed(answers, self._workforce, outcome).weights
        lead, variance = self._scores.forecast(pairs, answers.per_task)
        spread = TAIL_FREEDOM * (variance + self._task_variance)

        rows, block = np.empty((n_tasks, 3)), CHUNK_CELLS // GRID_POINTS
        for start in range(0, n_tasks, block):
            tasks = slice(start, start + block)
            distance = (self._leads - lead[tasks, None]) ** 2 / spread[tasks, None]
            log_density = self._log_widths - (TAIL_FREEDOM + 1) / 2 * np.log1p(distance)
            low, high = task.searchsorted((start, start + block))
            for at in range(low, high, block):
                some = slice(at, min(at + block, high))
                # 1 + tanh(x / 2) is twice expit(x).
                leaning = np.tanh(slope[some, None] * self._leads + shift[some, None])
                heard = np.log1p((1 - LAPSES) * leaning) * weight[some, None]
                _add_by_task(log_density, task[some] - start, heard)
            rows[tasks] = np.exp(log_density - log_density.max(axis=1)[:, None]) @ self._winner

        if self._holds_answers:
            vote = np.sign(np.bincount(task, weight * half, n_tasks).round(9))
            overruled = vote * (rows[:, FIRST] - rows[:, SECOND]) < 0
            if overruled.any():
                rows[overruled, :TIE] = 0.5 + JUST_AHEAD * vote[overruled, None] * _DIRECTION[:TIE]

        for_a_tie = sums(task, weight * self._ties.evidence[who, outcome], n_tasks)
        tied = self._ties.chance(for_a_tie, answers.per_task > 0)
        rows *= ((1 - tied) / rows.sum(axis=1))[:, None]
        rows[:, TIE] = tied
        return rows


def _add_by_task(totals: Floats, task: Indices, values: Floats) -> None:
    if task[0] == task[-1]:
        totals[task[0]] += values.sum(axis=0)
    else:
        starts = np.flatnonzero(np.diff(task, prepend=-1))
        totals[task[starts]] += np.add.reduceat(values, starts)


class _FrozenScores:
    """A model's scores. Each array ends with an entry for an item or a pair that it never saw."""

    def __init__(self, model: Model | None, item_variance: float) -> None:
        def stored(name: str, unseen: float) -> Floats:
            return np.append(model.arrays[name], unseen) if model else np.array([unseen])

        self._items = positions(model.classes if model else ())
        self._score = stored("score", 0.0)
        self._variance = stored("score_variance", item_variance)
        self._component = stored("component", -1).astype(np.intp)
        size = np.bincount(self._component + 1)[self._component + 1]
        self._level_variance = np.where(size > 1, item_variance / size, 0)
        self._keys = stored("pair_key", np.iinfo(np.int64).max)
        names = ("pair_answers", "pair_variance", "pair_precision", "pair_slope")
        self._pairs = np.stack([stored(name, 0.0) for name in names], axis=1)

    def forecast(self, pairs: Pairs, n_answers: Indices) -> tuple[Floats, Floats]:
        """The mean and variance of each task's difference of scores, without its own answers."""
        known = np.array([*(self._items.get(name, -1) for name in pairs.items), -1])
        first, second = known[pairs.first], known[pairs.second]
        apart = self._component[first] != self._component[second]
        variance = self._variance[first] + self._variance[second]
        variance += apart * (self._level_variance[first] + self._level_variance[second])
        key = np.where(apart, -1, first * len(self._items) + second)
        at = self._keys.searchsorted(key)
        seen = self._keys[at] == key
        n_fitted, fitted_variance, precision, slope = self._pairs[np.where(seen, at, -1)].T
        # The task's answers may be in the scores, so as many of its pair's are taken out again.
        own = n_answers / np.maximum(n_fitted, np.maximum(n_answers, 1))
        variance = 1 / (1 / np.where(seen, fitted_variance, variance) - own * precision)
        return self._score[first] - self._score[second] - own * slope * variance, variance
