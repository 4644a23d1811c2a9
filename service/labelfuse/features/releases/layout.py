"""How a release stores its labels and writes them out.

Never change the columns, or how their cells are written: a release gives the same bytes for ever.
"""

from collections.abc import Mapping, Sequence
from typing import Any

import orjson

from labelfuse.features.releases.store import ReleasedLabel
from labelfuse.files.writing.tables_out import Columns, with_label_type
from labelfuse_models.core.data import positions
from labelfuse_models.core.stopping import STATUSES
from labelfuse_models.kinds.registry import KINDS

_COLUMNS: Columns = {"task": str, "label": str, "confidence": float, "status": str}
_COLUMNS |= {"annotations": int, "method": str}


class Layout:
    def __init__(self, kind: str, classes: Sequence[str]) -> None:
        self._kind, self._classes, self._position = KINDS[kind], list(classes), positions(classes)
        self._details = self._kind.detail_columns(classes)
        self.columns = with_label_type(self._kind.label_type, _COLUMNS) | self._details

    def stored(self, label: Mapping[str, Any], metadata: str | None) -> ReleasedLabel:
        is_class = self._kind.labels_are_classes
        return ReleasedLabel(
            label["task"],
            self._position[label["label"]] if is_class else _json([label["label"]]),
            label["confidence"],
            STATUSES.index(label["status"]),
            label["annotations"],
            label["method"],
            _json(self._kind.details(label)),
            metadata,
        )

    def label(self, one: ReleasedLabel) -> Any:
        if isinstance(one.label, int):
            return self._classes[one.label]
        label = orjson.loads(one.label)[0]
        return float(label) if self._kind.label_type is float else label

    def record(self, one: ReleasedLabel, *, is_flat: bool) -> dict[str, Any]:
        shown = one._asdict() | {"label": self.label(one), "status": STATUSES[one.status]}
        cells = orjson.loads(one.probabilities)
        details = dict(zip(self._details, cells, strict=True))
        if is_flat:
            return shown | details
        shown["metadata"] = orjson.loads(one.metadata or "null")
        if self._classes and self._details:
            return shown | {"probabilities": dict(zip(self._classes, cells, strict=True))}
        del shown["probabilities"]
        return shown | details


def _json(value: Any) -> str:
    return orjson.dumps(value).decode()
