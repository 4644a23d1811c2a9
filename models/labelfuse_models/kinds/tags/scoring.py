"""The log odds of each tag of each task, from that task's answers."""

from typing import NamedTuple

import numpy as np
from scipy.special import logit

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.kinds.tags.parameters import Annotators, Crowd, Tags

VOTE_SLOPE, VOTE_SMOOTHING = 1.5, 0.3
LEAN_SHIFT = 1.35
"""What a full lean adds to the log odds of a tag that somebody ticked."""
LEAN_DOUBT = 0.2
"""The share of the evidence against an unticked tag that a full lean takes away."""
LEAN_DAMPING, UNDAMPED_ANSWERS = 0.15, 3
LEAN_CAUTION = 0.5
"""The share of positive log odds that a full lean takes away, since people err together."""
JUST_OFF = -0.1
"""Only gold can turn on a tag that nobody ticked."""


class Scores(NamedTuple):
    """The log odds before gold corrects them. A *cell* is one tag of one task."""

    unticked: Floats
    """(tasks, tags): the log odds if nobody ticked the cell."""
    answer: Indices
    """This and the rest have an entry for each tick."""
    tag: Indices
    cell: Indices
    ticked: Floats
    """The log odds, which are the same for all ticks of a cell."""
    share: Floats
    """The cell's share of the vote."""


def weighted(values: Floats, weight: Floats | None, answer: Indices | None = None) -> Floats:
    """`values` has an entry for each answer, or for each of `answer`."""
    if weight is None:
        return values
    return values * (weight if answer is None else weight[answer])


def score(answers: Answers, people: Annotators, tags: Tags, lean: float) -> Scores:
    weight = answers.weight
    vote_weight = weighted(people.vote_weight[answers.annotator], weight)
    answer, tag = answers.value.nonzero()
    task, who = answers.task[answer], answers.annotator[answer]
    cell = task * len(tags.prior) + tag

    total_weight = np.bincount(answers.task, vote_weight)[task]
    yes = np.bincount(cell, vote_weight[answer])[cell] + VOTE_SMOOTHING
    share = yes / (total_weight + 2 * VOTE_SMOOTHING)

    notice = people.attention[who] * tags.visibility[tag]
    slip = people.eagerness[who] * tags.lure[tag] + people.carelessness[who]
    # A tick replaces its annotator's silence, whose log likelihood ratio is -notice.
    tick_evidence = weighted(np.log(np.expm1(slip + notice) / np.expm1(slip)), weight, answer)
    attention = weighted(people.attention[answers.annotator], weight)
    silence = np.bincount(answers.task, attention, answers.n_tasks)[:, None] * tags.visibility
    evidence = np.bincount(cell, tick_evidence)[cell] - silence.take(cell)
    if lean:
        evidence /= 1 + lean * LEAN_DAMPING * np.maximum(total_weight - UNDAMPED_ANSWERS, 0)
        silence *= 1 - lean * LEAN_DOUBT

    modelled = tags.prior[tag] + evidence
    ticked = modelled + tags.vote_weight[tag] * (VOTE_SLOPE * logit(share) - modelled)
    if lean:
        ticked += lean * LEAN_SHIFT
        ticked = np.minimum(ticked, ticked * (1 - lean * LEAN_CAUTION))
    return Scores(np.minimum(tags.prior - silence, JUST_OFF), answer, tag, cell, ticked, share)


def correct(
    scores: Scores,
    answers: Answers,
    people: Annotators,
    tags: Tags,
    crowd: Crowd,
) -> Floats:
    """Apply what gold has taught, and return the log odds: (tasks, tags)."""
    weight = answers.weight
    tick_shift = weighted(people.tick_shift[answers.annotator], weight)[scores.answer]
    ticked = crowd.tick_slope * scores.ticked + crowd.share_slope * (scores.share - 0.5)
    ticked += tags.tick_shift[scores.tag] + np.bincount(scores.cell, tick_shift)[scores.cell]
    odds = crowd.slope * scores.unticked + tags.shift
    odds.put(scores.cell, ticked)
    shift = weighted(people.shift[answers.annotator], weight)
    odds += np.bincount(answers.task, shift, answers.n_tasks)[:, None]
    return odds


def uncorrected(scores: Scores) -> Floats:
    """The log odds without gold: (tasks, tags). This overwrites `scores.unticked`."""
    scores.unticked.put(scores.cell, scores.ticked)
    return scores.unticked
