"""A file that has been read, in the terms of one project's API."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from labelfuse import clock
from labelfuse.files import cells, repeats
from labelfuse.files.answers import NO_ANSWER
from labelfuse.files.reading import GoldDetails, Reading
from labelfuse_models.confidence import from_ratings
from labelfuse_models.data import NO_ROW


class Upload:
    def __init__(
        self, reading: Reading, classes: Sequence[str], *, is_scaled: bool, exact: bool
    ) -> None:
        """`is_scaled` says that the project takes ratings, on the scale that the file has."""
        by_key = {} if exact else {cells.class_key(name): name for name in classes}
        self._classes = [
            name if name in classes else by_key.get(cells.class_key(name), name)
            for name in reading.classes
        ]
        self.new_classes = sorted(set(self._classes) - set(classes))
        self._labels = [self._classes[label] for (label,) in reading.answers]
        self._rows = rows = reading.rows
        scale = None if is_scaled else reading.confidence_scale
        self._confidence = from_ratings(rows.confidence, scale)

        # Label Studio's go under their ids, skips and replaced ones too, as its webhooks do.
        numbered = ~rows.id.is_empty() & ~rows.task.is_empty()
        self.numbered_rows = np.flatnonzero(numbered)
        self.plain_rows = np.flatnonzero(reading.current & ~numbered)
        self.has_email_annotators = numbered.any() and "@" in "".join(rows.annotator.values)
        marked = repeats.marked_gold(rows) if numbered.any() else {}
        self.gold = {
            task: self._labels[truth]
            for task, truth in reading.gold.items()
            if truth != marked.get(task) or any(reading.gold_details.get(task, ()))
        }
        self.texts = reading.texts
        self._gold_details = reading.gold_details
        self._distributions = reading.distributions

    def gold_items(self) -> Iterator[dict[str, Any]]:
        for task, label in self.gold.items():
            details = self._gold_details.get(task, GoldDetails())._asdict().items()
            yield {"task": task, "label": label} | {name: str(one) for name, one in details if one}

    def annotations(self) -> Iterator[dict[str, Any]]:
        return map(self._annotation, self.plain_rows.tolist())

    def numbered_annotations(self) -> Iterator[dict[str, Any]]:
        rows = self._rows
        for row in self.numbered_rows.tolist():
            item = self._annotation(row) | {"id": rows.id[row]}
            if rows.answer[row] == NO_ANSWER:
                item = {name: item.get(name) for name in ("id", "task", "annotated_at")}
            if rows.gold[row] != NO_ANSWER:
                item |= {"label": self._labels[rows.gold[row]], "ground_truth": True}
            yield item

    def _annotation(self, row: int) -> dict[str, Any]:
        rows = self._rows
        item: dict[str, Any] = {"task": rows.task[row], "annotator": rows.annotator[row]}
        item["label"] = self._labels[rows.answer[row]]
        if (second := rows.second_choice[row]) != NO_ANSWER:
            item["second_choice"] = self._classes[second]
        if not math.isnan(moment := rows.moment[row]):
            item["annotated_at"] = clock.to_datetime(min(int(moment), clock.LATEST))
        if (stated := self._distributions) and stated.row[row] != NO_ROW:
            shares = zip(self._classes, stated.table[stated.row[row]].tolist(), strict=True)
            item["probabilities"] = {name: share for name, share in shares if share}
        numbers = (("confidence", self._confidence[row]), ("seconds", rows.seconds[row]))
        return item | {name: float(value) for name, value in numbers if not math.isnan(value)}
