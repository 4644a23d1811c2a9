"""Boxes as the shared model sees them."""

from collections.abc import Sequence

import numpy as np

from labelfuse_models.core.data import Floats, Indices, Mask
from labelfuse_models.kinds.boxes import clusters, fusing
from labelfuse_models.kinds.boxes.box import Box, corners, iou
from labelfuse_models.kinds.structured.ballot import Ballot, Hearing, Learned, Proposal
from labelfuse_models.kinds.structured.calibration import Calibration
from labelfuse_models.kinds.structured.estimate import Parts
from labelfuse_models.kinds.structured.form import Form, f1, paired_off
from labelfuse_models.kinds.structured.habits import Story

SAME_OBJECT = 0.5
"""The IoU from which a box counts as right."""
DIGITS = 5
"""Of the box's size, to which its coordinates are rounded."""


class BoxForm(Form):
    part_type = Box
    story = Story(
        misses=(0.08, 0.6),
        hard=0.3,
        invention=0.1,
        shapes=(0.95, 0.05),
        rarities=(2.0, 1.0),
        prior=-1.5,
        damping=0.2,
        parts_per_task=2,
    )
    calibration = Calibration((-0.1, 0.8, 0.6))

    def propose(self, answers: Sequence[Parts]) -> Proposal:
        return clusters.propose(answers)

    def learn(self, ballot: Ballot, chances: Floats) -> Learned:
        return fusing.learn(ballot, chances)

    def parts(self, hearing: Hearing, candidates: Indices, is_chosen: Mask) -> list[Box]:
        table = fusing.fuse(hearing.ballot, hearing.who, hearing.learned)[candidates]
        table[:, 2:] -= table[:, :2]
        scale = 10.0 ** (DIGITS - np.ceil(np.log10(table[:, 2:].min(axis=1, keepdims=True))))
        columns = hearing.ballot.class_[candidates].tolist()
        rounded = (table * scale).round() / scale + 0  # adding makes -0.0 into 0.0
        return list(map(Box, *rounded.T.tolist(), columns))

    def pairs(self, one: Parts, other: Parts, least: float = SAME_OBJECT) -> list[tuple[int, int]]:
        if not (one and other):
            return []
        is_alike = np.equal.outer([box.column for box in one], [box.column for box in other])
        return paired_off(iou(corners(one), corners(other)) * is_alike, least)

    def similarity(self, one: Parts, other: Parts) -> float:
        return f1(len(self.pairs(one, other)), one, other)

    def traits(self, learned: Learned, shapes: Floats) -> dict[str, Floats]:
        return {"edge_error": learned["spread"], "margin": learned["margin"]}
