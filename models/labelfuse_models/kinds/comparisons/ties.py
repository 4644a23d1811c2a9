"""Whether a task is truly tied, as a two-class Dawid and Skene model of who answers "tie"."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.special import expit, logit

from labelfuse_models.core.answers import Answers, Truths
from labelfuse_models.core.data import Floats, Mask
from labelfuse_models.kinds.comparisons.pairs import TIE

NOTICED = 0.7
"""The prior chance that an annotator answers "tie" to a true tie."""
UNTRAINED_SHARE = 0.05
MOST_TIED = 0.3
"""Under a third, so that a tie is never the likeliest outcome before anyone has answered it."""
PRIOR_ANSWERS = 10.0
ROUNDS = 15


@dataclass(frozen=True)
class Ties:
    log_odds: float
    """That a task is tied, before its answers."""
    evidence: Floats
    """(annotators + 1, 3): what each outcome adds to the log-odds. The last row is a stranger's."""

    @classmethod
    def untrained(cls) -> Self:
        return cls.of_rates(UNTRAINED_SHARE, np.array([NOTICED]), np.array([UNTRAINED_SHARE / 3]))

    @classmethod
    def of_rates(cls, tied: float, noticed: Floats, imagined: Floats) -> Self:
        """`noticed` and `imagined` are the chances of answering "tie" with and without one."""
        noticed = np.maximum(noticed, imagined)
        decisive = np.log((1 - noticed) / (1 - imagined))
        evidence = np.stack([decisive, decisive, np.log(noticed / imagined)], axis=1)
        return cls(float(logit(tied)), evidence)

    def chance(self, heard: Floats, is_answered: Mask) -> Floats:
        """That each task is tied, given the sum of its answers' evidence."""
        tied = expit(self.log_odds + heard)
        return np.asarray(np.where(is_answered, tied, np.minimum(tied, MOST_TIED)))

    @classmethod
    def learn(cls, answers: Answers, random_gold: Truths) -> Self:
        said, who, task = answers.value[:, 0] == TIE, answers.annotator, answers.task
        answered = answers.per_task > 0

        def rates(share: Floats, usual: float) -> Floats:
            n = len(answers.annotators) + 1
            ties, all_ = np.bincount(who, share * said, n), np.bincount(who, share, n)
            usual = (ties.sum() + PRIOR_ANSWERS * usual) / (all_.sum() + PRIOR_ANSWERS)
            return np.asarray((ties + PRIOR_ANSWERS * usual) / (all_ + PRIOR_ANSWERS))

        # Without overlap nothing tells true ties from imagined ones, and this start is kept.
        rate = (said.sum() + UNTRAINED_SHARE * PRIOR_ANSWERS) / (len(said) + PRIOR_ANSWERS)
        everyone = np.ones(len(answers.annotators) + 1)
        ties = cls.of_rates(rate, everyone * max(NOTICED, rate), everyone * rate / 3)
        for _ in range(ROUNDS if said.any() else 1):
            heard = ties.evidence[who, answers.value[:, 0]]
            tied = expit(ties.log_odds + np.bincount(task, heard, answers.n_tasks))
            tied[random_gold.task] = random_gold.value == TIE
            share = (tied[answered].sum() + rate) / (answered.sum() + 1)
            ties = cls.of_rates(share, rates(tied[task], NOTICED), rates(1 - tied[task], rate / 3))
        return ties
