"""How to fine-tune, and the defaults that suit each device."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, fields, replace
from typing import Any

MINILM = "sentence-transformers/all-MiniLM-L6-v2"
_QUICKEST_FIRST = (MINILM, "distilbert/distilbert-base-uncased")


@dataclass(frozen=True)
class Recipe:
    """The defaults are those of Wu et al., "Don't Waste a Single Annotation", for a GPU."""

    epochs: int = 20
    learning_rate: float = 2e-5
    batch_size: int = 8
    max_length: int = 256
    """In tokens. Longer texts are cut, in training and in serving alike."""
    seed: int = 0

    def rate_at(self, step: int, steps_per_epoch: int) -> float:
        """Warm up for an epoch, or a tenth of a short run, and then fall linearly toward 0.

        >>> [Recipe(epochs=2, learning_rate=8).rate_at(step, 10) for step in (0, 1, 11)]
        [4.0, 8.0, 4.0]
        """
        total = self.epochs * steps_per_epoch
        warm_up = max(1, min(steps_per_epoch, total // 10))
        rising, falling = (step + 1) / warm_up, (total - step) / max(total - warm_up, 1)
        return self.learning_rate * min(rising, falling, 1.0)


def encoder_for_a_cpu(allowed: Collection[str]) -> str | None:
    """Give the quickest of the allowed encoders, or None if none is known to be small."""
    return next((name for name in _QUICKEST_FIRST if name in allowed), None)


def recipe_for(base_model: str, options: Mapping[str, Any], *, on_gpu: bool) -> Recipe:
    """Fill in what a job's options leave out. A CPU takes fewer and bolder steps."""
    if on_gpu:
        usual = Recipe()
    elif base_model == MINILM:
        usual = Recipe(epochs=5, learning_rate=1e-4, batch_size=16)
    else:  # within the range that BERT's authors advise
        usual = Recipe(epochs=3, learning_rate=3e-5, batch_size=16)
    return replace(usual, **{f.name: options[f.name] for f in fields(Recipe) if f.name in options})
