"""Simulated crowds that rate, tag and compare, with their truths."""

from dataclasses import dataclass
from typing import Any

import numpy as np

TAGS = ["art", "food", "news", "sport"]
SETTINGS: dict[str, dict[str, Any]] = {
    "rating": {"classes": [], "kind": "rating", "scale": [1, 5]},
    "tags": {"classes": TAGS, "kind": "tags"},
    "comparison": {"classes": [], "kind": "comparison"},
}


@dataclass(frozen=True)
class Crowd:
    kind: str
    annotations: list[dict[str, Any]]
    truth: dict[str, Any]

    @property
    def baseline(self) -> str:
        return "mean" if self.kind == "rating" else "majority"

    def gold(self, count: int, picked: str = "random") -> list[dict[str, Any]]:
        first = list(self.truth.items())[:count]
        return [{"task": task, "label": label, "picked": picked} for task, label in first]

    def is_right(self, task: str, label: Any) -> bool:
        truth = self.truth[task]
        return bool(abs(label - truth) <= 0.5 if self.kind == "rating" else label == truth)

    def accuracy(self, labels: list[dict[str, Any]]) -> float:
        return float(np.mean([self.is_right(one["task"], one["label"]) for one in labels]))


def crowd(kind: str, tasks: int = 300, per_task: int = 5, seed: int = 0) -> Crowd:
    """Of twelve annotators, a0 to a2 answer at random, and the rest each have a habit."""
    random = np.random.default_rng(seed)
    habit, quality = random.normal(0, 1, 12), random.normal(0, 1.5, 30)
    annotations: list[dict[str, Any]] = []
    truth: dict[str, Any] = {}
    for task in (f"t{number:04}" for number in range(tasks)):
        level, has = random.uniform(1.5, 4.5), random.random(len(TAGS)) < 0.3
        pair = random.choice(len(quality), 2, replace=False)
        truth[task] = {
            "rating": round(level, 2),
            "tags": [tag for tag, on in zip(TAGS, has, strict=True) if on],
            "comparison": f"item{pair[quality[pair].argmax()]}",
        }[kind]
        for who in random.choice(12, per_task, replace=False):
            answer: dict[str, Any]
            if kind == "rating":
                seen = level + 0.6 * habit[who] + random.normal(0, 0.4)
                label = random.integers(1, 6) if who < 3 else np.clip(round(seen), 1, 5)
                answer = {"label": int(label)}
            elif kind == "tags":
                chance = 0.4 if who < 3 else np.where(has, 0.75 + 0.1 * habit[who], 0.04)
                said = zip(TAGS, random.random(len(TAGS)) < chance, strict=True)
                answer = {"label": [tag for tag, on in said if on]}
            else:
                left, right = random.permutation(pair)
                lead = 0 if who < 3 else quality[left] - quality[right] + 0.5 * habit[who]
                winner = left if random.logistic() < lead else right
                answer = {"left": f"item{left}", "right": f"item{right}", "label": f"item{winner}"}
            annotations.append({"task": task, "annotator": f"a{who}", **answer})
    return Crowd(kind, annotations, truth)
