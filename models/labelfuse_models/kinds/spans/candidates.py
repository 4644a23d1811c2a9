"""Lays a text's spans side by side. Every span that someone drew is a candidate.

Candidates that overlap are rivals, unless an annotator drew both. Those go into separate layers,
each of which is a line of its own, so nested spans are decided apart.
"""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain

from labelfuse_models.kinds.structured.ballot import SAME, Proposal
from labelfuse_models.kinds.structured.estimate import Parts

SHORTER, LONGER, SHIFTED = range(SAME + 1, SAME + 4)
LAYER_LENGTH = 2**21
MOST_LAYERS = 64

Key = tuple[int, int, int]


def propose(answers: Sequence[Parts]) -> Proposal:
    drawn = [[(one[3], one[4], one[2]) for one in answer] for answer in answers]
    if together := [pair for keys in drawn for pair in _overlapping(keys)]:
        shift = _layers(drawn, together)
        drawn = [[(a + shift[a, b, c], b + shift[a, b, c], c) for a, b, c in it] for it in drawn]
    candidates = sorted({key for keys in drawn for key in keys})
    starts = [one[0] for one in candidates]
    furthest = list(accumulate([one[1] for one in candidates], max))
    votes: list[tuple[int, int, int]] = []
    first_mark = 0
    for keys in drawn:
        own: dict[int, tuple[int, int, int]] = {}
        for mark, (a, b, _) in enumerate(keys, first_mark):
            for at in range(bisect_right(furthest, a), bisect_left(starts, b)):
                start, end, _ = candidates[at]
                if start == a and end == b:
                    own[at] = (at, mark, SAME)
                elif end > a and at not in own:
                    is_inside, is_around = a >= start and b <= end, a <= start and b >= end
                    own[at] = (at, mark, SHORTER if is_inside else LONGER if is_around else SHIFTED)
        votes += own.values()
        first_mark += len(keys)
    return Proposal([*chain.from_iterable(candidates)], [*chain.from_iterable(sorted(votes))])


def overlap(one: Sequence[int], other: Sequence[int]) -> float:
    """The share of their union that two stretches have in common."""
    common = min(one[1], other[1]) - max(one[0], other[0])
    return max(common, 0) / (max(one[1], other[1]) - min(one[0], other[0]))


def _overlapping(keys: Sequence[Key]) -> Iterator[tuple[Key, Key]]:
    """Give each pair of different spans that overlap."""
    still_open: list[Key] = []
    furthest = 0
    for key in sorted(keys):
        if key[0] < furthest:
            still_open = [one for one in still_open if one[1] > key[0] and one != key]
            yield from ((one, key) for one in still_open)
        still_open.append(key)
        furthest = max(furthest, key[1])


def _layers(drawn: Sequence[Sequence[Key]], together: Sequence[tuple[Key, Key]]) -> dict[Key, int]:
    """The best supported go first. Each joins the layer of the placed span that is most like it."""
    support = Counter(key for keys in drawn for key in keys)
    apart, near = defaultdict[Key, set[Key]](set), defaultdict[Key, set[Key]](set)
    for table, pairs in ((apart, together), (near, _overlapping(list(support)))):
        for one, other in pairs:
            table[one].add(other)
            table[other].add(one)
    layer: dict[Key, int] = {}
    for key in sorted(support, key=lambda one: (not apart[one], -support[one], one)):
        barred = {layer[one] for one in apart[key] if one in layer}
        likeness = [
            (overlap(key, one) + (key[2] == one[2]) / 4, layer[one])
            for one in near[key]
            if one in layer and layer[one] not in barred
        ]
        free = next((one for one in range(MOST_LAYERS) if one not in barred), 0)
        layer[key] = max(likeness)[1] if likeness else free
    return {key: one * LAYER_LENGTH for key, one in layer.items()}
