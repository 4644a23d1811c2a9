"""Transcripts as the shared model sees them."""

from collections.abc import Sequence

import numpy as np
from rapidfuzz.distance import Levenshtein

from labelfuse_models.core.data import Floats, Indices, Mask, sums
from labelfuse_models.kinds.structured.ballot import Ballot, Hearing, Learned, Proposal
from labelfuse_models.kinds.structured.calibration import Calibration
from labelfuse_models.kinds.structured.estimate import Parts
from labelfuse_models.kinds.structured.form import Form
from labelfuse_models.kinds.structured.habits import Story
from labelfuse_models.kinds.transcripts import alignment, words, writing
from labelfuse_models.kinds.transcripts.words import Word

LONG_WORDS, USUAL_LENGTH = 0.5, 4.5
"""People seldom agree on a long word by mishearing, so its log odds rise with its log length."""


class TranscriptForm(Form):
    part_type = Word
    story = Story(
        misses=(0.02, 0.2),
        hard=0.15,
        invention=0.03,
        shapes=(0.87, 0.06, 0.07),
        rarities=(2.0, 2.0, 1.0),
        prior=-3.4,
        damping=0.3,
        parts_per_task=10,
    )
    calibration = Calibration((-0.1, 0.8, 0.8))

    def propose(self, answers: Sequence[Parts]) -> Proposal:
        return alignment.propose(answers)

    def learn(self, ballot: Ballot, chances: Floats) -> Learned:
        return writing.learn(ballot)

    def lean(self, ballot: Ballot) -> Floats:
        lengths = np.array([len(one[0]) + 1 for one in ballot.marks])[ballot.mark] * ballot.is_for
        total, backers = (
            sums(ballot.candidate, it, len(ballot)) for it in (lengths, ballot.is_for)
        )
        # Stray words come of aligning many answers. Between two, a gap is most often a miss.
        few = -self.story.prior / np.maximum(ballot.heard, 1)[ballot.task]
        return np.asarray(LONG_WORDS * np.log(total / backers / USUAL_LENGTH) + few)

    def choose(self, hearing: Hearing, log_odds: Floats, chances: Floats) -> tuple[Mask, Mask]:
        return writing.whole_where_unlike(hearing, *super().choose(hearing, log_odds, chances))

    def parts(self, hearing: Hearing, candidates: Indices, is_chosen: Mask) -> list[Word]:
        return writing.as_written(hearing, candidates, is_chosen)

    def signature(self, part: Word) -> str:
        return part.key

    def order(self, part: Word) -> int:
        return 0  # they stay in the order of their slots

    def pairs(self, one: Parts, other: Parts) -> list[tuple[int, int]]:
        blocks = Levenshtein.editops(words.keys(one), words.keys(other)).as_matching_blocks()
        return [(a + step, b + step) for a, b, size in blocks for step in range(size)]

    def similarity(self, one: Parts, other: Parts) -> float:
        return words.similarity(one, other)

    def traits(self, learned: Learned, shapes: Floats) -> dict[str, Floats]:
        return {"wrong_words": 1 - shapes[:, 0]}
