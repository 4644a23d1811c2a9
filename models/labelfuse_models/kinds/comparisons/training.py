"""Fits a model to a dataset of comparisons, and ranks the items afresh under one."""

from dataclasses import replace

import numpy as np

from labelfuse_models.core.answers import Answers, Truths
from labelfuse_models.core.data import Floats, Picked, places_in
from labelfuse_models.core.model import Model, Training
from labelfuse_models.kinds.comparisons.evidence import Evidence
from labelfuse_models.kinds.comparisons.learning import learn
from labelfuse_models.kinds.comparisons.pairs import Pairs
from labelfuse_models.kinds.comparisons.parameters import Parameters
from labelfuse_models.kinds.comparisons.propagation import Beliefs
from labelfuse_models.kinds.comparisons.ranking import INTERVAL_IN_DEVIATIONS, Ranking
from labelfuse_models.kinds.comparisons.ties import Ties
from labelfuse_models.kinds.comparisons.trust import Overlap, judge_overlap
from labelfuse_models.workforce import Workforce
from labelfuse_models.workforce.values import (
    Coarsening,
    independent,
    weighed,
    weighed_for_training,
)

KIND = "comparison"
MOST_SWEEPS = 40
CONVERGED = 0.001
"""As a share of the prior's width."""
CREDITED_SHARE = 0.5
"""Of the untested variance. With all of it, noise adds up too freely along a chain."""

ASKED_AGAIN, ALIKE = 1.5, 0.5
"""With this many tasks on a pair, and their leads' variance under this, they repeat one question.
The ranking then takes them as one, or each repeat would pass for a test of the scores."""


def coarsening(answers: Answers) -> Coarsening:
    """Sort answers into the three outcomes, whichever sides the items were on."""
    return Coarsening(3, lambda values: values if values.ndim == 1 else values[:, 0])


def fit(answers: Answers, pairs: Pairs, gold: Truths, training: Training) -> Model:
    """All gold moves the scores, but only random gold bears on the annotators and the priors.

    Nothing in the fit is random, so the seed has no effect.
    """
    outcome = answers.value[:, 0]
    answers, workforce = weighed_for_training(answers, gold, coarsening(answers), outcome)
    apart, random_gold = independent(answers), gold.at_random()
    evidence = Evidence.of(apart, pairs, random_gold)
    overlap = judge_overlap(evidence)
    parameters, scores = learn(
        evidence, len(answers.annotators), overlap, training.between(0, 0.75)
    )
    of_pairs = {}
    if (
        len(evidence.edge) > ASKED_AGAIN * len(evidence.graph.first)
        and parameters.task_variance < ALIKE
    ):
        pooled = learn(evidence.by_pair(), len(answers.annotators), overlap, Training())[0]
        of_pairs = {"pair_variances": np.array([pooled.item_variance, pooled.task_variance])}
    if len(random_gold) < len(gold) or apart is not answers:
        evidence = Evidence.of(answers, pairs, gold)
    beliefs = _converged(evidence, parameters, scores, training.between(0.75, 0.95))
    graph, ties = evidence.graph, Ties.learn(apart, random_gold)
    difference = beliefs.scores[graph.first] - beliefs.scores[graph.second]
    arrays = parameters.arrays() | {
        "score": beliefs.scores,
        "score_variance": _score_variances(beliefs, parameters),
        "component": graph.component,
        "pair_key": graph.first * graph.n_items + graph.second,
        "pair_answers": evidence.answers_per_edge(),
        "pair_variance": beliefs.difference_variances(),
        "pair_precision": beliefs.edge_precision,
        "pair_slope": beliefs.edge_pull - beliefs.edge_precision * difference,
        **workforce.arrays(),
        "may_overrule": np.asarray(overlap is Overlap.INFORMATIVE),
        "tie_log_odds": np.asarray(ties.log_odds),
        "tie_evidence": ties.evidence,
    }
    model = Model(KIND, pairs.items, answers.annotators, arrays | of_pairs)
    if answers.is_machine.any():  # the scores forecast the models' verdicts, which a ranking doubts
        found = rank(model, answers, pairs, gold)
        ranked = np.array([found.score, found.high - found.score])
        model = replace(model, arrays={**model.arrays, "ranked": ranked})
    training.progress(1.0)
    return model


def rank(model: Model | None, answers: Answers, pairs: Pairs, gold: Truths) -> Ranking:
    """Scores from all the present answers and gold, under the model's parameters or a new fit's."""
    if model is None and len(answers):
        model = fit(answers, pairs, gold, Training())
    if model is None:
        parameters, start = (
            Parameters.untrained(len(answers.annotators)),
            np.zeros(len(pairs.items)),
        )
    else:
        answers = weighed(answers, Workforce.stored_in(model), answers.value[:, 0])
        parameters = Parameters.of(model, answers.annotators)
        start = np.append(model.arrays["score"], 0.0)[places_in(model.classes, pairs.items)]
    evidence = Evidence.of(answers, pairs, gold)
    if model is not None and "pair_variances" in model.arrays:
        evidence, (of_items, of_tasks) = evidence.by_pair(), model.arrays["pair_variances"]
        parameters = replace(parameters, item_variance=of_items, task_variance=of_tasks)
    parameters = _credited_to_items(parameters, evidence)
    is_random = gold.picked[pairs.first[gold.task] >= 0] == Picked.RANDOM
    evidence = evidence.with_models_apart(answers.is_machine, is_random)
    beliefs = _converged(evidence, parameters, start, Training())
    scores, counts = beliefs.scores, evidence.answers_per_edge()
    margin = INTERVAL_IN_DEVIATIONS * np.sqrt(_score_variances(beliefs, parameters))
    comparisons = evidence.graph.gathered(counts, counts).astype(np.intp)
    component = evidence.graph.component
    return Ranking(pairs.items, scores, scores - margin, scores + margin, component, comparisons)


def _credited_to_items(parameters: Parameters, evidence: Evidence) -> Parameters:
    """Move to the items that share of the tasks' variance which no loop of comparisons tests.

    Along a chain, a task's own lead looks just like a difference between its items. Left with the
    tasks, it would make the two ends of the chain come out level.
    """
    graph = evidence.graph
    n_spanning_tasks = graph.n_items - len(np.bincount(graph.component))
    untested = n_spanning_tasks / max(len(evidence.edge), 1)
    credited = CREDITED_SHARE * untested * parameters.task_variance
    return replace(
        parameters,
        item_variance=parameters.item_variance + credited / 2,
        task_variance=parameters.task_variance * (1 - untested) ** 2,
    )


def _converged(
    evidence: Evidence, parameters: Parameters, start: Floats, training: Training
) -> Beliefs:
    beliefs = Beliefs(evidence, parameters, start)
    for done in range(MOST_SWEEPS):
        training.progress(done / MOST_SWEEPS)
        if beliefs.sweep(parameters) < CONVERGED * np.sqrt(parameters.item_variance) and done > 2:
            break
    return beliefs


def _score_variances(beliefs: Beliefs, parameters: Parameters) -> Floats:
    graph = beliefs.evidence.graph
    return graph.score_variances(beliefs.edge_precision, parameters.item_variance, beliefs.cavities)
