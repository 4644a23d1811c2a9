"""Spans as the shared model sees them."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from labelfuse_models.core.data import Floats, Indices, Mask
from labelfuse_models.kinds.spans import candidates
from labelfuse_models.kinds.spans.span import Span
from labelfuse_models.kinds.structured.ballot import Hearing, Learned, Proposal
from labelfuse_models.kinds.structured.calibration import Calibration
from labelfuse_models.kinds.structured.estimate import Parts
from labelfuse_models.kinds.structured.form import Form, f1, paired_off
from labelfuse_models.kinds.structured.habits import Story

LEAST_OVERLAP = 0.5
"""For two annotators to agree on a span."""
LEAST_CHANCE = 0.3


class SpanForm(Form):
    part_type = Span
    story = Story(
        misses=(0.2, 0.7),
        hard=0.15,
        invention=0.2,
        shapes=(0.8, 0.09, 0.09, 0.02),
        rarities=(1.5, 0.5, 0.0, 0.0),
        prior=-0.5,
        damping=0.1,
        parts_per_task=2,
    )
    calibration = Calibration((-0.6, 0.62, 0.55))

    def propose(self, answers: Sequence[Parts]) -> Proposal:
        return candidates.propose(answers)

    def choose(self, hearing: Hearing, log_odds: Floats, chances: Floats) -> tuple[Mask, Mask]:
        return hearing.ballot.rivals.choose(chances, (log_odds > 0) & (chances > LEAST_CHANCE))

    def parts(self, hearing: Hearing, candidates: Indices, is_chosen: Mask) -> list[Span]:
        """Take the edging that most people gave, and the least where they are even."""
        ballot = hearing.ballot
        marks, merit = ballot.marks, hearing.merit[ballot.mark_answer].tolist()

        def written(backers: list[int]) -> Span:
            weights = defaultdict[Span, float](float)
            for one in backers:
                weights[marks[one]] += merit[one]
            if len(weights) == 1:
                return next(iter(weights))
            return min(weights, key=lambda one: (-weights[one], one.end - one.start, one))

        return list(map(written, ballot.backers(candidates)))

    def pairs(self, one: Parts, other: Parts) -> list[tuple[int, int]]:
        place = {span.key: at for at, span in enumerate(other)}
        return [(at, place.pop(span.key)) for at, span in enumerate(one) if span.key in place]

    def signature(self, part: Span) -> str:
        return repr(part.key)

    def similarity(self, one: Parts, other: Parts) -> float:
        if not (one and other):
            return f1(0, one, other)
        ours, theirs = np.array(one).T[:, :, None], np.array(other).T[:, None]
        common = np.minimum(ours[1], theirs[1]) - np.maximum(ours[0], theirs[0])
        union = np.maximum(ours[1], theirs[1]) - np.minimum(ours[0], theirs[0])
        overlaps = common / union * (ours[2] == theirs[2])
        return f1(len(paired_off(overlaps, LEAST_OVERLAP)), one, other)

    def traits(self, learned: Learned, shapes: Floats) -> dict[str, Floats]:
        return {
            "too_short": shapes[:, candidates.SHORTER],
            "too_long": shapes[:, candidates.LONGER],
        }
