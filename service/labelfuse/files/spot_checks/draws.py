"""A draw from a labels file, and the code from which it can be made again."""

import re
from dataclasses import dataclass
from typing import Self

# Sheets outlive releases. If `spot_checks.draw` ever picks other tasks, give its draws a new
# prefix, and keep the old way of drawing for this one.
_PREFIX = "d1"
_CODE = re.compile(
    _PREFIX + r"-([0-9a-f]{8})(?:-(done|needs_annotations|needs_expert))?(-gold)?"
    r"-s([0-9]{1,10})-([0-9]{1,9})of([0-9]{1,9})"
)


@dataclass(frozen=True)
class Draw:
    fingerprint: str
    """Of the labels that it was drawn from."""
    status: str | None
    has_gold_file: bool
    seed: int
    size: int

    def code(self, turn: int) -> str:
        """Each row carries the whole draw, so any row may be moved or lost. Codes sort by turn.

        >>> Draw("3fa9c2d1", "done", False, 0, 200).code(6)
        'd1-3fa9c2d1-done-s0-007of200'
        """
        place = f"{turn + 1:0{len(str(self.size))}}of{self.size}"
        gold = "gold" if self.has_gold_file else None
        parts = [_PREFIX, self.fingerprint, self.status, gold, f"s{self.seed}", place]
        return "-".join(filter(None, parts))

    @classmethod
    def read(cls, code: str) -> tuple[Self, int]:
        """Give the draw, and the row's turn in it."""
        found = _CODE.fullmatch(code.lower())
        if found is None or not 1 <= int(found[5]) <= int(found[6]):
            raise ValueError(f"{code[:60]!r} is not a draw's code; leave that column as it was")
        fingerprint, status, gold, seed, turn, size = found.groups()
        return cls(fingerprint, status, bool(gold), int(seed), int(size)), int(turn) - 1
