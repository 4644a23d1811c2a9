"""How each annotator rates, in terms that a report can show."""

from collections.abc import Sequence

import numpy as np

from labelfuse_models.core.data import Floats
from labelfuse_models.core.model import Model


def traits(model: Model, annotators: Sequence[str]) -> dict[str, Floats]:
    """Each annotator's `offset`, `scale_use` and `noise`, or NaN if the model does not know them.

    The offset is negative for the harsh, and like the noise it is in the scale's units. A
    `scale_use` of 1 is like the crowd's, 0 ignores the task, and a negative one is reversed.
    """
    row_of = {name: row for row, name in enumerate(model.annotators)}
    rows = [row_of.get(name, -1) for name in annotators]
    arrays, width = model.arrays, np.ptp(model.arrays["scale"])
    known = {
        "offset": arrays["offset"] * width,
        "scale_use": arrays["scale_use"],
        "noise": np.sqrt(arrays["noise"]) * width,
    }
    return {name: np.append(values, np.nan)[rows] for name, values in known.items()}
