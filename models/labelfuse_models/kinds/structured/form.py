"""What a kind with parts brings to the shared model."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, ClassVar

from labelfuse_models.core.data import Floats, Indices, Mask
from labelfuse_models.kinds.structured.ballot import Ballot, Hearing, Learned, Proposal
from labelfuse_models.kinds.structured.calibration import Calibration
from labelfuse_models.kinds.structured.estimate import Parts
from labelfuse_models.kinds.structured.habits import Story


class Form(ABC):
    """A part is a tuple whose `column` is that of its class."""

    part_type: ClassVar[type[Any]]
    story: ClassVar[Story]
    calibration: ClassVar[Calibration]

    @abstractmethod
    def propose(self, answers: Sequence[Parts]) -> Proposal:
        """Lay one task's answers side by side."""

    @abstractmethod
    def parts(self, hearing: Hearing, candidates: Indices, is_chosen: Mask) -> list[Any]:
        """Write out these candidates from the marks that are meant for them."""

    @abstractmethod
    def pairs(self, one: Parts, other: Parts) -> list[tuple[int, int]]:
        """Pair off the parts that count as the same."""

    @abstractmethod
    def similarity(self, one: Parts, other: Parts) -> float:
        """Say from 0 to 1 how well two answers agree."""

    def is_same(self, one: Parts, other: Parts) -> bool:
        return len(one) == len(other) and (one == other or len(self.pairs(one, other)) == len(one))

    def signature(self, part: Any) -> str:
        """Spell a part so that those which count as the same mostly come out alike."""
        return repr(part)

    def order(self, part: Any) -> Any:
        """The key by which a label's parts are sorted."""
        return part

    def learn(self, ballot: Ballot, chances: Floats) -> Learned:
        return {}

    def lean(self, ballot: Ballot) -> Floats | float:
        """Add to each candidate's log odds what the votes alone do not say."""
        return 0.0

    def choose(self, hearing: Hearing, log_odds: Floats, chances: Floats) -> tuple[Mask, Mask]:
        """Mark the label's candidates, and those that they displaced."""
        return hearing.ballot.rivals.choose(chances, log_odds > 0)

    def traits(self, learned: Learned, shapes: Floats) -> dict[str, Floats]:
        """Give further figures by annotator, for the report."""
        return {}


def f1(common: int, one: Parts, other: Parts) -> float:
    """
    >>> f1(1, ("a",), ("a", "b", "c")), f1(0, (), ())
    (0.5, 1.0)
    """
    return 2 * common / (len(one) + len(other)) if one or other else 1.0


def paired_off(overlaps: Floats, least: float) -> list[tuple[int, int]]:
    """Pair as many rows with columns, one to one, as overlap by at least so much."""
    rows, columns = (is_enough := overlaps >= least).nonzero()
    pairs = list(
        zip(rows[: len(overlaps) + 1].tolist(), columns[: len(overlaps) + 1].tolist(), strict=True)
    )
    if len(rows) == len(dict(pairs)) == len({column for _, column in pairs}):
        return pairs
    from scipy.optimize import linear_sum_assignment  # it is slow to import, and seldom needed

    rows, columns = linear_sum_assignment(is_enough * (len(overlaps) + overlaps), maximize=True)
    return [one for one in zip(rows.tolist(), columns.tolist(), strict=True) if is_enough[one]]
