"""Reads a cell that says which of two items is better."""

import re
from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from typing import Any, ClassVar

from labelfuse_models.cells import choices
from labelfuse_models.cells.reader import BadCell, ChoiceReader, Source
from labelfuse_models.cells.spelling import class_key, fold, is_unstated
from labelfuse_models.kinds.sides import TIES, outcomes

_SIDES = (
    *(("left", "right"), ("first", "second")),
    *(
        (f"{thing}{left}", f"{thing}{right}")
        for thing in ("item", "model", "option", "response", "answer", "text", "image", "audio")
        for left, right in (("_left", "_right"), ("_a", "_b"), ("_1", "_2"), ("1", "2"))
    ),
    *(("left_item", "right_item"), ("winner", "loser"), ("chosen", "rejected")),
)
_LEFT, _RIGHT, _TIE = range(3)
_WORDS = {
    **dict.fromkeys(
        (*TIES, "equal", "same", "both", "=", "tie_(bothbad)", "both_good", "both_bad"), _TIE
    ),
    **dict.fromkeys(("l", "a", *(left for left, _ in _SIDES)), _LEFT),
    **dict.fromkeys(("r", "b", *(right for _, right in _SIDES)), _RIGHT),
}
_YES_AND_NO = (("1", "0", "0.5"), ("true", "false"), ("yes", "no"))
_VERDICT = re.compile(r"(_is)?(_much|_slightly)?_(better|wins|preferred)$")
_TOKEN = re.compile(r"[^\W\d_]+|\d+")
_LOSING = re.compile("los[et]|loss|wors|reject|rank")
_key = lru_cache(maxsize=4096)(class_key)  # a large file asks for the same few again and again


class WinnerReader(ChoiceReader):
    answer_is = "the better of two items, or tie"
    headings: ClassVar = {
        "label": ("winner", "chosen", "preferred", "preference", "choice"),
        "annotator": ("judge",),
        "text": ("prompt",),
    }
    written_as = "chosen"
    sides = _SIDES
    controls = ("pairwise",)

    _words: Mapping[str, int] = _WORDS

    def expect(self, source: Source) -> None:
        if not source.headings:  # gold is spelled as the answers are
            return
        left, right, label = (source.headings[role] for role in ("left", "right", "label"))
        self._words = {fold(left): _LEFT, fold(right): _RIGHT, **self._words}
        given = {class_key(_word_in(cell)) for cell in source.cells}
        given = {one for one in given if not is_unstated(one) and _WORDS.get(one) != _TIE}
        if self.winners or given <= self.names:
            return
        side = _side_named_by(label, left, right)
        if side is None and "2" in given and given <= {"1", "2"}:
            self.winners = ("1", "2")
        elif side is not None and not _LOSING.search(label.lower()):
            for won, lost, *tie in (one for one in _YES_AND_NO if given <= {*one}):
                self.winners = (lost, won, *tie) if side == _RIGHT else (won, lost, *tie)
        if self.winners:
            source.note(
                f"read {self.winners[0]} as a win for the left item and {self.winners[1]} for the "
                f"right (--winners {self.winners[1]},{self.winners[0]} turns that round)"
            )

    def parse(self, cell: str, what: str = "answer", pair: Sequence[str] = ()) -> Any:
        """Without its pair, a winner is taken as it stands."""
        if not pair:
            return cell or None
        left, right = pair
        if not left or not right or left == right:
            raise ValueError("a comparison needs two different items")
        if cell in pair and not self.winners:
            return cell
        named = (left, right, outcomes(left, right)[_TIE])
        word = _word_in(cell)
        key, codes = _key(word), list(map(_key, self.winners))
        if key in codes:
            return named[codes.index(key)]
        # A control's `left` is a side, even where an item goes by that word.
        if word != cell and key in ("left", "right"):
            return named[_WORDS[key]]
        if word in pair:
            return word
        if not self.exact and (found := [one for one in pair if _key(one) == key]):
            return found[0]
        if self.names.isdisjoint((word, key)):
            if is_unstated(word):
                return None
            if (side := self._words.get(_VERDICT.sub("", fold(word)))) is not None:
                return named[side]
        raise BadCell(
            f"the winner {word[:40]!r} is neither {left[:40]!r} nor {right[:40]!r}, "
            f"nor {named[_TIE]!r}",
            "give --winners 1,0 if 1 means that the left item won, or --winners 0,1 if the right"
            if key in ("0", "1")
            else "if it stands for a side, name the cells for both, as in --winners LEFT,RIGHT,TIE",
        )

    @classmethod
    def recognises(
        cls, headings: Collection[str], rows: Sequence[Mapping[str, Any]], *, is_export: bool
    ) -> bool:
        has = set(headings).issuperset
        if "label" not in headings and (has(("item", "score")) or has(("chosen", "rejected"))):
            return True
        # Each pair has outcomes of its own, where all of a project's tasks have its classes.
        named = {tuple(it) for row in rows if isinstance(it := row.get("probabilities"), dict)}
        return len(named) > 1 or (is_export and has(("left", "right")))


@lru_cache(maxsize=256)
def _word_in(cell: str) -> str:
    return " ".join(choices.in_cell(cell))


def _side_named_by(label: str, left: str, right: str) -> int | None:
    """Find the side that the label's heading asks about.

    >>> [_side_named_by(one, "model_a", "model_b") for one in ("chose_A", "right wins", "choice")]
    [0, 1, None]
    """
    asked, one, other = (set(_TOKEN.findall(name.lower())) for name in (label, left, right))
    own = ((one - other) | {"left", "first"}, (other - one) | {"right", "second"})
    named = [side for side, words in enumerate(own) if words & asked]
    return named[0] if len(named) == 1 else None
