"""Simulated crowds that mark spans, draw boxes and transcribe, and the scores of those kinds.

The scores share no code with labelfuse.
"""

import random
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from rapidfuzz.distance import Levenshtein

CLASSES = ["ant", "bee", "cow"]
SETTINGS: dict[str, dict[str, Any]] = {
    "spans": {"classes": CLASSES, "kind": "spans"},
    "boxes": {"classes": CLASSES, "kind": "boxes"},
    "transcript": {"classes": [], "kind": "transcript"},
}
Region = Mapping[str, Any]


@dataclass(frozen=True)
class Crowd:
    kind: str
    annotations: list[dict[str, Any]]
    truth: dict[str, Any]
    texts: dict[str, str] = field(default_factory=dict)

    def gold(self, count: int, seed: int = 0) -> list[dict[str, Any]]:
        drawn = random.Random(seed).sample(sorted(self.truth), count)
        return [{"task": task, "label": self.truth[task], "picked": "random"} for task in drawn]

    def rows(self) -> list[dict[str, Any]]:
        """As the plainest file has them."""
        texts = {task: {"text": text} for task, text in self.texts.items()}
        return [one | texts.get(one["task"], {}) for one in self.annotations]

    def score(self, labels: Iterable[tuple[str, Any]]) -> float:
        """Give the micro-F1, or one minus the mean word error rate, of labels with their tasks."""
        both = [(label, self.truth[task]) for task, label in labels if task in self.truth]
        if self.kind == "transcript":
            return 1 - float(np.mean([word_error_rate(*one) for one in both]))
        common = sum(len(matches(self.kind, *one)) for one in both)
        return 2 * common / sum(len(label) + len(truth) for label, truth in both)

    def calibration_error(self, labels: Iterable[Mapping[str, Any]]) -> float:
        """Of the probabilities of the labels' parts, in ten bins of equal width."""
        stated, right = [], []
        for one in (it for it in labels if it["task"] in self.truth):
            parts = one.get("words", one["label"])
            said = [it["word"] for it in parts] if self.kind == "transcript" else parts
            found = matches(self.kind, said, self.truth[one["task"]])
            stated += [it["probability"] for it in parts]
            right += [at in found for at in range(len(parts))]
        bins = np.minimum(np.multiply(stated, 10).astype(int), 9)
        return float(np.abs(np.bincount(bins, np.subtract(stated, right))).sum() / len(stated))


def plain_words(text: str) -> list[str]:
    return re.sub(r"[^\w\s']", "", text.lower()).split()


def word_error_rate(label: str, truth: str) -> float:
    true = plain_words(truth)
    return int(Levenshtein.distance(plain_words(label), true)) / max(len(true), 1)


def iou(one: Region, other: Region) -> float:
    across, down = (
        max(min(one[at] + one[size], other[at] + other[size]) - max(one[at], other[at]), 0)
        for at, size in (("x", "width"), ("y", "height"))
    )
    areas = one["width"] * one["height"] + other["width"] * other["height"]
    return float(across * down / (areas - across * down))


def matches(kind: str, parts: Sequence[Any], truth: Any) -> dict[int, float]:
    """Give the position of each right part, with its IoU if it is a box."""
    if kind == "transcript":
        said = ["".join(plain_words(one)) for one in parts]
        blocks = Levenshtein.editops(said, plain_words(truth)).as_matching_blocks()
        return {one.a + step: 1 for one in blocks for step in range(one.size)}
    if kind == "spans":
        true = {(one["start"], one["end"], one["class"]) for one in truth}
        return {n: 1 for n, it in enumerate(parts) if (it["start"], it["end"], it["class"]) in true}
    overlaps = [
        (iou(one, other), at, place)
        for at, one in enumerate(parts)
        for place, other in enumerate(truth)
        if one["class"] == other["class"]
    ]
    found, taken = dict[int, float](), set()
    for overlap, at, place in sorted(overlaps, reverse=True):
        if overlap >= 0.5 and at not in found and place not in taken:
            found[at] = overlap
            taken.add(place)
    return found


def crowd(kind: str, tasks: int = 150, per_task: int = 5, seed: int = 0, noise: float = 1) -> Crowd:
    """Of twelve annotators, a0 misses most parts, a1 invents many and a2 alters many."""
    chance, made = random.Random(seed), Crowd(kind, [], {})
    vocabulary = ["".join(chance.choices("abcdefghij", k=chance.randint(2, 8))) for _ in range(300)]

    def part(place: int, *, is_altered: bool = False, like: Any = None) -> Any:
        """A task has twelve places, of which a span takes one or two."""
        if kind == "transcript":
            return like if like and not is_altered else chance.choice(vocabulary)
        keeps_class = like and not (is_altered and chance.random() < 0.5)
        name = like["class"] if keeps_class else chance.choice(CLASSES)
        if kind == "spans":
            words = 1 + bool(is_altered and keeps_class and place < 11)
            return {"start": 6 * place, "end": 6 * (place + words) - 1, "class": name}
        off = [chance.gauss(0, 12 if is_altered else 2) if like else 0 for _ in range(4)]
        corner = {"x": 70 * (place % 4) + off[0], "y": 70 * (place // 4) + off[1]}
        return corner | {"width": abs(60 + off[2]), "height": abs(60 + off[3]), "class": name}

    def label(parts: list[Any]) -> Any:
        if kind == "spans":  # a span that was drawn too long covers the next
            return [it for n, it in enumerate(parts) if not n or parts[n - 1]["end"] < it["start"]]
        return " ".join(parts) if kind == "transcript" else parts

    for task in (f"t{number:04}" for number in range(tasks)):
        size = chance.randint(5, 10) if kind == "transcript" else chance.randint(0, 4)
        true = {place: part(place) for place in sorted(chance.sample(range(12), size))}
        made.truth[task] = label(list(true.values()))
        if kind == "spans":
            made.texts[task] = "".join(
                f"{''.join(chance.choices('abcd', k=5))} " for _ in range(12)
            )
        for who in chance.sample(range(12), per_task):
            miss, invent, alter = (
                noise * (high if who == at else low)
                for at, (high, low) in enumerate([(0.6, 0.1), (0.3, 0.01), (0.6, 0.1)])
            )
            said = [
                part(place, is_altered=chance.random() < alter, like=true[place])
                if place in true
                else part(place)
                for place in range(12)
                if chance.random() < (1 - miss if place in true else invent)
            ]
            made.annotations.append({"task": task, "annotator": f"a{who}", "label": label(said)})
    return made
