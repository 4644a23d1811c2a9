"""What annotators' work on a project's other questions says of their answers to one of them.

It is kept to what every kind of question can count: how often an answer matches gold or others'.
"""

import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from heapq import nsmallest
from typing import NamedTuple, Self

GOLD_WORTH = 2
PRIOR_INFORMATION = 2.5
"""About ten answers, which pull an annotator's lead toward the crowd's."""
LEEWAY, STEEPNESS = 0.1, 1.5
OWN_ANSWERS = 40
"""With so many comparable answers to the question itself, the others count half."""
MOST_DOUBTED, LEAST_WEIGHT = 2_000, 0.05


class Matches(NamedTuple):
    """One annotator's counts on one question. A partial match counts in part."""

    on_gold: int
    right_on_gold: float
    shared: int
    """About how many of their tasks someone else answered too."""
    agreement: float

    @classmethod
    def of(cls, counts: Mapping[str, int], full_credit: int) -> Self:
        """`counts` has the `FIELDS` of `AnnotatorCounts`, each summed over the classes."""
        agreement = counts["agreeing_pairs"] / full_credit / max(counts["pairs"], 1)
        shared = min(counts["given"], counts["pairs"])
        return cls(counts["on_gold"], counts["right_on_gold"] / full_credit, shared, agreement)


def trust(questions: Sequence[Mapping[str, Matches]]) -> list[dict[str, float]]:
    """For each question, give the weights under 1 of those who trail the crowd on the others."""
    leads = list(map(_leads, questions))
    surplus, information = defaultdict[str, float](float), defaultdict[str, float](float)
    for who, (ahead, known) in (pair for one in leads for pair in one.items()):
        surplus[who] += ahead
        information[who] += known

    def weights(
        own: Mapping[str, Matches], own_leads: Mapping[str, tuple[float, float]]
    ) -> dict[str, float]:
        found = {}
        for who in surplus:
            ahead, known = own_leads.get(who, (0, 0))
            lead = (surplus[who] - ahead) / (information[who] - known + PRIOR_INFORMATION)
            seen = own[who].shared + GOLD_WORTH * own[who].on_gold if who in own else 0
            weight = math.exp(STEEPNESS * (lead + LEEWAY) * OWN_ANSWERS / (OWN_ANSWERS + seen))
            if weight < 0.975:
                found[who] = max(round(20 * weight) / 20, LEAST_WEIGHT)
        return {
            who: found[who] for who in sorted(nsmallest(MOST_DOUBTED, found, found.__getitem__))
        }

    return list(map(weights, questions, leads))


def _leads(question: Mapping[str, Matches]) -> dict[str, tuple[float, float]]:
    """Give each one's matches beyond the crowd's rate, and their variance.

    The ratio of the two is about their lead in log odds.
    """
    leads = dict.fromkeys(question, (0.0, 0.0))
    by_gold = {
        who: (GOLD_WORTH * one.right_on_gold, GOLD_WORTH * one.on_gold)
        for who, one in question.items()
    }
    by_others = {who: (one.shared * one.agreement, one.shared) for who, one in question.items()}
    for tally in (by_gold, by_others):
        hits, trials = (sum(one[side] for one in tally.values()) for side in (0, 1))
        rate = (hits + 1) / (trials + 2)
        for who, (matched, tried) in tally.items():
            ahead, known = leads[who]
            leads[who] = (ahead + matched - tried * rate, known + tried * rate * (1 - rate))
    return leads
