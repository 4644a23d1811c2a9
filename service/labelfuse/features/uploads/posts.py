"""The requests that store a file, in the order in which `labelfuse import` makes them."""

from collections.abc import Iterable, Iterator

import orjson

from labelfuse.features.uploads.schemas import Post
from labelfuse.files.upload import Item, Upload
from labelfuse.limits import MAX_BODY_VALUES

_NUMBERED = "label-studio/annotations"
_BATCH_ITEMS = 2_000
_BATCH_BYTES = MAX_BODY_VALUES
"""So few bytes cannot hold too many values."""


def posts_of(upload: Upload, question: str | None, *, is_new: bool) -> Iterator[Post]:
    def posts(route: str, field: str, items: Iterable[Item]) -> Iterator[Post]:
        return batched(route, field, items, question)

    if upload.new_classes:
        yield Post(route="classes", question=question, body={"classes": upload.new_classes})
    # Where there are answers already, making a history's edits again would double them.
    last = [(upload.annotations(), upload.retractions())]
    for posted, retracted in upload.replay() if upload.is_history and is_new else last:
        yield from posts("annotations", "annotations", posted)
        yield from posts("annotations/retract", "annotations", retracted)
    if is_numbered := len(upload.numbered_rows) > 0:
        fields = dict(upload.label_studio.fields)
        yield Post(route=_NUMBERED, question=question, body={"fields": fields})
        yield from posts(_NUMBERED, "annotations", upload.numbered_annotations())
    yield from posts("gold", "gold", upload.gold_items())
    texts = ({"task": task, "text": text} for task, text in upload.texts.items())
    yield from posts(_NUMBERED if is_numbered else "tasks", "tasks", texts)
    yield from posts("tasks", "tasks", upload.descriptions)


def batched(route: str, field: str, items: Iterable[Item], question: str | None) -> Iterator[Post]:
    batch: list[Item] = []
    size = 0
    for item in items:
        own = len(orjson.dumps(item, default=str))
        if batch and (len(batch) == _BATCH_ITEMS or size + own > _BATCH_BYTES):
            yield Post(route=route, question=question, body={field: batch})
            batch, size = [], 0
        batch.append(item)
        size += own
    if batch:
        yield Post(route=route, question=question, body={field: batch})
