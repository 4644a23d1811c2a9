"""Reads the true winners of comparisons, where no annotations say which items there are."""

from collections.abc import Sequence

from labelfuse.files.interpreting.answers import Answers
from labelfuse.files.interpreting.classes import Values
from labelfuse.files.interpreting.winners import pair_name, winner_of
from labelfuse.files.options import ReadOptions
from labelfuse.files.values import cells


class GoldWinners(Answers):
    def __init__(self, options: ReadOptions) -> None:
        super().__init__(options)
        self.classes = Values()
        self.pairs: dict[str, tuple[str, str]] = {}

    def truths(self, task: str, cell: str, sides: Sequence[str] = ()) -> dict[str, int]:
        """Without its sides a winner is taken as it stands, for the project to check."""
        if not cell or (any(sides) and cell not in sides and cells.is_unstated(cell)):
            return {}
        if any(sides):
            left, right = sides
            cell, task = winner_of(cell, left, right), task or pair_name(left, right)
            self.pairs[task] = left, right
        return {task: self.number([self.classes.index(cell)])}
