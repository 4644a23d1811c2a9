"""Trains a model of tags: habits from the crowd's agreement, then a correction from gold."""

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from labelfuse_models.core.answers import Answers, Truths, Values
from labelfuse_models.core.data import Floats, Indices, Mask
from labelfuse_models.core.model import Model, Training
from labelfuse_models.kinds.tags import balance, parameters
from labelfuse_models.kinds.tags.correction import fit_correction
from labelfuse_models.kinds.tags.habits import Tally, fit_habits
from labelfuse_models.kinds.tags.parameters import Annotators, Crowd, Tags
from labelfuse_models.kinds.tags.rivals import find_rivals
from labelfuse_models.kinds.tags.scoring import correct, score
from labelfuse_models.kinds.tags.tasks import blocks, of_tasks, sample
from labelfuse_models.workforce.values import Coarsening, weighed_for_training

LEAST_VOTE_WEIGHT, LEANING_VOTE_WEIGHT = 0.05, 0.6
UNEVEN_SHARE = 0.3
"""How far uneven annotators alone move the vote's weight from the first to the second."""
HALF_TRUST_TICKS, HALF_LEAN_TICKS = 500, 30
"""The ticks on shared tasks at which the fit, and the lean, have half of their full weight."""
EXPECTED_AGREEMENTS, FEW_AGREEMENTS = 5, 0.25
COMMON_SETS = 30


def coarsening(answers: Answers) -> Coarsening:
    """Each of the commonest sets is a class, and the others are spread over as many again."""

    def codes(values: Values) -> Indices:
        numbers = np.random.default_rng(0).integers(2**40, size=values.shape[1])
        return np.asarray(csr_array(values) @ numbers)

    found, uses = np.unique(codes(answers.value), return_counts=True)
    common = np.sort(found[np.argsort(-uses, kind="stable")[:COMMON_SETS]])

    def class_of(values: Values) -> Indices:
        code = codes(values)
        rare = len(common) + code % COMMON_SETS
        return np.where(np.isin(code, common), common.searchsorted(code), rare)

    return Coarsening(len(common) + COMMON_SETS, class_of)


def fit(answers: Answers, gold: Truths, classes: tuple[str, ...], training: Training) -> Model:
    """`answers.value` and `gold.value` have a column of booleans for each of `classes`."""
    answers, workforce = weighed_for_training(answers, gold, coarsening(answers))
    is_shared = np.bincount(answers.task, answers.weight, answers.n_tasks) > 1.5
    people, tags, lean = _learn_from_agreement(answers, is_shared, training.between(0, 0.8))
    crowd, rivals = Crowd(), find_rivals(answers, gold.value)
    gold = gold.where(answers.per_task[gold.task] > 0)
    if len(fair := gold.at_random()):
        fair = fair.where(sample(of_tasks(answers, fair.task), training.seed))
        golden = of_tasks(answers, fair.task)
        n_compared = np.bincount(
            answers.annotator[is_shared[answers.task]], minlength=len(answers.annotators)
        )
        scores = score(golden, people, tags, lean)
        people, tags, crowd = fit_correction(scores, golden, fair.value, people, tags, n_compared)
    crowd = crowd._replace(lean=lean)
    training.progress(0.9)
    is_shared[fair.task] = True
    arrays = _measure(answers, is_shared, gold, people, tags, crowd)
    arrays |= {"annotators": np.array(people), "tags": np.array(tags), "crowd": np.array(crowd)}
    training.progress(1.0)
    return Model(
        "tags", classes, answers.annotators, {**arrays, **workforce.arrays(), "rivals": rivals}
    )


def _learn_from_agreement(
    answers: Answers, is_shared: Mask, training: Training
) -> tuple[Annotators, Tags, float]:
    rate = (np.count_nonzero(answers.value) + 0.5) / (answers.value.size + 1)
    shared = answers if is_shared.all() else of_tasks(answers, np.flatnonzero(is_shared))
    n_ticks = np.count_nonzero(shared.value)
    if not n_ticks or _records_only_objections(answers):
        n_tags = answers.value.shape[1]
        prevalence = (np.count_nonzero(answers.value, axis=0) + 2 * rate) / (len(answers) + 2)
        tags = parameters.usual_tags(n_tags, rate)._replace(prior=logit(prevalence))
        return parameters.usual_annotators(len(answers.annotators), rate), tags, 0.0
    uneven = balance.unevenness(shared)
    habits = fit_habits(shared, uneven, training)
    trust = n_ticks / (n_ticks + HALF_TRUST_TICKS)
    lean = uneven * balance.missing(habits.tally)
    least = LEAST_VOTE_WEIGHT + max(lean, UNEVEN_SHARE * uneven) * (
        LEANING_VOTE_WEIGHT - LEAST_VOTE_WEIGHT
    )
    vote_weight = np.full(len(habits.tags.prior), 1 - trust * (1 - least))
    return (
        habits.people._replace(vote_weight=balance.vote_weights(habits.tally)),
        habits.tags._replace(vote_weight=vote_weight),
        lean * n_ticks / (n_ticks + HALF_LEAN_TICKS),
    )


def _records_only_objections(answers: Answers) -> bool:
    """Whether a second answer seems to be stored only where it differs from the first.

    Far fewer shared tasks are then unanimous than if their answers came from unrelated tasks.
    """
    size = answers.per_task[answers.per_task > 0]
    if (size == 1).all() or (size > 1).all():
        return False
    packed = np.ascontiguousarray(np.packbits(answers.value, axis=1))
    _, kind = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_inverse=True)
    first = np.cumsum(size) - size
    is_unanimous = np.minimum.reduceat(kind, first) == np.maximum.reduceat(kind, first)
    frequency = np.bincount(kind) / len(kind)
    sizes, counts = np.unique(size[size > 1], return_counts=True)
    by_chance = sum(n * (frequency**one).sum() for one, n in zip(sizes, counts, strict=True))
    agreements = np.count_nonzero(is_unanimous[size > 1])
    return bool(by_chance >= EXPECTED_AGREEMENTS and agreements < FEW_AGREEMENTS * by_chance)


def _measure(
    answers: Answers,
    is_checked: Mask,
    gold: Truths,
    people: Annotators,
    tags: Tags,
    crowd: Crowd,
) -> dict[str, Floats]:
    """Count each annotator's errors against gold or the final probabilities, on checked tasks."""
    size = len(answers.annotators)
    counts = np.zeros((4, size))
    for tasks, block in blocks(answers):
        block = block.where(is_checked[tasks][block.task])
        scores = score(block, people, tags, crowd.lean)
        belief = expit(correct(scores, block, people, tags, crowd))
        known = gold.where((gold.task >= tasks.start) & (gold.task < tasks.stop))
        belief[known.task - tasks.start] = known.value
        present, is_right = belief.sum(axis=1)[block.task], belief.take(scores.cell)
        who = block.annotator[scores.answer]
        counts[0] += np.bincount(block.annotator, present, size)
        counts[1] += np.bincount(block.annotator, belief.shape[1] - present, size)
        counts[2] += np.bincount(who, is_right, size)
        counts[3] += np.bincount(who, 1 - is_right, size)
    recall, false_rate = Tally(*counts).rates()
    return {"recall": recall, "false_rate": false_rate}
