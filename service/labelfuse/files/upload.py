"""A file that has been read, in the terms of one project's API."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from labelfuse import recency
from labelfuse.files.formats import label_studio_csv
from labelfuse.files.formats.entries import SIDES, FromLabelStudio
from labelfuse.files.interpreting import repeats
from labelfuse.files.interpreting.answers import NO_ANSWER
from labelfuse.files.interpreting.edits import turns
from labelfuse.files.interpreting.pairs import Pair
from labelfuse.files.interpreting.reading import GoldDetails, Reading
from labelfuse.files.values import cells
from labelfuse.limits import MAX_ID_CHARACTERS
from labelfuse_models.cells import spelling
from labelfuse_models.core import clock
from labelfuse_models.core.confidence import from_ratings
from labelfuse_models.core.data import NO_ROW
from labelfuse_models.kinds.protocol import QuestionKind

Item = dict[str, Any]


def in_project(
    names: Sequence[str], classes: Sequence[str], merged: Mapping[str, str], *, exact: bool
) -> list[str]:
    """Give what the project calls each of a file's classes. One that it lacks keeps its name.

    >>> in_project(["Cat", "pup", "a", "A"], ["cat", "dog", "a"], {"pup": "dog"}, exact=False)
    ['cat', 'dog', 'a', 'A']
    """
    spelled = {**merged, **{name: name for name in classes}}
    by_key = {} if exact else {spelling.class_key(name): now for name, now in spelled.items()}
    uses = Counter(map(spelling.class_key, names))
    by_key = {key: now for key, now in by_key.items() if uses[key] == 1}
    return [spelled.get(name) or by_key.get(spelling.class_key(name), name) for name in names]


def as_posted(
    kind: type[QuestionKind], labels: Iterable[Any], names: Mapping[str, str]
) -> list[Any]:
    """Give labels with a project's names for their classes, and with winners that fit its limit."""
    if kind.has_sides:
        return list(map(item_name, labels))
    return [kind.with_classes(one, names.__getitem__) for one in labels]


def item_name(item: str) -> str:
    """A file may compare whole texts, which are too long for the API."""
    return item if len(item) <= MAX_ID_CHARACTERS else cells.shortened(item)


def gold_items(
    gold: Mapping[str, Any], details: Mapping[str, GoldDetails], pairs: Mapping[str, Pair]
) -> Iterator[Item]:
    for task, label in gold.items():
        stated = {
            name: str(one) for name, one in details[task]._asdict().items() if one is not None
        }
        yield {"task": task, "label": label} | _sides(pairs.get(task, ())) | stated


def _sides(pair: Iterable[str]) -> Item:
    return dict(zip(SIDES, map(item_name, pair), strict=False))


class Upload:
    def __init__(
        self,
        reading: Reading,
        classes: Sequence[str],
        *,
        is_scaled: bool,
        exact: bool,
        merged: Mapping[str, str] | None = None,
    ) -> None:
        """`is_scaled` says that the project takes confidences on the scale that the file has."""
        self._classes = in_project(reading.classes, classes, merged or {}, exact=exact)
        self.new_classes = sorted({*self._classes} - {*classes})
        renamed = dict(zip(reading.classes, self._classes, strict=True))
        self._labels = as_posted(reading.kind, reading.labels, renamed)
        items = reading.rows.sides[0].values if reading.rows.sides else []
        self.long_items = sum(len(one) > MAX_ID_CHARACTERS for one in items)
        self._gold_pairs = reading.gold_pairs
        self._rows = rows = reading.rows
        scale = None if is_scaled else reading.confidence_scale
        self._confidence = from_ratings(rows.confidence, scale)

        # Label Studio's go under their ids, skips and replaced ones too, as its webhooks do.
        numbered = ~rows.id.is_empty() & ~rows.task.is_empty()
        self.numbered_rows = np.flatnonzero(numbered)
        self.plain_rows = np.flatnonzero(reading.current & ~numbered)
        self._marks_gold = reading.account.title != label_studio_csv.TITLE
        self.label_studio = reading.label_studio or FromLabelStudio({})
        self.has_email_annotators = numbered.any() and "@" in "".join(rows.annotator.values)
        marked = repeats.marked_gold(rows) if numbered.any() else {}
        self.gold = {
            task: self._labels[truth]
            for task, truth in reading.gold.items()
            if truth != marked.get(task) or any(reading.gold_details[task])
        }
        self.texts = reading.texts
        # A file's own metadata is the whole of it. Links only add to what a task has.
        self.descriptions = [
            *({"task": task, "metadata": one} for task, one in reading.metadata.items()),
            *({"task": task, "more_metadata": one} for task, one in reading.media.items()),
        ]
        self._edits = reading.edits
        self.is_history = reading.edits is not None
        self._gold_details = reading.gold_details
        self._distributions = reading.distributions

    def gold_items(self) -> Iterator[dict[str, Any]]:
        return gold_items(self.gold, self._gold_details, self._gold_pairs)

    def retractions(self) -> list[Item]:
        """Give the retractions that a history ends with."""
        if self._edits is None:
            return []
        standing = np.flatnonzero(self._edits.is_retraction & self._edits.is_last)
        return list(map(self._retraction, standing.tolist()))

    def replay(self) -> Iterator[tuple[list[Item], list[Item]]]:
        """Yield a history's annotations and retractions, in rounds that must be sent in order."""
        if (edits := self._edits) is None:
            return
        times: dict[tuple[str, str], Any] = {}
        for rows in turns(edits, edits.is_retraction | (self._rows.answer != NO_ANSWER)):
            posted: list[Item] = []
            retracted: list[Item] = []
            for row in rows:
                is_retraction = edits.is_retraction[row]
                item = self._retraction(row) if is_retraction else self._annotation(row)
                (retracted if is_retraction else posted).append(item)
                if not edits.is_superseded[row]:
                    slot = item["task"], item["annotator"]
                    field = "retracted_at" if is_retraction else "annotated_at"
                    # Label Studio's edits count whatever their time, and a post's would not.
                    if recency.is_outdated(item.get(field), times.get(slot)):
                        del item[field]
                    times[slot] = item.get(field)
            yield posted, retracted

    def annotations(self) -> Iterator[dict[str, Any]]:
        return map(self._annotation, self.plain_rows.tolist())

    def numbered_annotations(self) -> Iterator[dict[str, Any]]:
        rows = self._rows
        for row in self.numbered_rows.tolist():
            item = self._annotation(row) | {"id": rows.id[row]}
            if rows.answer[row] == NO_ANSWER:
                item = {name: item.get(name) for name in ("id", "task", "annotated_at")}
            if self._marks_gold:
                item["ground_truth"] = False
            if rows.id[row] in self.label_studio.imported_marks:
                item["has_import_mark"] = True
            if rows.gold[row] != NO_ANSWER:
                item |= {"label": self._labels[rows.gold[row]], "ground_truth": True}
                item |= _sides(side[row] for side in rows.sides)
            yield item

    def _retraction(self, row: int) -> Item:
        rows = self._rows
        item: Item = {"task": rows.task[row], "annotator": rows.annotator[row]}
        if not math.isnan(moment := rows.moment[row]):
            item["retracted_at"] = clock.to_datetime(min(int(moment), clock.LATEST))
        return item

    def _annotation(self, row: int) -> dict[str, Any]:
        rows = self._rows
        item: dict[str, Any] = {"task": rows.task[row], "annotator": rows.annotator[row]}
        item["label"] = self._labels[rows.answer[row]]
        if rows.sides:
            item |= _sides(side[row] for side in rows.sides)
        if (shown := rows.suggested[row]) != NO_ANSWER:
            item["suggested"] = self._labels[shown]
        if (second := rows.second_choice[row]) != NO_ANSWER:
            item["second_choice"] = self._labels[second]
        if not math.isnan(moment := rows.moment[row]):
            item["annotated_at"] = clock.to_datetime(min(int(moment), clock.LATEST))
        if (stated := self._distributions) and stated.row[row] != NO_ROW:
            shares = zip(self._classes, stated.table[stated.row[row]].tolist(), strict=True)
            summed: dict[str, float] = {}
            for name, share in shares:  # classes that have since been merged add up
                if share:
                    summed[name] = min(summed.get(name, 0) + share, 1)
            item["probabilities"] = summed
        numbers = (("confidence", self._confidence[row]), ("seconds", rows.seconds[row]))
        return item | {name: float(value) for name, value in numbers if not math.isnan(value)}
