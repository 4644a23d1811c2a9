"""Aligns a task's transcripts into slots, each with at most one word of an answer.

The most central answer gives the first slots. Each of the others is matched with it by edit
distance, and the stretches in which it differs are then fitted by spelling to all words so far.
"""

from collections.abc import Sequence
from itertools import accumulate, combinations, pairwise, repeat

from rapidfuzz.distance import Indel, Levenshtein

from labelfuse_models.kinds.structured.ballot import SAME, Proposal
from labelfuse_models.kinds.structured.estimate import Parts
from labelfuse_models.kinds.transcripts.words import keys

NEAR, OTHER = SAME + 1, SAME + 2
NEARLY = 0.6
"""The likeness in spelling from which one word is `NEAR` another."""
SHARED_SLOT, SAME_WORD = 0.2, 1.5
"""What it is worth that two words share a slot at all, and what it adds if they are equal."""
MOST_CELLS = 400
"""A longer stretch is aligned word by word."""

_likeness = Indel.normalized_similarity

Slot = dict[str, list[int]]
"""The marks that give each word."""


def propose(answers: Sequence[Parts]) -> Proposal:
    candidates, votes = proposal = Proposal([], [])
    for place, slot in enumerate(_slots([keys(one) for one in answers])):
        for word in sorted(slot) if len(slot) > 1 else slot:
            at = len(candidates) // 3
            candidates += (place, place + 1, 0)
            for said, marks in slot.items():
                shape = SAME if said == word else NEAR if _likeness(said, word) >= NEARLY else OTHER
                for mark in marks:
                    votes += (at, mark, shape)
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
    backers = [[first_mark[centre] + at] for at in range(len(pivot))]
    own = [{word: marks} for word, marks in zip(pivot, backers, strict=True)]
    before: list[list[Slot]] = [[] for _ in range(len(pivot) + 1)]
    for at in others:
        words, first = texts[at], first_mark[at]
        slot = word = 0
        for start, word_start, size in Levenshtein.editops(pivot, words).as_matching_blocks():
            if word < word_start:
                _fit(own, before, range(slot, start), words[word:word_start], first + word)
            for mark, marks in enumerate(backers[start : start + size], first + word_start):
                marks.append(mark)
            slot, word = start + size, word_start + size
    slots = before[0]
    for one_slot, added in zip(own, before[1:], strict=True):
        slots.append(one_slot)
        slots += added
    return slots


def _fit(
    own: list[Slot], before: list[list[Slot]], stretch: range, words: Sequence[str], first: int
) -> None:
    """Put words into the slots between two that matched, or into new ones among them."""
    if len(stretch) == len(words) == 1 and not (before[stretch.start] or before[stretch.stop]):
        own[stretch.start].setdefault(words[0], []).append(first)
        return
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
        gained, row = 0.0, [0.0]
        for slot, (diagonal, above) in zip(slots, pairwise(best[-1]), strict=True):
            like = SAME_WORD if word in slot else max(map(_likeness, repeat(word), slot))
            row.append(gained := max(diagonal + SHARED_SLOT + like, above, gained))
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
