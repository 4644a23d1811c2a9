"""Learns the parameters, by how well each verdict is forecast from all the others."""

from dataclasses import replace

import numpy as np

from labelfuse_models.core.data import Floats, sums
from labelfuse_models.core.model import Training
from labelfuse_models.kinds.comparisons.evidence import Evidence
from labelfuse_models.kinds.comparisons.parameters import (
    ITEM_VARIANCE,
    LOGISTIC_AS_NORMAL,
    TASK_VARIANCE,
    Parameters,
)
from labelfuse_models.kinds.comparisons.propagation import Beliefs, by_verdict
from labelfuse_models.kinds.comparisons.trust import Overlap, sharpness_bounds

MOST_ROUNDS = 60
FEWEST_ROUNDS = 15
VERDICTS_IN_ALL_ROUNDS = 15_000_000
"""A large dataset converges in fewer rounds, because each of them sees more."""
CONVERGED = 0.003

SHARPNESS_VARIANCE = 0.25
LEAST_SHARPNESS_VARIANCE = 0.5
"""Real crowds have heavier tails than a normal prior, which would hide their guessers."""
BIAS_VARIANCE = 0.25
PRIOR_WEIGHT = 2.0
"""Each variance starts from its default, as if that had been seen this many times."""
MOST_VARIANCE = 400.0
LEAST_TASK_VARIANCE = 0.05


def learn(
    evidence: Evidence, n_annotators: int, overlap: Overlap, training: Training
) -> tuple[Parameters, Floats]:
    """The parameters, and the scores that went with them. Any gold in `evidence` must be random."""
    parameters = Parameters.untrained(n_annotators)
    beliefs = Beliefs(evidence, parameters, np.zeros(evidence.graph.n_items))
    crowd, fixed_side = (
        _Crowd(sharpness_bounds(evidence, n_annotators, overlap)),
        _fixed_sides(evidence),
    )
    overlapping = evidence.overlapping()
    rounds = int(np.clip(VERDICTS_IN_ALL_ROUNDS // len(evidence.task), FEWEST_ROUNDS, MOST_ROUNDS))
    beliefs.sweep(parameters)
    for done in range(rounds):
        training.progress(done / rounds)
        moved = beliefs.sweep(parameters)
        slope, curvature = _lead_derivatives(beliefs)
        before, parameters = (
            parameters,
            replace(
                crowd.refitted(beliefs, parameters),
                item_variance=_item_variance(beliefs),
                task_variance=_task_variance(
                    parameters.task_variance, slope[overlapping], curvature[overlapping]
                ),
            ),
        )
        # Where items never change sides, a shared taste for the left may be the truth.
        advantage = (fixed_side @ slope) / (np.abs(fixed_side) @ curvature + 1)
        beliefs.head_start += advantage * fixed_side
        beliefs.lead += advantage * fixed_side
        parameters = _in_typical_units(parameters, beliefs)
        if max(moved, np.abs(parameters.sharpness - before.sharpness).max()) < CONVERGED:
            break
    return parameters, beliefs.scores


class _Crowd:
    """The spread of the annotators' parameters, which is the prior of each."""

    def __init__(self, bounds: tuple[Floats, float]) -> None:
        self.sharpness_bounds = bounds
        self.sharpness_variance, self.bias_variance = SHARPNESS_VARIANCE, BIAS_VARIANCE

    def refitted(self, beliefs: Beliefs, parameters: Parameters) -> Parameters:
        evidence = beliefs.evidence
        sharpness, bias = by_verdict(parameters, evidence)
        expected = beliefs.forecasts(sharpness, bias)
        surprise = evidence.won - expected.chance
        information = expected.chance * (1 - expected.chance)
        who = evidence.annotator + 1

        def step(
            values: Floats, slope: Floats, centre: float, variance: float, default: float
        ) -> tuple[Floats, float]:
            """One step of Fisher scoring, and the crowd's variance after it."""
            gradient = sums(who, surprise * slope, len(values) + 1)[1:]
            known = sums(who, information * slope**2, len(values) + 1)[1:]
            change = (gradient - (values - centre) / variance) / (known + 1 / variance)
            values = values + np.clip(0.7 * change, -0.5, 0.5)
            determined = known / (known + 1 / variance)
            return values, _variance(values - centre, determined.sum(), default)

        blurring = LOGISTIC_AS_NORMAL * sharpness * expected.variance * expected.flattening
        by_sharpness = expected.flattening * (expected.lead - blurring * expected.log_odds)
        sharpness, self.sharpness_variance = step(
            parameters.sharpness, by_sharpness, 1, self.sharpness_variance, SHARPNESS_VARIANCE
        )
        self.sharpness_variance = max(self.sharpness_variance, LEAST_SHARPNESS_VARIANCE)
        by_bias = expected.flattening * evidence.side
        bias, self.bias_variance = step(
            parameters.bias, by_bias, 0, self.bias_variance, BIAS_VARIANCE
        )
        return replace(parameters, sharpness=np.clip(sharpness, *self.sharpness_bounds), bias=bias)


def _variance(deviations: Floats, determined: float, default: float) -> float:
    """MacKay's (1992) update: the sum of squares over how many values the data determine."""
    found = (deviations @ deviations + PRIOR_WEIGHT * default) / (determined + PRIOR_WEIGHT)
    return min(float(found), MOST_VARIANCE)


def _item_variance(beliefs: Beliefs) -> float:
    determined = float(beliefs.edge_precision @ beliefs.difference_variances())
    return _variance(beliefs.scores, determined, ITEM_VARIANCE)


def _lead_derivatives(beliefs: Beliefs) -> tuple[Floats, Floats]:
    """The slope and curvature of each task's log-likelihood in its expected lead."""
    passed_on = 1 / (1 + beliefs.task_precision * beliefs.lead_variance)
    slope = (beliefs.task_pull - beliefs.task_precision * beliefs.lead) * passed_on
    return slope, beliefs.task_precision * passed_on


def _task_variance(variance: float, slope: Floats, curvature: Floats) -> float:
    spread = variance * (slope @ slope) * variance + PRIOR_WEIGHT * TASK_VARIANCE
    found = spread / (variance * curvature.sum() + PRIOR_WEIGHT)
    return float(np.clip(found, LEAST_TASK_VARIANCE, MOST_VARIANCE))


def _in_typical_units(parameters: Parameters, beliefs: Beliefs) -> Parameters:
    """Only sharpness times score is identified, so the typical sharpness is held at 1."""
    typical = float(np.abs(parameters.sharpness).mean())
    widest = max(parameters.item_variance, parameters.task_variance)
    typical = min(typical, np.sqrt(MOST_VARIANCE / widest))
    beliefs.rescale(typical)
    return replace(
        parameters,
        item_variance=parameters.item_variance * typical**2,
        task_variance=parameters.task_variance * typical**2,
        sharpness=parameters.sharpness / typical,
    )


def _fixed_sides(evidence: Evidence) -> Floats:
    """For each task, its first item's side if neither item was ever on another, or else 0."""
    graph, edge = evidence.graph, evidence.edge[evidence.task]
    left, shown = sums(edge, evidence.side), sums(edge, np.abs(evidence.side))
    fixed = np.abs(graph.gathered(left, -left)) == graph.gathered(shown, shown)
    return np.asarray((np.sign(left) * fixed[graph.first] * fixed[graph.second])[evidence.edge])
