"""Fits the annotators' habits by EM, and the calibration on random gold."""

from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from labelfuse_models.core.answers import Answers, Truths, Values
from labelfuse_models.core.data import Indices, Picked, sums
from labelfuse_models.core.model import Training
from labelfuse_models.kinds.structured import calibration, habits
from labelfuse_models.kinds.structured.answering import Aggregator, all_right
from labelfuse_models.kinds.structured.ballot import Ballot, within_limits
from labelfuse_models.kinds.structured.calibration import Calibration
from labelfuse_models.kinds.structured.form import Form
from labelfuse_models.kinds.structured.habits import MOST_KINS, Habits

ROUNDS, FOLDS = 16, 4
SETTLED = 0.001
"""EM stops once a round moves the chances by no more than this, on average."""
MOST_MARKS = 1_000_000
"""A larger project learns from a sample of its tasks, which has all of its gold."""


def fit(
    form: Form, answers: Answers, truths: Truths, n_classes: int, training: Training
) -> Aggregator:
    truths = truths.where((truths.picked != Picked.CHOSEN) & (answers.per_task[truths.task] > 0))
    answers = _worth_learning(answers, truths, training.seed)
    answers = within_limits(answers, answers.weights)
    ballot = Ballot.of(_with_gold(answers, truths), form.propose)
    is_gold = ballot.answers.annotator == len(answers.annotators)
    has_gold = np.isin(ballot.task, truths.task)
    is_true = sums(ballot.candidate, is_gold[ballot.answer] & ballot.is_for, len(ballot))

    uses = sums(ballot.mark_class, None, max(n_classes, 1))
    kin_of = np.minimum(np.argsort(np.argsort(-uses, kind="stable")), MOST_KINS - 1)
    usual = Habits.usual(form.story, sums(kin_of))
    model = Aggregator(form, (), kin_of, usual, form.calibration, {})
    lean, counts = form.lean(ballot), ballot.answers.weights
    before = np.zeros(len(ballot))
    for done in range(ROUNDS):
        training.progress(done / (ROUNDS + 1))
        cast, _ = model.cast(ballot)
        evidence = habits.weigh(cast, model.habits, form.story)
        chances = ballot.rivals.chances(evidence.log_odds + lean)
        chances = np.where(has_gold, is_true, chances)
        cast = cast._replace(who=ballot.answers.annotator)  # at first, all were strangers
        fitted = habits.fit(cast, chances, evidence.hardness, counts, usual)
        model = replace(model, annotators=answers.annotators, habits=fitted)
        if np.abs(chances - before).sum() <= SETTLED * len(ballot):
            break
        before = chances
    model = replace(model, learned=form.learn(ballot, chances))
    if not len(fair := truths.at_random()):
        return model

    # The gold that checks a probability must not have taught the habits behind it.
    folds = []
    for fold in range(min(FOLDS, len(fair))):
        hidden = fair.where(np.arange(fold, len(fair), FOLDS))
        rest = counts * ~np.isin(ballot.answers.task, hidden.task)
        blind = replace(model, habits=habits.fit(cast, chances, evidence.hardness, rest, usual))
        folds.append((blind, _only(answers, hidden.task), hidden))
    return replace(model, calibration=_calibrated(form, folds))


def _calibrated(form: Form, folds: list[tuple[Aggregator, Answers, Truths]]) -> Calibration:
    heard, features, is_true, is_right = [], [], [], []
    for model, answers, truths in folds:
        hearing, verdict = model.judge(ballot := Ballot.of(answers, form.propose))
        heard.append((ballot, verdict))
        chosen = np.flatnonzero(verdict.is_chosen)
        parts = form.parts(hearing, chosen, verdict.is_chosen[chosen])
        edges = ballot.task[chosen].searchsorted(np.arange(len(truths) + 1)).tolist()
        matches = np.zeros(len(chosen))
        for (start, end), truth in zip(pairwise(edges), truths.value, strict=True):
            pairs = form.pairs(tuple(parts[start:end]), truth)
            matches[[start + at for at, _ in pairs]] = 1
            is_right.append(len(pairs) == end - start == len(truth))
        features.append(calibration.part_features(ballot, verdict.chances)[chosen])
        is_true.append(matches)
    usual = form.calibration
    of_parts = calibration.fit(np.concatenate(features), np.concatenate(is_true), usual.of_parts)
    by_parts = replace(folds[0][0], calibration=Calibration(of_parts))
    chances = [all_right(it, by_parts.calibrated(it, verdict)) for it, verdict in heard]
    by_task = calibration.task_features(np.concatenate(chances))
    return Calibration(
        of_parts, calibration.fit(by_task, np.array(is_right, float), usual.of_tasks)
    )


def _worth_learning(answers: Answers, truths: Truths, seed: int) -> Answers:
    """A lone answer only confirms itself."""
    marks = sums(answers.task, [len(one) for one in answers.value.tolist()], answers.n_tasks)
    is_kept = answers.per_task > 1
    luck = np.random.default_rng(seed).random(answers.n_tasks)
    is_kept &= luck * marks[is_kept].sum() < MOST_MARKS
    is_kept[truths.task] = True
    return answers.where(is_kept[answers.task])


def _with_gold(answers: Answers, truths: Truths) -> Answers:
    """Add the gold as a stranger's answers that weigh nothing, to see which candidates it has."""
    task, stranger = np.append(answers.task, truths.task), len(answers.annotators)
    order = np.argsort(task, kind="stable")

    def joined(own: Values, added: Any) -> Values:
        return np.append(own, np.broadcast_to(added, len(truths)))[order]

    return replace(
        answers,
        task=task[order],
        annotator=joined(answers.annotator, stranger),
        value=joined(answers.value, truths.value),
        weight=joined(answers.weights, 0.0),
        suggested=None,
        moment=None,
    )


def _only(answers: Answers, tasks: Indices) -> Answers:
    kept = answers.where(np.isin(answers.task, tasks))
    return replace(kept, task=tasks.searchsorted(kept.task), n_tasks=len(tasks))
