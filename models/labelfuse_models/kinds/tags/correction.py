"""Corrects the log odds on random gold, by a logistic regression that is shrunk toward no change.

The scores were fitted without gold, so a gold task's own truth cannot leak into them.
"""

import numpy as np
from scipy.special import expit

from labelfuse_models.core.answers import Answers
from labelfuse_models.core.data import Floats, Indices, Mask
from labelfuse_models.kinds.tags.parameters import Annotators, Crowd, Tags
from labelfuse_models.kinds.tags.scoring import Scores, correct, weighted

SLOPE_SPREAD, SHARE_SPREAD, LEVEL_SPREAD = 0.15, 1.0, 0.3
TAG_SPREAD, TAG_PART_SPREAD = 0.7, 0.4
ANNOTATOR_SPREAD, ANNOTATOR_TICK_SPREAD = 0.08, 0.15
"""The priors' standard deviations."""
UNCOMPARED_WIDENING = 5.0
NARROW = 0.35
"""What the spreads are multiplied by, unless the full correction helps on held-out gold."""
STANDARD_ERRORS = (1.0, 4.0)
"""The gains on held-out gold between which the spreads widen to their full size."""
FOLDS, LEAST_GAIN, PLENTY_OF_GOLD = 4, 0.5, 500
MOST_STEPS, TOLERANCE = 150, 1e-6


def fit_correction(
    scores: Scores,
    answers: Answers,
    truth: Mask,
    people: Annotators,
    tags: Tags,
    n_compared: Indices,
) -> tuple[Annotators, Tags, Crowd]:
    """`answers` are those of the gold tasks.

    `n_compared` is how many of each annotator's answers their habits were learned from.
    """
    from scipy.optimize import minimize

    n_people, n_tags = len(answers.annotators), len(tags.prior)
    sizes = [2, 1, 2, n_tags, n_tags, n_tags, n_people, n_people]
    spreads = [SLOPE_SPREAD, SHARE_SPREAD, LEVEL_SPREAD, TAG_SPREAD, TAG_PART_SPREAD]
    spread = np.repeat([*spreads, TAG_PART_SPREAD, ANNOTATOR_SPREAD, ANNOTATOR_TICK_SPREAD], sizes)
    spread[-2 * n_people :] *= np.tile(1 + UNCOMPARED_WIDENING / (1 + n_compared), 2)
    weight, everything = answers.weight, np.ones(len(truth))
    cell, ticker = scores.cell, answers.annotator[scores.answer]
    share_of_cell = 1 / np.bincount(cell)[cell]

    def unpack(point: Floats) -> tuple[Annotators, Tags, Crowd]:
        slope, share, level, tag, off, on, own, tick = np.split(
            point * spread, np.cumsum(sizes[:-1])
        )
        return (
            people._replace(shift=own, tick_shift=tick),
            tags._replace(shift=level[0] + tag + off, tick_shift=level[1] + tag + on),
            Crowd(slope=1 + slope[0], tick_slope=1 + slope[1], share_slope=share[0]),
        )

    def losses(odds: Floats) -> Floats:
        return np.asarray((np.logaddexp(0, odds) - truth * odds).sum(axis=1))

    def cost(point: Floats, counted: Floats, width: float) -> tuple[float, Floats]:
        odds = correct(scores, answers, *unpack(point))
        loss = counted @ losses(odds) + point @ point / (2 * width**2)
        error = counted[:, None] * (expit(odds) - truth)
        of_answer, of_tick = error.sum(axis=1)[answers.task], error.ravel()[cell]
        ticked = of_tick * share_of_cell
        error.put(cell, 0)
        off, on = error.sum(axis=0), np.bincount(scores.tag, ticked, n_tags)
        gradient = [
            [np.vdot(error, scores.unticked), ticked @ scores.ticked],
            [ticked @ (scores.share - 0.5)],
            [off.sum(), on.sum()],
            off + on,
            off,
            on,
            np.bincount(answers.annotator, weighted(of_answer, weight), n_people),
            np.bincount(ticker, weighted(of_tick, weight, scores.answer), n_people),
        ]
        return float(loss), np.concatenate(gradient) * spread + point / width**2

    start = np.zeros(len(spread))

    def solve(counted: Floats, width: float) -> tuple[Annotators, Tags, Crowd]:
        options = {"maxiter": MOST_STEPS, "ftol": TOLERANCE}
        found = minimize(cost, start, (counted, width), "L-BFGS-B", jac=True, options=options)
        return unpack(found.x)

    if len(truth) >= PLENTY_OF_GOLD:
        return solve(everything, 1.0)
    gain = losses(correct(scores, answers, *unpack(start)))
    for fold in range(min(FOLDS, len(truth))):
        is_held_out = np.arange(len(truth)) % FOLDS == fold
        odds = correct(scores, answers, *solve(everything * ~is_held_out, 1.0))
        gain -= is_held_out * losses(odds)
    support = (gain.sum() - LEAST_GAIN) / (gain.std() * np.sqrt(len(gain)) + 1e-9)
    return solve(everything, float(np.interp(support, STANDARD_ERRORS, (NARROW, 1.0))))
