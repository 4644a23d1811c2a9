"""A fitted `auto` model, ready to answer."""

from dataclasses import dataclass

import numpy as np

from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import Annotations, Floats, Indices
from labelfuse_models.core.probability import softmax
from labelfuse_models.kinds.classes.auto.calibration import Calibration, Network, scores
from labelfuse_models.kinds.classes.auto.story import Story
from labelfuse_models.workforce import Workforce

UNCHECKED_DOUBT = 0.004
"""Spread over the classes until gold has checked the model, however many annotators agree."""


@dataclass(frozen=True)
class AutoPredictor:
    workforce: Workforce
    story: Story
    calibration: Calibration
    network: Network | None
    doubt: float

    def __call__(self, annotations: Annotations, counts: CountsSource, /) -> Floats:
        rows = self.story.rows(annotations)
        # Once for all the chunks, since asking for the counts may cost a query.
        skill = self.story.skills(annotations, rows, counts)
        logits = [self._logits(part, rows, skill) for part in annotations.chunks()]
        probabilities = softmax(np.concatenate(logits))
        return (1 - self.doubt) * probabilities + self.doubt / annotations.n_classes

    def _logits(self, given: Annotations, rows: Indices, skill: Floats | None) -> Floats:
        weight = self.workforce.weights(given, given.label)
        scored = scores(given, rows, weight, self.story, skill, self.network)
        return self.calibration.logits(given, weight, rows, scored)
