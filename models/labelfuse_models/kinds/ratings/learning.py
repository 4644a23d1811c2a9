"""Trains a model of ratings: the crowd from its overlap, and then the correction from gold."""

from dataclasses import replace

import numpy as np

from labelfuse_models.core.answers import Answers, Truths
from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.core.model import Model, Training
from labelfuse_models.kinds.ratings.consensus import Consensus, Reading
from labelfuse_models.kinds.ratings.correction import learn_correction
from labelfuse_models.kinds.ratings.crowd import learn_crowd
from labelfuse_models.kinds.ratings.scale import Scale, to_unit
from labelfuse_models.workforce.values import (
    Coarsening,
    independent,
    weighed_for_training,
)

KIND = "rating"
MOST_SHRINKAGE, HALF_SHRINKAGE_TASKS = 0.5, 5
"""Crowds tend to squeeze the scale already, so estimates shrink less than the model would ask."""
LEAST_PLAIN_SHARE, HALF_TRUST_TASKS = 0.1, 30
"""The plain mean's part in the estimate hedges against a crowd that is unlike the model. It falls
to this least share as the tasks with several ratings grow in number."""


def coarsening(answers: Answers) -> Coarsening:
    """Sort ratings into three classes, which are equally common if ratings are normal."""
    middle, spread = (answers.value.mean(), answers.value.std()) if len(answers) else (0, 0)
    return Coarsening(3, (middle + np.array([-0.43, 0.43]) * spread).searchsorted)


def fit(answers: Answers, gold: Truths, scale: Scale, training: Training) -> Model:
    """Nothing in the fit is random, so the seed has no effect."""
    training.progress(0.0)
    answers, workforce = weighed_for_training(answers, gold, coarsening(answers))
    answers = replace(answers, value=to_unit(answers.value, scale))
    arrays = {**_crowd_arrays(answers, training.between(0.1, 0.9)), **workforce.arrays()}

    training.progress(0.9)
    consensus, usual_noise = Consensus(answers.annotators, arrays), float(arrays["usual_noise"])
    reading = consensus.read(answers, answers.value)
    gold = replace(gold, value=to_unit(gold.value, scale)).where(answers.per_task[gold.task] > 0)
    gold = gold.at_random()
    golden = Reading(reading.features[:, gold.task], reading.variance[gold.task])
    correction = learn_correction(golden, gold.value - consensus.centre, usual_noise)
    training.progress(1.0)

    rest = {**correction._asdict(), "scale": np.array(scale, float)}
    arrays |= {name: np.asarray(value) for name, value in rest.items()}
    return Model(KIND, (), answers.annotators, arrays)


def _crowd_arrays(answers: Answers, training: Training) -> dict[str, Floats | Indices]:
    apart = independent(answers)
    crowd = learn_crowd(apart, training)
    precision = crowd.scale_use**2 / (crowd.noise + crowd.doubt)
    # Where few tasks have a second opinion, they may be the disputed ones, and overstate the noise.
    n_shared = np.sum(apart.per_task > 1)
    overlap = n_shared / (np.sum(apart.per_task > 0) + HALF_SHRINKAGE_TASKS)
    trust = (1 - LEAST_PLAIN_SHARE) * n_shared / (n_shared + HALF_TRUST_TASKS)
    # Without gold, models that share an error look like models that know better than the crowd.
    trust *= np.where(answers.is_machine[answers.annotator], answers.weights, 1).mean() ** 2
    return {
        "offset": crowd.offset,
        "scale_use": crowd.scale_use,
        "noise": crowd.noise,
        "doubt": crowd.doubt,
        "centre": np.array(crowd.centre),
        "quality_variance": np.array(crowd.quality_variance),
        "usual_noise": np.array(crowd.usual_noise),
        "usual_precision": np.array(precision[apart.annotator].mean()),
        "stranger_noise": np.array(crowd.stranger_noise),
        "shrinkage": np.array(MOST_SHRINKAGE * overlap),
        "plain_share": np.array(1 - trust),
    }
