"""Writes boxes as COCO or YOLO. A task's metadata gives its image's size, name and `unit`."""

import io
import math
import re
import zipfile
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

import orjson

from labelfuse_models.core.data import positions
from labelfuse_models.kinds.writer import Task, Writer

_WHOLE = {"pixels": None, "percent": 100, "fraction": 1}
_DIGITS = 6


def coco(tasks: Iterable[Task], classes: Sequence[str]) -> Iterator[bytes]:
    number, images, count = positions(["", *classes]), list[Any](), 0
    categories = [{"id": number[name], "name": name} for name in classes]
    yield b'{"info":{},"categories":' + orjson.dumps(categories) + b',"annotations":['
    for image, task in enumerate(tasks, start=1):
        size = dict(zip(("width", "height"), _size(task) or (), strict=False))
        images.append({"id": image, "file_name": _file_name(task)} | size)
        across, down = pixels_per_unit(task)
        for box in task["label"]:
            count += 1
            scaled = (
                box["x"] * across,
                box["y"] * down,
                box["width"] * across,
                box["height"] * down,
            )
            bbox = [round(one, _DIGITS) for one in scaled]
            record = {"id": count, "image_id": image, "category_id": number[box["class"]]}
            record |= {"bbox": bbox, "area": bbox[2] * bbox[3], "iscrowd": 0}  # type: ignore[dict-item]
            yield b"," * (count > 1) + orjson.dumps(record | {"score": box["probability"]})
    yield b'],"images":' + orjson.dumps(images) + b"}\n"


class _Pipe(io.RawIOBase):
    """Takes what an archive writes. As it cannot seek, nothing that was sent is changed later."""

    def __init__(self) -> None:
        self.parts: list[bytes] = []

    def write(self, content: Any) -> int:
        self.parts.append(bytes(content))
        return len(content)

    def drain(self) -> bytes:
        content, self.parts = b"".join(self.parts), []
        return content


def yolo(tasks: Iterable[Task], classes: Sequence[str]) -> Iterator[bytes]:
    """A zip file with `labels/IMAGE.txt` for each task, `data.yaml` and `classes.txt`."""
    number, pipe, taken = positions(classes), _Pipe(), set[str]()
    with zipfile.ZipFile(pipe, "w") as archive:

        def add(name: str, content: str) -> None:
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)

        add("classes.txt", "".join(f"{name}\n" for name in classes))
        add("data.yaml", f"train: images\nval: images\nnames: {orjson.dumps(classes).decode()}\n")
        for place, task in enumerate(tasks, start=1):
            stem = PurePosixPath(re.sub(r"\?.*", "", _file_name(task)).replace("\\", "/")).stem
            while not stem.strip(".") or stem.lower() in taken:
                stem = f"{stem}-{place}"
            taken.add(stem.lower())
            lines = (
                _yolo_line(number[it["class"]], it, *units_per_image(task)) for it in task["label"]
            )
            add(f"labels/{stem}.txt", "".join(lines))
            yield pipe.drain()
    yield pipe.drain()


def _yolo_line(number: int, box: Mapping[str, Any], width: float, height: float) -> str:
    """YOLO refuses what lies outside the image, so that is cut off."""
    (left, right), (top, bottom) = (
        [min(max(edge / whole, 0), 1) for edge in (box[start], box[start] + box[size])]
        for start, size, whole in (("x", "width", width), ("y", "height", height))
    )
    numbers = ((left + right) / 2, (top + bottom) / 2, right - left, bottom - top)
    return f"{number} {' '.join(f'{one:.{_DIGITS}f}' for one in numbers)}\n" * (
        min(numbers[2:]) > 0
    )


def pixels_per_unit(task: Task) -> tuple[float, float]:
    if (whole := _whole(task)) is None:
        return 1, 1
    width, height = _needed_size(task)
    return width / whole, height / whole


def units_per_image(task: Task) -> tuple[float, float]:
    return _needed_size(task) if (whole := _whole(task)) is None else (whole, whole)


def _whole(task: Task) -> int | None:
    if (unit := str((task["metadata"] or {}).get("unit", "pixels"))) not in _WHOLE:
        raise ValueError(f"has the unit {unit[:40]!r}, which must be pixels, percent or fraction")
    return _WHOLE[unit]


def _size(task: Task) -> tuple[int, int] | None:
    try:
        width, height = (float(task["metadata"][name]) for name in ("width", "height"))
    except (KeyError, TypeError, ValueError):
        return None
    return (
        (round(width), round(height)) if all(1 <= it < math.inf for it in (width, height)) else None
    )


def _needed_size(task: Task) -> tuple[int, int]:
    if (size := _size(task)) is None:
        raise ValueError("has no `width` and `height` of its image in its metadata")
    return size


def _file_name(task: Task) -> str:
    return str((task["metadata"] or {}).get("file_name") or task["task"])


WRITERS = {
    "coco": Writer("application/json", coco, pixels_per_unit),
    "yolo": Writer("application/zip", yolo, units_per_image, is_text=False),
}
