"""All that is known of a campaign: its tasks in groups, and the ledger of the expert's draws."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from enum import IntEnum
from typing import Self

import numpy as np

from labelfuse_models.core.data import Floats, Indices, Mask
from labelfuse_models.core.stopping import DONE, StopRule

BANDS = 200
"""Tasks are grouped by their confidence, in so many equal steps."""
NEVER = 2**31 - 1
"""As a round, it is after every draw."""


class Verdict(IntEnum):
    """What the expert made of a drawn label."""

    RIGHT = 0
    WRONG = 1
    CANNOT_TELL = 2
    AWAITED = 3


@dataclass(frozen=True)
class Groups:
    """Tasks without gold. The tasks of one group are alike in all of these."""

    size: Indices
    confidence: Floats
    status: Indices
    label_since: Indices
    """The first round of draws that met their present label. NEVER if nobody has answered them."""
    done_since: Indices
    """The first round that met them as done with that label, or NEVER."""

    @classmethod
    def of(cls, rows: Sequence[Sequence[float]]) -> Self:
        size, confidence, *others = np.array(rows, np.float64).reshape(-1, len(fields(cls))).T
        return cls(size.astype(np.intp), confidence, *(one.astype(np.intp) for one in others))

    @property
    def is_done(self) -> Mask:
        return np.asarray(self.status == DONE)

    @property
    def is_labelled(self) -> Mask:
        return np.asarray(self.label_since != NEVER)

    def where(self, keep: Mask) -> Self:
        return type(self)(*(getattr(self, field.name)[keep] for field in fields(self)))

    def __add__(self, other: Self) -> Self:
        columns = ([getattr(one, field.name) for one in (self, other)] for field in fields(self))
        return type(self)(*map(np.concatenate, columns))


@dataclass(frozen=True)
class Draws:
    """Each array has an entry for each draw, oldest first. `bound.py` says what the bets mean."""

    round: Indices
    covers_open: Mask
    """Whether its round bet on every label, or on the done ones alone."""
    level: Floats
    """Its round took the exposure of each label that it covered toward this."""
    step: Floats
    """The share of the way there that this draw made."""
    stake: Floats
    exposure: Floats
    """Of the drawn label, with this draw."""
    confidence: Floats
    """Of the drawn label. NaN where the draw says nothing of a label, as with gold."""
    verdict: Indices

    @classmethod
    def of(cls, rows: Sequence[Sequence[float | None]]) -> Self:
        table = np.array(rows, np.float64).reshape(-1, len(fields(cls))).T
        rounds, covers, level, step, stake, exposure, confidence, verdict = table
        bets = (covers > 0, level, step, stake, exposure)
        return cls(rounds.astype(np.intp), *bets, confidence, verdict.astype(np.intp))

    def __len__(self) -> int:
        return len(self.round)

    @property
    def n_answered(self) -> int:
        """Those that checked a label. The others had their gold already."""
        return int(((self.verdict != Verdict.AWAITED) & ~np.isnan(self.confidence)).sum())

    @property
    def is_checked(self) -> Mask:
        return (self.verdict <= Verdict.WRONG) & ~np.isnan(self.confidence)


@dataclass(frozen=True)
class Campaign:
    n_tasks: int
    free: Groups
    """The tasks that have never been drawn."""
    awaited: Groups
    """Those that have been drawn and await their answer, each as a group of its own."""
    awaited_draw: Indices
    """Where each of those first is in `draws`."""
    unknowable: int
    """How many more the expert could not tell. All the other tasks have gold."""
    draws: Draws
    round: int
    """The latest round that has begun."""
    rule: StopRule
    target_accuracy: float | None
    random_gold: int
    """How many tasks have random gold, or have been drawn for it."""
    crowd_is_working: bool
    """If so, open tasks may yet be settled without the expert."""

    @property
    def without_gold(self) -> Groups:
        return self.free + self.awaited

    def with_status(self, status: int) -> Self:
        """Leave out the other tasks without gold. The caller sets `n_tasks`."""
        free, is_kept = self.free.where(self.free.status == status), self.awaited.status == status
        awaited, draws = self.awaited.where(is_kept), self.awaited_draw[is_kept]
        return replace(self, free=free, awaited=awaited, awaited_draw=draws)
