"""Which gold is a fair sample of the tasks, and so may calibrate a model or back a claim."""

from labelfuse_models.picking.settling import (
    random_gold,
    require_random_gold,
    settled,
    with_random_gold,
)

__all__ = ["random_gold", "require_random_gold", "settled", "with_random_gold"]
