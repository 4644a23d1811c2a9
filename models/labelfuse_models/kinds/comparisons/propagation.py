"""Expectation propagation (Minka, 2001) from verdicts, through tasks' leads, to items' scores.

A task's lead is how much better its first item truly is. Each verdict is stood in for by a
Gaussian in that lead, held as a precision and a pull (precision times mean). A cavity is the
belief that remains when one piece of evidence is left out.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from labelfuse_models.core.data import Floats, sums
from labelfuse_models.kinds.comparisons.evidence import Evidence
from labelfuse_models.kinds.comparisons.parameters import LOGISTIC_AS_NORMAL, Parameters

GOLD_SHARPNESS = 6.0
DAMPED_STEP = 0.7


@dataclass(frozen=True)
class Forecasts:
    """What all the other evidence expects of each verdict."""

    lead: Floats
    variance: Floats
    flattening: Floats
    """How much that variance shrinks the log-odds."""
    log_odds: Floats
    chance: Floats
    """That the verdict is for the first item."""


class Beliefs:
    """The state of the propagation, which `sweep` brings nearer to the posterior."""

    def __init__(self, evidence: Evidence, parameters: Parameters, start: Floats) -> None:
        graph, n_tasks = evidence.graph, len(evidence.edge)
        self.evidence, self.scores = evidence, start
        self.head_start = np.zeros(n_tasks)
        """Added to each task's lead."""
        self.cavities = np.full((2, len(graph.first)), 1 / parameters.item_variance)
        self.precision, self.pull = np.zeros((2, len(evidence.task)))
        self.task_precision, self.task_pull = np.zeros((2, n_tasks))
        self.edge_precision, self.edge_pull = np.zeros((2, len(graph.first)))
        self.lead = (start[graph.first] - start[graph.second])[evidence.edge]
        """Each task's expected lead without its own verdicts."""
        self.lead_variance = np.full(n_tasks, 1 + parameters.task_variance)
        self._step = 1.0

    def sweep(self, parameters: Parameters) -> float:
        """Update every belief once, and return how far any score moved."""
        before = self.scores
        self._hear_verdicts(parameters)
        self._score_items(parameters)
        self._step = DAMPED_STEP
        return float(np.abs(self.scores - before).max(initial=0))

    def forecasts(self, sharpness: Floats, bias: Floats) -> Forecasts:
        """`sharpness` and `bias` are by verdict."""
        task = self.evidence.task
        precision = (1 / self.lead_variance + self.task_precision)[task] - self.precision
        pull = (self.lead / self.lead_variance + self.task_pull)[task] - self.pull
        variance = 1 / precision
        lead = pull * variance
        flattening = 1 / np.sqrt(1 + LOGISTIC_AS_NORMAL * sharpness**2 * variance)
        log_odds = flattening * (sharpness * lead + bias * self.evidence.side)
        return Forecasts(lead, variance, flattening, log_odds, expit(log_odds))

    def rescale(self, factor: float) -> None:
        """Change the unit of the scores."""
        self.scores, self.lead = self.scores * factor, self.lead * factor
        self.head_start *= factor
        self.lead_variance *= factor**2
        for pull in (self.pull, self.task_pull, self.edge_pull):
            pull /= factor
        for precision in (self.precision, self.task_precision, self.edge_precision, self.cavities):
            precision /= factor**2

    def difference_variances(self) -> Floats:
        """Give the variance of each edge's difference of scores."""
        return np.asarray(1 / (1 / (1 / self.cavities).sum(axis=0) + self.edge_precision))

    def _hear_verdicts(self, parameters: Parameters) -> None:
        evidence = self.evidence
        sharpness, bias = by_verdict(parameters, evidence)
        expected = self.forecasts(sharpness, bias)
        slope, surprise = sharpness * expected.flattening, evidence.won - expected.chance
        # A verdict far against the odds has almost no curvature, and its step would overshoot.
        least = np.abs(surprise) / (4 + 2 * np.abs(expected.log_odds))
        curvature = slope**2 * np.maximum(expected.chance * (1 - expected.chance), least)
        widening = evidence.weight / (1 - curvature * expected.variance)
        self.precision += self._step * (curvature * widening - self.precision)
        pull = (slope * surprise + curvature * expected.lead) * widening
        self.pull += self._step * (pull - self.pull)
        self.task_precision = sums(evidence.task, self.precision)
        self.task_pull = sums(evidence.task, self.pull)

    def _score_items(self, parameters: Parameters) -> None:
        graph, edge = self.evidence.graph, self.evidence.edge
        passed_on = self.evidence.reach / (1 + parameters.task_variance * self.task_precision)
        precision = self.task_precision * passed_on
        pull = self.task_pull * passed_on - precision * self.head_start
        self.edge_precision, self.edge_pull = sums(edge, precision), sums(edge, pull)
        prior = parameters.item_variance
        self.scores = graph.scores(self.edge_precision, self.edge_pull, prior, self.scores)
        self.cavities = graph.cavities(self.edge_precision, prior, self.cavities)
        difference = (self.scores[graph.first] - self.scores[graph.second])[edge]
        variance = 1 / ((1 / self.difference_variances())[edge] - precision)
        self.lead = difference + variance * (precision * difference - pull) + self.head_start
        self.lead_variance = variance + parameters.task_variance


def by_verdict(parameters: Parameters, evidence: Evidence) -> tuple[Floats, Floats]:
    """Each verdict's sharpness and bias."""
    who = evidence.annotator
    return np.append(parameters.sharpness, GOLD_SHARPNESS)[who], np.append(parameters.bias, 0)[who]
