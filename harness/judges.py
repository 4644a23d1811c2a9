"""Evaluations in which three model judges answer every task and share a bias."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtr

from labelfuse_models.core.data import Floats, Mask

_NO_GOLD = pd.DataFrame({"task": [], "label": []})


class Evaluation(NamedTuple):
    rows: pd.DataFrame
    gold: pd.DataFrame
    options: Sequence[str]
    """Those that `labelfuse summary` needs."""
    truth: Mapping[Any, float]
    """By group and figure, over all the prompts that could have been drawn."""
    difference: float | None = None


def _rows(by_models: Floats | Mask, by_people: Floats | Mask, is_asked: Mask) -> pd.DataFrame:
    """Each is (annotators, tasks)."""
    task = np.arange(len(is_asked))
    parts = [(f"llm:{n}", task, one) for n, one in enumerate(by_models)]
    parts += [(f"person {n}", task[is_asked], one[is_asked]) for n, one in enumerate(by_people)]
    frames = (pd.DataFrame({"task": at, "annotator": who, "label": it}) for who, at, it in parts)
    return pd.concat(frames, ignore_index=True)


def pairs(
    random: np.random.Generator,
    *,
    share: float = 0.2,
    if_split: float = 0,
    n_gold: int = 0,
    size: int = 400,
) -> Evaluation:
    """A wins 61% of the prompts, and the judges lean to B. `if_split` is people's share of those
    on which the judges disagree."""
    lead = random.normal(0.3, 1.1, size)
    models = random.normal(lead + random.normal(-0.6, 0.55, size), 0.5, (3, size)) > 0
    chance = np.where(models.any(axis=0) & ~models.all(axis=0), max(share, if_split), share)
    rows = _rows(models, random.normal(lead, 0.6, (2, size)) > 0, random.random(size) < chance)
    rows = rows.assign(left="A", right="B", label=np.where(rows["label"], "A", "B"))
    gold = {"task": range(n_gold), "label": np.where(lead[:n_gold] > 0, "A", "B")}
    rate, gold = float(ndtr(0.3 / 1.1)), pd.DataFrame(gold).assign(picked="random")
    return Evaluation(rows, gold, ["--kind=comparison"], {(None, "A"): rate}, 2 * rate - 1)


def ratings(
    random: np.random.Generator, *, share: float = 0.2, if_low: float = 0, size: int = 300
) -> Evaluation:
    """Two systems answer the same prompts. A is 0.2 better, and the judges flatter B by 0.5."""
    is_a, means = np.arange(2 * size) < size, {"A": 3.3, "B": 3.1}
    quality = np.where(is_a, *means.values()) + np.tile(random.normal(0, 0.7, size), 2)
    quality += random.normal(0, 0.5, 2 * size)
    judged = quality + random.normal(np.where(is_a, 0.1, 0.6), 0.4)
    models, people = (
        np.clip(np.rint(random.normal(seen, noise, (count, 2 * size))), 1, 5)
        for seen, noise, count in ((judged, 0.4, 3), (quality, 0.6, 2))
    )
    chance = np.where(models.mean(axis=0) < 3, max(share, if_low), share)
    rows = _rows(models, people, random.random(2 * size) < chance)
    rows = rows.assign(system=np.where(is_a, "A", "B")[rows["task"]], prompt_id=rows["task"] % size)
    # A rating is 1, and 1 more for each step that the person's view is above.
    steps, spread = np.arange(1.5, 5), np.linalg.norm([0.7, 0.5, 0.6])
    a, b = (1 + float(ndtr((one - steps) / spread).sum()) for one in means.values())
    options = ["--kind=rating", "--scale", "1", "5", "--by=system"]
    return Evaluation(rows, _NO_GOLD, options, {("A", "mean"): a, ("B", "mean"): b}, a - b)


def rare_class(
    random: np.random.Generator, *, share: float = 0.2, if_flagged: float = 0, size: int = 500
) -> Evaluation:
    """Of two systems' outputs, 4% and 8% are harmful. The judges miss more of B's."""
    is_a = np.arange(2 * size) < size
    is_harmful = random.random(2 * size) < np.where(is_a, 0.04, 0.08)
    signs = is_harmful * np.where(is_a, 3.5, 2.5) + random.normal(size=2 * size)
    models = random.normal(signs, 0.5, (3, 2 * size)) > 2
    people = is_harmful ^ (random.random((3, 2 * size)) < 0.02)
    chance = np.where(models.any(axis=0), max(share, if_flagged), share)
    rows = _rows(models, people, random.random(2 * size) < chance)
    system, label = np.where(is_a, "A", "B")[rows["task"]], np.where(rows["label"], "harm", "safe")
    truth = {("A", "harm"): 0.04, ("B", "harm"): 0.08}
    return Evaluation(
        rows.assign(system=system, label=label), _NO_GOLD, ["--by=system"], truth, -0.04
    )
