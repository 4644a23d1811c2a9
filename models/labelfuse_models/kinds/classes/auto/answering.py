"""A fitted `auto` model, ready to answer."""

from dataclasses import dataclass

import numpy as np

from labelfuse_models.core.counts import CountsSource
from labelfuse_models.core.data import Annotations, Floats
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
        probabilities = softmax(
            np.concatenate([self._logits(part, counts) for part in annotations.chunks()])
        )
        return (1 - self.doubt) * probabilities + self.doubt / annotations.n_classes

    def _logits(self, given: Annotations, counts: CountsSource) -> Floats:
        weight = self.workforce.weights(given, given.label)
        scored = scores(given, weight, self.story, counts, self.network)
        return self.calibration.logits(given, weight, self.story.rows(given), scored)
