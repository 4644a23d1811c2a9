"""The one way into SuperLA's training, so that serving never imports torch."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from labelfuse_models.core.data import Annotations, Indices, Mask
from labelfuse_models.core.model import Training
from labelfuse_models.errors import MissingExtra

if TYPE_CHECKING:
    from labelfuse_models.kinds.classes.superla.training import Trained


def trainer() -> Callable[[Annotations, Indices, Mask, Training], "Trained"]:
    """Import torch, which nothing else on the way to this call has done."""
    try:
        from labelfuse_models.kinds.classes.superla.training import train
    except ModuleNotFoundError as error:
        raise MissingExtra.of("train", work="training superla", module=error.name) from error
    return train
