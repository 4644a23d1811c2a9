"""Which method answers when the user asks for `auto`."""

from collections.abc import Mapping

from labelfuse_models.metrics import Scores

FALLBACK = "soft"


def best_method(trained: Mapping[str, Scores | None]) -> str:
    """Pick among the trained models by held-out accuracy, then log loss."""

    def rank(kind: str) -> tuple[float, float]:
        scores = trained[kind]
        return (0, 0) if scores is None else (scores.accuracy, -scores.log_loss)

    return max(sorted(trained), key=rank, default=FALLBACK)
