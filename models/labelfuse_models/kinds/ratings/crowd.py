"""Learns each annotator's habits and noise from the tasks that they share with others.

A rating is `centre + offset + scale_use * quality + noise`, where a task's quality is normal around
zero. Each rating is compared with what the *other* ratings of its task say, so nobody confirms
themselves, and a lone rating teaches nothing: its annotator may just have been given poor tasks.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats, Indices, sums
from labelfuse_models.core.model import Training
from labelfuse_models.kinds.ratings.habits import (
    Habits,
    NormalEquations,
    Variety,
    pool,
    usual_variety,
    variety_of,
)

ROUNDS, STEP = 15, 0.6
"""Everyone moves at once, so full steps would make two annotators swap places for ever."""
USUAL_VARIANCE = 0.25**2
"""Of all ratings, on the unit scale. It counts as one rating."""
NOISE_SHARE, LEAST_QUALITY_SHARE = 0.4, 0.1
"""Of the ratings' variance: the noise until overlap shows it, and the least that tasks explain."""
GUESS_RATINGS, CROWD_RATINGS = 2.0, 8.0
"""What that guess at the noise is worth, and what the crowd says about one member's noise."""
LEAST_NOISE_SHARE = 0.1
"""Of the usual noise. It keeps any one annotator from deciding alone."""
HALF_SAY_RATINGS = 10.0
"""With this many shared ratings, an annotator has half a say in where the scale lies."""
LEAST_USE = 0.1
"""Those who use less of the scale than this lose their say in where it lies."""
TINY = 1e-12


@dataclass(frozen=True)
class Crowd:
    """The annotators' habits on the unit scale, with an entry for each. Noises are variances."""

    centre: float
    quality_variance: float
    usual_noise: float
    variety: Variety
    offset: Floats
    scale_use: Floats
    noise: Floats
    doubt: Floats
    """The variance that not knowing the offset and the use of the scale adds to a rating."""

    @property
    def stranger_noise(self) -> float:
        habits = self.variety.offset_variance + self.variety.use_variance * self.quality_variance
        return self.usual_noise + habits


class _Comparison(NamedTuple):
    """Each rating, less its offset, beside what the rest of its task says about the quality."""

    paired: Answers
    rating: Floats
    use: Floats
    noise: Floats
    precision: Floats
    evidence: Floats
    """The others' estimate of the quality, times its precision."""

    def by_annotator(self, values: Floats) -> Floats:
        return sums(self.paired.annotator, values, len(self.paired.annotators))


def learn_crowd(answers: Answers, training: Training) -> Crowd:
    """`answers` are on the unit scale."""
    variance = (answers.value.var() * len(answers) + USUAL_VARIANCE) / (len(answers) + 1)
    paired = answers.where(answers.per_task[answers.task] > 1)
    crowd = _alike(answers, paired, variance)
    work = np.bincount(paired.annotator, minlength=len(paired.annotators))
    team = _teams(paired)
    for done in range(ROUNDS if len(paired) else 0):
        training.progress(done / ROUNDS)
        compared = _compare(paired, crowd)
        habits = pool(_regression(compared, crowd), crowd.variety)
        variety = variety_of(habits, crowd.variety, crowd.usual_noise)
        shift, habits = _identified(habits, work / (work + HALF_SAY_RATINGS), team, crowd)
        noise, usual_noise, quality_variance = _variances(compared, crowd, variance)
        crowd = Crowd(
            centre=crowd.centre + STEP * shift,
            quality_variance=quality_variance,
            usual_noise=usual_noise,
            variety=variety,
            offset=crowd.offset + STEP * (habits.offset - crowd.offset),
            scale_use=crowd.scale_use + STEP * (habits.scale_use - crowd.scale_use),
            noise=crowd.noise + STEP * (noise - crowd.noise),
            doubt=habits.offset_doubt + habits.use_doubt * quality_variance,
        )
    return crowd


def _alike(answers: Answers, paired: Answers, variance: float) -> Crowd:
    average = np.bincount(paired.task, paired.value)[paired.task] / paired.per_task[paired.task]
    freedom = len(paired) - np.count_nonzero(paired.per_task)
    squares = np.sum((paired.value - average) ** 2)
    noise = (squares + GUESS_RATINGS * NOISE_SHARE * variance) / (freedom + GUESS_RATINGS)
    ones = np.ones(len(answers.annotators))
    return Crowd(
        centre=float(answers.value.mean()),
        quality_variance=max(variance - noise, LEAST_QUALITY_SHARE * variance),
        usual_noise=noise,
        variety=usual_variety(noise),
        offset=0 * ones,
        scale_use=ones,
        noise=noise * ones,
        doubt=0 * ones,
    )


def _teams(paired: Answers) -> Indices:
    """For each annotator, their group. No task is shared between two groups."""
    from scipy.sparse.csgraph import connected_components

    is_same_task = paired.task[1:] == paired.task[:-1]
    links = paired.annotator[1:][is_same_task], paired.annotator[:-1][is_same_task]
    size = len(paired.annotators)
    graph = coo_array((np.ones(len(links[0])), links), shape=(size, size))
    return np.asarray(connected_components(graph, directed=False)[1], np.intp)


def _compare(paired: Answers, crowd: Crowd) -> _Comparison:
    task, annotator = paired.task, paired.annotator
    rating = paired.value - (crowd.centre + crowd.offset)[annotator]
    use, noise = crowd.scale_use[annotator], (crowd.noise + crowd.doubt)[annotator]
    own_precision, own_evidence = use * use / noise, use * rating / noise
    precision = np.maximum(np.bincount(task, own_precision)[task] - own_precision, TINY)
    evidence = np.bincount(task, own_evidence)[task] - own_evidence
    return _Comparison(paired, rating, use, noise, precision, evidence)


def _regression(compared: _Comparison, crowd: Crowd) -> NormalEquations:
    """Regress on contrasts within a task, or a team with the better tasks would look generous."""
    _, rating, use, noise, precision, evidence = compared
    norm = noise * precision + use * use
    weight, surprise = precision / norm, (rating * precision - use * evidence) / norm
    quality = (noise * evidence + use * rating) / (norm + noise / crowd.quality_variance)
    total, first, second = (compared.by_annotator(weight * one) for one in (1, quality, quality**2))
    return NormalEquations(
        weight=total,
        quality=first,
        quality_squared=second,
        rating=compared.by_annotator(surprise) + total * crowd.offset + first * crowd.scale_use,
        product=compared.by_annotator(surprise * quality)
        + first * crowd.offset
        + second * crowd.scale_use,
    )


def _identified(
    habits: Habits, experience: Floats, team: Indices, crowd: Crowd
) -> tuple[float, Habits]:
    """Fix where the scale lies, which agreement cannot show. Returns the centre's shift too.

    People count, and not their ratings, so one busy annotator cannot move it. The reliable set its
    width, which those who ignore the tasks would squeeze. Each team has a width of its own,
    because nothing compares it with another's.
    """
    signal = np.maximum(habits.scale_use, TINY) ** 2 * crowd.quality_variance
    reliability = signal / (signal + crowd.noise)
    say = experience * reliability + TINY
    stretch = np.maximum(np.bincount(team, say * habits.scale_use) / np.bincount(team, say), 0.5)
    attention = np.clip((habits.scale_use / LEAST_USE) ** 2, TINY, 1)
    shift = float(np.average(habits.offset, weights=experience * attention))
    scale_use = np.where(experience > 0, habits.scale_use / stretch[team], 1.0)
    offset = np.where(experience > 0, habits.offset - shift * scale_use, 0.0)
    return shift, habits._replace(offset=offset, scale_use=scale_use)


def _variances(compared: _Comparison, crowd: Crowd, variance: float) -> tuple[Floats, float, float]:
    """A step of Fisher scoring for each one's noise, the usual noise, and the tasks' variance."""
    _, rating, use, noise, precision, evidence = compared
    unknown = 1 / (precision + 1 / crowd.quality_variance)
    inherited = use * use * unknown
    share = (noise / (noise + inherited)) ** 2
    excess = (rating - use * evidence * unknown) ** 2 - inherited
    seen, shown = compared.by_annotator(share), np.maximum(compared.by_annotator(share * excess), 0)
    usual = (shown.sum() + GUESS_RATINGS * NOISE_SHARE * variance) / (seen.sum() + GUESS_RATINGS)
    own = (shown + CROWD_RATINGS * usual) / (seen + CROWD_RATINGS)

    weight = unknown * unknown * use / noise
    covariance = np.sum(weight * evidence * rating) / (np.sum(weight * precision * use) + TINY)
    quality_variance = min(max(covariance, LEAST_QUALITY_SHARE * variance), 1 / 4)
    return np.maximum(own, LEAST_NOISE_SHARE * usual), float(usual), float(quality_variance)
