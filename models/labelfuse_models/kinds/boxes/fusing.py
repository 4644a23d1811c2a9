"""Makes one box of those that people drew around an object, and learns how well each draws.

An edge is off by its author's own margin, which is the same on all sides, plus noise with heavy
tails. Both are shares of the box's size, so the unit does not matter.
"""

import numpy as np

from labelfuse_models.core.data import Floats, Indices, sum_rows, sums
from labelfuse_models.kinds.boxes.box import corners
from labelfuse_models.kinds.structured.ballot import Ballot, Learned

USUAL_SPREAD, LEAST_SPREAD = 0.05, 0.005
PRIOR_BOXES = 5.0
TAILS = 3.0
"""The degrees of freedom of Student's t."""
MARGIN_TAKEN = 0.5
"""Only so much of a margin is taken off, since it is measured against others who have one too."""
ROUNDS = 3
_OUTWARD = np.array([-1, -1, 1, 1])


def fuse(ballot: Ballot, who: Indices, learned: Learned) -> Floats:
    """Give each candidate's corners. `who` has each answer's row in what was learned."""
    return _fused(ballot, corners(ballot.marks)[ballot.mark], who[ballot.answer], learned)[0]


def learn(ballot: Ballot, chances: Floats) -> Learned:
    drawn, who = corners(ballot.marks)[ballot.mark], ballot.answers.annotator[ballot.answer]
    people, learned = len(ballot.answers.annotators) + 1, dict[str, Floats]()
    counts = chances[ballot.candidate] * ballot.answers.weights[ballot.answer]
    for _ in range(ROUNDS):
        fused, weights = _fused(ballot, drawn, who, learned)
        # A box is measured against the others' alone, or the most trusted would seem ever better.
        rest = 1 - weights / sum_rows(ballot.candidate, weights, len(ballot))[ballot.candidate]
        fused, shown = fused[ballot.candidate], counts * (rest.min(axis=1) > 0.01)
        errors = (drawn - fused) / _sizes(fused) * _OUTWARD / np.maximum(rest, 0.01)
        errors, boxes = errors.clip(-0.3, 0.3), sums(who, shown, people) + PRIOR_BOXES
        margin = sums(who, errors.mean(axis=1) * shown, people) / boxes
        own = sums(who, np.abs(errors).mean(axis=1) * shown, people)
        crowd = (own.sum() + PRIOR_BOXES * USUAL_SPREAD) / (shown.sum() + PRIOR_BOXES)
        spread = np.maximum((own + PRIOR_BOXES * crowd) / boxes, LEAST_SPREAD)
        learned = {"margin": margin, "spread": spread}
    return learned


def _fused(ballot: Ballot, drawn: Floats, who: Indices, learned: Learned) -> tuple[Floats, Floats]:
    """Also give the weight of each vote's edges."""
    spread = learned["spread"][who, None] if learned else np.full((len(who), 1), USUAL_SPREAD)
    if learned:
        drawn = drawn - MARGIN_TAKEN * learned["margin"][who, None] * _sizes(drawn) * _OUTWARD
    precision = (ballot.answers.weights[ballot.answer, None] + 1e-9) / spread**2
    weights, firsts = precision * np.ones(4), ballot.candidate.searchsorted(np.arange(len(ballot)))
    for done in range(ROUNDS + 1):
        fused = np.add.reduceat(drawn * weights, firsts) / np.add.reduceat(weights, firsts)
        if done < ROUNDS:
            own = fused[ballot.candidate]
            weights = precision / (TAILS + ((drawn - own) / (_sizes(own) * spread)) ** 2)
    return fused, weights


def _sizes(boxes: Floats) -> Floats:
    """The width or the height, for each edge."""
    return np.abs(boxes[:, [2, 3, 2, 3]] - boxes[:, [0, 1, 0, 1]])
