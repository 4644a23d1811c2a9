"""The vaccine tweets of Wu et al., which have up to three annotators side by side in a row."""

import csv
from dataclasses import dataclass
from pathlib import Path
from typing import Any

CLASSES = ("anti", "hesitant", "irrelevant", "pro")


@dataclass(frozen=True)
class Tweet:
    task: str
    text: str
    annotations: list[dict[str, Any]]
    """As the API takes them."""


def read_tweets(folder: Path, part: str) -> list[Tweet]:
    """The key is the row's number: a spreadsheet rounded the tweets' ids, and some collide."""
    with (folder / f"{part}.csv").open(encoding="utf-8", newline="") as file:
        rows = {f"{part}-{row['']}": row for row in csv.DictReader(file)}
    return [Tweet(task, row["text"], _annotations(task, row)) for task, row in rows.items()]


def _annotations(task: str, row: dict[str, str]) -> list[dict[str, Any]]:
    annotations = []
    for n, prefix in enumerate(["", "user2_", "user3_"], start=1):
        if label := row[f"user{n}_stance1"]:
            one: dict[str, Any] = {"task": task, "annotator": row[f"{prefix}annotator_id"]}
            if rating := row[f"user{n}_confidence"]:
                one["confidence"] = float(rating)
            if (second := row[f"user{n}_stance2"]) not in ("", "NotAva"):
                one["second_choice"] = second
            annotations.append(one | {"label": label})
    return annotations
