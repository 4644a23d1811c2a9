"""A bound is rounded down, so that no text claims more than was proved."""

import math


def at_least(share: float) -> str:
    """
    >>> at_least(0.9499), at_least(0.95)
    ('94.9%', '95.0%')
    """
    return f"{math.floor(1000 * share + 1e-9) / 1000:.1%}"
