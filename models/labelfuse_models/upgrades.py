"""Brings a model from an earlier format to the present one, when its file is read.

What it counted is carried over and answers by today's formulas. Its calibration belonged to the
old ones, so it counts as unchecked until it is trained again.
"""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from labelfuse_models.core.data import Indices
from labelfuse_models.core.model import FORMAT_VERSION, Model
from labelfuse_models.core.probability import normalise
from labelfuse_models.kinds.classes.auto.answering import UNCHECKED_DOUBT
from labelfuse_models.kinds.classes.auto.calibration import Calibration
from labelfuse_models.workforce import Workforce
from labelfuse_models.workforce.sources import NO_SOURCE

_KEPT = ("work", "answers", "cells", "stated", "familiar", "profile_", "member")
_COPY_RATE = 0.99


def upgraded(model: Model) -> Model:
    if model.format_version >= FORMAT_VERSION:
        return model
    arrays = dict(model.arrays)
    if model.kind == "auto" and arrays.get("cells") is not None:
        arrays = _auto(arrays, len(model.classes))
    if model.kind == "tags":
        arrays["rivals"] = np.empty((0, 2), dtype=np.intp)
    if "source" in arrays:  # for each annotator, the first of their copies
        source = arrays.pop("source")
        arrays |= _copies(model, np.where(np.bincount(source)[source] > 1, source + 1, NO_SOURCE))
    if "is_copy" in arrays:
        arrays |= _copies(model, np.where(arrays.pop("is_copy"), 0, NO_SOURCE))
    return replace(model, arrays=arrays)


def keeps_its_calibration(model: Model) -> bool:
    return model.kind != "auto" or model.format_version >= FORMAT_VERSION


def _auto(old: Mapping[str, Any], n_classes: int) -> dict[str, Any]:
    given = np.bincount(old["answers"] % n_classes, old["cells"].sum(axis=1), n_classes)
    return {
        **{name: one for name, one in old.items() if name.startswith(_KEPT)},
        **Calibration.default(n_classes).arrays(),
        "sizes": old["class_prior"] * given.sum(),
        "shares": normalise(given.astype(np.float64) + 1),
        "doubt": np.array(UNCHECKED_DOUBT),
    }


def _copies(model: Model, source: Indices) -> Mapping[str, Any]:
    source = np.append(source, NO_SOURCE)
    rate = _COPY_RATE * (source != NO_SOURCE)
    return replace(Workforce.unknown(model.annotators), source=source, rate=rate).arrays()
