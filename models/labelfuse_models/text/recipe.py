"""How to fine-tune. The defaults are those of Wu et al., "Don't Waste a Single Annotation"."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Recipe:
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
