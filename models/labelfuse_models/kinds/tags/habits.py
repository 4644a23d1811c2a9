"""Fits each annotator's habits and each tag's rates to the crowd's agreement, by EM.

A tick is read as at least one event of a Poisson process with the rate `notice + slip`. Every
factor then has a conjugate gamma prior, and a step costs time in proportion to the ticks and the
tasks' tags, with no table of annotators by tags.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import expit, logit

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats, Indices, sums
from labelfuse_models.core.model import Training
from labelfuse_models.kinds.tags import parameters
from labelfuse_models.kinds.tags.parameters import Annotators, Tags
from labelfuse_models.kinds.tags.tasks import blocks, of_tasks, sample
from labelfuse_models.kinds.tags.voting import vote

STEPS, STEPS_ON_ALL = 100, 6
ATTENTION_SHAPE, EAGERNESS_SHAPE, CARELESSNESS_SHAPE = 8.0, 4.0, 0.3
VISIBILITY_SHAPE, LURE_SHAPE, PREVALENCE_TASKS = 12.0, 4.0, 20.0
VISIBILITY_POOLING, LURE_POOLING = 0.03, 0.05
"""Shape that is added for each event, so that a large project still pools its tags."""
BLIND_SHARE, BLIND_CARELESSNESS = 0.2, 3.0
CARELESS_TAIL = 0.5
"""The share of an annotator's own carelessness in their prior's mean, which gives a heavy tail."""
PRIOR_TAGS, USUAL_RECALL, USUAL_FALSE_RATE = 10.0, 0.7, 0.05
MOST_RATE, MOST_PREVALENCE = 20.0, 0.9


class Tally(NamedTuple):
    """For each annotator, expected counts of the tags that they judged."""

    present: Floats
    absent: Floats
    found: Floats
    invented: Floats

    def rates(self) -> tuple[Floats, Floats]:
        """Each annotator's recall and false rate, shrunk toward the crowd's."""

        def shrunk(ticks: Floats, chances: Floats, usual: float) -> Floats:
            crowd = (ticks.sum() + PRIOR_TAGS * usual) / (chances.sum() + PRIOR_TAGS)
            return np.asarray((ticks + PRIOR_TAGS * crowd) / (chances + PRIOR_TAGS))

        recall = shrunk(self.found, self.present, USUAL_RECALL)
        return recall, shrunk(self.invented, self.absent, USUAL_FALSE_RATE)


class Habits(NamedTuple):
    people: Annotators
    tags: Tags
    tally: Tally


class _Ticks(NamedTuple):
    answers: Answers
    answer_weight: Floats
    annotator: Indices
    tag: Indices
    cell: Indices
    weight: Floats

    @classmethod
    def of(cls, answers: Answers) -> "_Ticks":
        n_tags, weight = answers.value.shape[1], answers.weights
        answer, tag = np.divmod(np.flatnonzero(answers.value), n_tags)
        cell = answers.task[answer] * n_tags + tag
        return cls(answers, weight, answers.annotator[answer], tag, cell, weight[answer])


class _Counts(NamedTuple):
    """Expected events and their exposures: for each annotator up to `ticks_by`, then each tag."""

    noticed_by: Floats
    visible_to: Floats
    lured_by: Floats
    careless_by: Floats
    answers_by: Floats
    present_to: Floats
    found_by: Floats
    ticks_by: Floats
    ticks: Floats
    noticed: Floats
    attended: Floats
    lured: Floats
    present: Floats
    tasks: Floats


def fit_habits(shared: Answers, pooling: float, training: Training) -> Habits:
    """Every task of `shared` has answers from two sources or more.

    `pooling`, from 0 to 1, is how firmly the tags' rates are held together. A large project is
    fitted on a sample first, and then for a few steps on all of its tasks.
    """
    rate = (np.count_nonzero(shared.value) + 0.5) / (shared.value.size + 1)
    people = parameters.usual_annotators(len(shared.annotators), rate)
    tags = parameters.usual_tags(shared.value.shape[1], rate)
    some = _Ticks.of(of_tasks(shared, sample(shared, training.seed)))
    people, belief = _start(some.answers, people)
    is_sampled = some.answers.n_tasks < shared.n_tasks
    for step in range(STEPS):
        training.progress(step / STEPS / (1 + is_sampled))
        counts = _expect(some, people, tags, belief if step == 0 else None)
        people, tags = _maximise(counts, people, rate, pooling)
    for step in range(STEPS_ON_ALL * is_sampled):
        training.progress((1 + step / STEPS_ON_ALL) / 2)
        counts = _Counts(*map(np.zeros_like, counts))
        for _, block in blocks(shared):
            counts = _Counts(*map(np.add, counts, _expect(_Ticks.of(block), people, tags)))
        people, tags = _maximise(counts, people, rate, pooling)
    absent = counts.answers_by * len(tags.prior) - counts.present_to
    invented = counts.ticks_by - counts.found_by
    return Habits(people, tags, Tally(counts.present_to, absent, counts.found_by, invented))


def _start(answers: Answers, people: Annotators) -> tuple[Annotators, Floats]:
    """Start from the vote, without those who tick nearly everything that others leave out.

    They agree with each other perfectly, so EM would take them for the best annotators.
    """
    size = len(answers.annotators)
    left_out = answers.value.shape[1] - np.count_nonzero(answers.value, axis=1)
    usual = sums(answers.task, left_out, answers.n_tasks) / answers.per_task
    own, expected = (sums(answers.annotator, one, size) for one in (left_out, usual[answers.task]))
    is_blind = own + 1 < BLIND_SHARE * expected
    carelessness = np.where(is_blind, BLIND_CARELESSNESS, people.carelessness)
    belief = vote(answers.where(~is_blind[answers.annotator]))
    return people._replace(carelessness=carelessness), belief


def _expect(ticks: _Ticks, people: Annotators, tags: Tags, belief: Floats | None = None) -> _Counts:
    answers, who, tag = ticks.answers, ticks.annotator, ticks.tag
    n_people, n_tags = len(answers.annotators), len(tags.prior)
    notice = people.attention[who] * tags.visibility[tag]
    lure, careless = people.eagerness[who] * tags.lure[tag], people.carelessness[who]
    if_absent, if_present = -np.expm1(-lure - careless), -np.expm1(-lure - careless - notice)
    attention = ticks.answer_weight * people.attention[answers.annotator]
    attention = sums(answers.task, attention, answers.n_tasks)
    if belief is None:
        evidence = ticks.weight * (np.log(if_present / if_absent) + notice)
        odds = tags.prior - np.outer(attention, tags.visibility)
        belief = expit(odds + np.bincount(ticks.cell, evidence, odds.size).reshape(odds.shape))
    is_right = belief.ravel()[ticks.cell]
    noticed = is_right * notice / if_present
    slips_per_rate = is_right / if_present + (1 - is_right) / if_absent
    lured = slips_per_rate * lure

    def by_answer(of_task: Floats) -> Floats:
        return sums(answers.annotator, of_task[answers.task], n_people)

    return _Counts(
        noticed_by=sums(who, noticed, n_people),
        visible_to=by_answer(belief @ tags.visibility),
        lured_by=sums(who, lured, n_people),
        careless_by=sums(who, slips_per_rate * careless, n_people),
        answers_by=sums(answers.annotator, None, n_people),
        present_to=by_answer(belief @ np.ones(n_tags)),
        found_by=sums(who, is_right, n_people),
        ticks_by=sums(who, None, n_people),
        ticks=sums(tag, None, n_tags),
        noticed=sums(tag, ticks.weight * noticed, n_tags),
        attended=attention @ belief,
        lured=sums(tag, lured, n_tags),
        present=np.ones(answers.n_tasks) @ belief,
        tasks=np.array(float(answers.n_tasks)),
    )


def _maximise(
    counts: _Counts, people: Annotators, tick_rate: float, pooling: float
) -> tuple[Annotators, Tags]:
    n_tags = len(counts.present)
    usual = _rate(
        counts.noticed.sum(), counts.attended.sum(), VISIBILITY_SHAPE, parameters.USUAL_VISIBILITY
    )
    shape = VISIBILITY_SHAPE + pooling * VISIBILITY_POOLING * counts.noticed
    visibility = _rate(counts.noticed, counts.attended, shape, usual)

    exposure = people.eagerness @ counts.answers_by
    usual = _rate(counts.lured.sum(), exposure * n_tags, 1.0, parameters.USUAL_LURE * tick_rate)
    lure = _rate(counts.lured, exposure, LURE_SHAPE + pooling * LURE_POOLING * counts.lured, usual)

    usual = (counts.present.sum() + parameters.USUAL_PREVALENCE) / (counts.tasks * n_tags + 1)
    usual = np.minimum(usual * (counts.ticks + 1) / (counts.ticks.mean() + 1), MOST_PREVALENCE)
    prevalence = (counts.present + PREVALENCE_TASKS * usual) / (counts.tasks + PREVALENCE_TASKS)

    people = people._replace(
        attention=_rate(counts.noticed_by, counts.visible_to, ATTENTION_SHAPE, 1.0),
        eagerness=_rate(counts.lured_by, counts.answers_by * lure.sum(), EAGERNESS_SHAPE, 1.0),
        carelessness=_rate(
            counts.careless_by,
            counts.answers_by * n_tags,
            CARELESSNESS_SHAPE,
            parameters.USUAL_CARELESSNESS * tick_rate + CARELESS_TAIL * people.carelessness,
        ),
    )
    tags = parameters.usual_tags(n_tags)
    return people, tags._replace(visibility=visibility, lure=lure, prior=logit(prevalence))


def _rate(
    events: Floats | float, exposure: Floats | float, shape: Floats | float, usual: Floats | float
) -> Floats:
    """The posterior mean of a Poisson rate under a gamma prior."""
    return np.asarray(np.minimum((events + shape) / (exposure + shape / usual), MOST_RATE))
