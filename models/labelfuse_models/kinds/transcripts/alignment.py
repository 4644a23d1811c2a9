"""Aligns a task's transcripts into slots, each with at most one word of an answer.

The most central answer gives the first slots. Each of the others is matched with it by edit
distance, and the stretches in which it differs are then fitted by spelling to all words so far.
"""

from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate, combinations

from rapidfuzz.distance import Indel, Levenshtein

from labelfuse_models.kinds.structured.ballot import SAME, Proposal
from labelfuse_models.kinds.structured.estimate import Parts
from labelfuse_models.kinds.transcripts.words import keys

NEAR, OTHER = SAME + 1, SAME + 2
NEARLY = 0.6
"""The likeness in spelling from which one word is `NEAR` another."""
SHARED_SLOT = 0.2
"""What it is worth that two words share a slot, even if they are nothing alike."""
MOST_CELLS = 400
"""A longer stretch is aligned word by word."""

Slot = dict[str, list[int]]
"""The marks that give each word."""


def propose(answers: Sequence[Parts]) -> Proposal:
    candidates, votes = proposal = Proposal([], [])
    for place, slot in enumerate(_slots([keys(one) for one in answers])):
        for word in sorted(slot) if len(slot) > 1 else slot:
            at = len(candidates)
            candidates.append((place, place + 1, 0))
            for said, marks in slot.items():
                shape = SAME if said == word else NEAR if _likeness(said, word) >= NEARLY else OTHER
                votes += [(at, mark, shape) for mark in marks]
    return proposal


def _slots(texts: Sequence[Sequence[str]]) -> list[Slot]:
    if not texts:
        return []
    first_mark = [0, *accumulate(map(len, texts))]
    apart = [0] * len(texts)
    for one_at, other_at in combinations(range(len(texts)), 2):
        distance = Levenshtein.distance(texts[one_at], texts[other_at])
        apart[one_at] += distance
        apart[other_at] += distance
    centre, *others = sorted(range(len(texts)), key=lambda at: (apart[at], texts[at]))
    pivot = texts[centre]
    own = [{word: [mark]} for mark, word in enumerate(pivot, first_mark[centre])]
    before: list[list[Slot]] = [[] for _ in range(len(pivot) + 1)]
    for at in others:
        words, first = texts[at], first_mark[at]
        slot = word = 0
        for start, word_start, size in Levenshtein.editops(pivot, words).as_matching_blocks():
            if word < word_start:
                _fit(own, before, range(slot, start), words[word:word_start], first + word)
            for step in range(size):
                own[start + step][pivot[start + step]].append(first + word_start + step)
            slot, word = start + size, word_start + size
    return [one for place, added in enumerate(before) for one in (*added, *own[place : place + 1])]


def _fit(
    own: list[Slot], before: list[list[Slot]], stretch: range, words: Sequence[str], first: int
) -> None:
    """Put words into the slots between two that matched, or into new ones among them."""
    slots, gaps = list(before[stretch.start]), [stretch.start] * len(before[stretch.start])
    for place in stretch:
        slots += [own[place], *before[place + 1]]
        gaps += [place] + [place + 1] * len(before[place + 1])
    gaps.append(stretch.stop)
    new: list[tuple[int, Slot]] = []
    for mark, (word, (at, is_new)) in enumerate(
        zip(words, _places(slots, words), strict=True), first
    ):
        if is_new:
            new.append((at, {word: [mark]}))
        else:
            slots[at].setdefault(word, []).append(mark)
    for at, slot in new:
        gap = before[gaps[at]]
        follower = slots[at] if at < len(slots) else None
        gap.insert(next((n for n, one in enumerate(gap) if one is follower), len(gap)), slot)


def _places(slots: Sequence[Slot], words: Sequence[str]) -> list[tuple[int, bool]]:
    """Give each word's slot, or the one before which it gets a new slot, by Needleman-Wunsch."""
    if len(slots) == len(words) == 1 or not 0 < len(slots) * len(words) <= MOST_CELLS:
        return [(min(at, len(slots)), at >= len(slots)) for at in range(len(words))]
    best = [[0.0] * (len(slots) + 1)]
    for word in words:
        above, row = best[-1], [0.0]
        for at, slot in enumerate(slots):
            like = 1.5 if word in slot else max([_likeness(word, one) for one in slot])
            row.append(max(above[at] + SHARED_SLOT + like, above[at + 1], row[at]))
        best.append(row)
    places, left, at = [], len(words), len(slots)
    while left:
        if at and best[left][at] == best[left][at - 1]:
            at -= 1
            continue
        is_new = best[left][at] == best[left - 1][at]
        left, at = left - 1, at - (not is_new)
        places.append((at, is_new))
    return places[::-1]


@lru_cache(maxsize=2**14)
def _likeness(one: str, other: str) -> float:
    return float(Indel.normalized_similarity(one[:50], other[:50]))
