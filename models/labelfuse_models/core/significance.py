"""Whether one model does better than another on the same tasks, by more than luck."""

import numpy as np

from labelfuse_models.core.data import Floats

LEAST_TASKS = 20
"""No comparison decides anything on fewer."""
LEAST_MARGIN = LEAST_ERROR_SHARE = 0.01


def is_clearly_smaller(errors: Floats, others: Floats) -> bool:
    """Whether these errors of some tasks are smaller by both a hundredth and a standard error."""
    gain = others - errors
    return bool(gain.mean() > max(gain.std() / len(gain) ** 0.5, LEAST_ERROR_SHARE * others.mean()))


def why_short(
    right: tuple[Floats, Floats],
    losses: tuple[Floats, Floats],
    *,
    tasks: str = "gold tasks",
    errors: int = 1,
) -> str | None:
    """Say how the candidate falls short of the live model, if it does by so many standard errors.

    Each pair has the candidate's figures for the tasks, and then the live model's. Two equally
    good fits never score quite alike, and then the fresher one should win.
    """
    if (count := len(right[0])) < LEAST_TASKS:
        return None
    for name, (ours, theirs), sign in (("accuracy", right, -1), ("log loss", losses, 1)):
        shortfall = sign * (ours - theirs)
        standard_error = shortfall.std() / np.sqrt(count - 1)
        if shortfall.mean() > max(LEAST_MARGIN, errors * standard_error) + 1e-9:
            return (
                f"on {count} held-out {tasks} its {name} is {ours.mean():.3f}, "
                f"against {theirs.mean():.3f} for the live model"
            )
    return None
