"""A COCO file as a table, with a row for each image and annotator.

A task is an image's `file_name`, since ids differ from one annotator's file to the next.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from labelfuse.errors import BadFile
from labelfuse.files.options import Note
from labelfuse.files.sheets.rearranged import Rearranged
from labelfuse.files.sheets.sheet import Row, Sheet
from labelfuse_models.cells import spelling

_ANNOTATORS = ("annotator", "annotator_id", "worker", "worker_id", "rater", "rater_id", "user_id")
_NUMBERS = ("x", "y", "width", "height")


def is_coco(sheet: Sheet) -> bool:
    return sheet.has("images", "annotations", "categories")


def as_table(sheet: Sheet, annotator_field: str | None, note: Note) -> Sheet:
    whole = next(sheet.records())[1]
    images, categories = (
        {spelling.text(one.get("id")): one for one in _objects(sheet, whole, key)}
        for key in ("images", "categories")
    )
    keys = _ANNOTATORS if annotator_field is None else (annotator_field,)
    boxes = defaultdict[str, dict[str, list[Any]]](dict)
    crowds = 0
    for number, one in enumerate(_objects(sheet, whole, "annotations"), start=1):
        image, category = (spelling.text(one.get(key)) for key in ("image_id", "category_id"))
        if image not in images or category not in categories:
            what = f"category {category[:40]!r}" if image in images else f"image {image[:40]!r}"
            raise BadFile(f"{sheet.name}, annotation {number}: the file has no {what}")
        if not isinstance(bbox := one.get("bbox"), list) or len(bbox) != len(_NUMBERS):
            raise BadFile(f"{sheet.name}, annotation {number}: its bbox must be four numbers")
        drawn = boxes[image].setdefault(_named(one, keys) or _named(images[image], keys), [])
        if one.get("iscrowd") in (1, "1"):
            crowds += 1
        else:
            name = categories[category].get("name", category)
            drawn.append(dict(zip(_NUMBERS, bbox, strict=True)) | {"class": name})
    if crowds:
        note(f"{sheet.name}: left out {crowds} boxes that say iscrowd, as each holds many objects")
    is_named = any(who for drawn in boxes.values() for who in drawn)
    header = ["task", "label", "metadata", *[annotator_field or "annotator"] * is_named]

    def rows() -> Iterator[Row]:
        for place, (key, image) in enumerate(images.items(), start=1):
            about = {it: image[it] for it in ("file_name", "width", "height") if image.get(it)}
            # Where only boxes name their authors, nothing shows who found an image empty.
            own = _named(image, keys)
            nothing: dict[str, list[Any]] = {own: []} if own or not is_named else {}
            for who, drawn in (boxes.get(key) or nothing).items():
                yield (
                    place,
                    [image.get("file_name") or key, drawn, about or None, who][: len(header)],
                )

    table = Rearranged(sheet, header, rows)
    table.unit = "image"
    return table


def _objects(sheet: Sheet, whole: Mapping[str, Any], key: str) -> list[dict[str, Any]]:
    listed = whole.get(key)
    if not isinstance(listed, list) or not all(isinstance(one, dict) for one in listed):
        raise BadFile(f"{sheet.name}: in a COCO file, {key!r} must be a list of objects")
    return listed


def _named(record: Mapping[str, Any], keys: tuple[str, ...]) -> str:
    more = record.get("attributes")
    fields = {**more, **record} if isinstance(more, dict) else record
    return next((spelling.text(fields[key]) for key in keys if key in fields), "")
