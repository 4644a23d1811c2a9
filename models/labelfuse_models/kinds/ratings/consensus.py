"""What a task's ratings say before gold corrects them, on the unit scale."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats, look_up, positions

EXPECTED_DISAGREEMENT_RATINGS = 4.0
"""What the annotators' usual noise is worth against a task's own disagreement."""


class Reading(NamedTuple):
    """What the ratings say of each task."""

    features: Floats
    """Three rows: the estimate less the centre, what full shrinkage towards the centre would add
    to an unshrunk estimate, and how far the plain mean lies from the estimate."""
    variance: Floats
    """What the annotators' own noise leaves unknown."""


class Consensus:
    def __init__(self, annotators: Sequence[str], arrays: Mapping[str, Any]) -> None:
        self.centre = float(arrays["centre"])
        self._prior = 1 / float(arrays["quality_variance"])
        self._usual_precision = float(arrays["usual_precision"])
        self._row_of = positions(annotators)

        # The last row is for strangers.
        use = np.append(arrays["scale_use"], 1.0)
        weight = 1 / np.append(arrays["noise"] + arrays["doubt"], arrays["stranger_noise"])
        level = self.centre + np.append(arrays["offset"], 0.0)
        self._table = np.column_stack([level, weight, weight * use, weight * use * use])

        # From the unshrunk estimate, the shrunk one and the plain mean, to the features.
        shrinkage, plain_share = float(arrays["shrinkage"]), float(arrays["plain_share"])
        estimate = np.array([1 - shrinkage, shrinkage, 0]) * (1 - plain_share)
        estimate[2] = plain_share
        self._to_features = np.array([estimate, [-1, 1, 0], np.array([0, 0, 1]) - estimate])

    def read(self, answers: Answers, rating: Floats) -> Reading:
        """`rating` holds the answers' values on the unit scale."""
        task, n_tasks = answers.task, answers.n_tasks
        row = look_up(answers.annotators, self._row_of, missing=-1)[answers.annotator]
        level, weight, pull, own_precision = self._table.take(row, axis=0).T
        say = answers.weights
        weight, pull, own_precision = say * weight, say * pull, say * own_precision
        total_weight = np.maximum(np.bincount(task, say, n_tasks), 1.0)
        # The plain mean hears every model in full, in case they agree because they know better.
        heard = np.where(answers.is_machine[answers.annotator], 1, say)
        size = np.maximum(np.bincount(task, heard, n_tasks), 1e-9)
        deviation = rating - level
        evidence = np.bincount(task, pull * deviation, n_tasks)
        precision = np.bincount(task, own_precision, n_tasks)
        known = precision + self._prior
        shrunk = evidence / known
        # Only a task whose annotators are worse than usual is still drawn towards the centre.
        usual = total_weight * self._usual_precision
        unshrunk = evidence / np.maximum(precision, known * usual / (usual + self._prior))
        plain = np.bincount(task, heard * (rating - self.centre), n_tasks) / size

        misfit = np.bincount(task, weight * deviation * deviation, n_tasks) - evidence * shrunk
        freedom = EXPECTED_DISAGREEMENT_RATINGS + total_weight
        disagreement = (EXPECTED_DISAGREEMENT_RATINGS + misfit) / freedom
        return Reading(
            self._to_features @ np.array([unshrunk, shrunk, plain]), disagreement / known
        )
