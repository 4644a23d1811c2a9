"""Gathers an image's boxes into objects, each with at most one box of an annotator."""

from collections.abc import Sequence

import numpy as np

from labelfuse_models.core.data import Floats
from labelfuse_models.kinds.boxes.box import corners, iou
from labelfuse_models.kinds.structured.ballot import SAME, Proposal
from labelfuse_models.kinds.structured.estimate import Parts

LOOSE = SAME + 1
"""The shape of a box that is meant for an object, and would not count as right."""
CLOSE_OVERLAP, LEAST_OVERLAP = 0.5, 0.4
OTHER_CLASS = 0.9
"""A box of another class seems so much further off, which keeps a rider apart from a bicycle."""
_ROWS_AT_ONCE = 256


def propose(answers: Sequence[Parts]) -> Proposal:
    """The box that the others back best seeds an object, and takes the nearest of each answer."""
    candidates, votes = proposal = Proposal([], [])
    if not (boxes := [box for answer in answers for box in answer]):
        return proposal
    sizes = [len(one) for one in answers if one]
    author, firsts = np.repeat(np.arange(len(sizes)), sizes).tolist(), np.cumsum(sizes) - sizes
    edges, classes = corners(boxes), np.array([one.column for one in boxes])

    def nearness(start: int, size: int) -> Floats:
        rows = slice(start, start + size)
        return iou(edges[rows], edges) * np.where(classes[rows, None] == classes, 1, OTHER_CLASS)

    backing, first_rows = [], nearness(0, _ROWS_AT_ONCE)
    for start in range(0, len(boxes), _ROWS_AT_ONCE):
        near = nearness(start, _ROWS_AT_ONCE) if start else first_rows
        backing.append((np.maximum.reduceat(near, firsts, axis=1) ** 2).sum(axis=1))
    is_free, n_objects = np.ones(len(boxes), dtype=np.bool_), 0
    for seed in np.argsort(-np.concatenate(backing).round(9), kind="stable").tolist():
        if not is_free[seed]:
            continue
        near = first_rows[seed] if seed < _ROWS_AT_ONCE else nearness(seed, 1)[0]
        members: dict[int, tuple[float, int]] = {}
        around = ((near >= LEAST_OVERLAP) & is_free).nonzero()[0]
        if len(around) > _ROWS_AT_ONCE:  # in a heap of boxes, look only at each answer's nearest
            nearest = [
                at + (near * is_free)[at : at + n].argmax()
                for at, n in zip(firsts, sizes, strict=True)
            ]
            around = np.intersect1d(around, nearest)
        for one, overlap in zip(around.tolist(), near[around].tolist(), strict=True):
            if overlap > members.get(author[one], (0,))[0]:
                members[author[one]] = (overlap, one)
        members[author[seed]] = (1.0, seed)
        for column in sorted({boxes[one].column for _, one in members.values()}):
            for overlap, one in members.values():
                votes += (len(candidates) // 3, one, LOOSE * (overlap < CLOSE_OVERLAP))
            candidates += (n_objects, n_objects + 1, column)
        for _, one in members.values():
            is_free[one] = False
        n_objects += 1
    return proposal
