"""Writes spans as CoNLL tags, or as offsets for spaCy."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import orjson

from labelfuse_models.kinds.transcripts.words import UNSPACED
from labelfuse_models.kinds.writer import Task, Writer

_ALONE = rf"!-/:-@\[-`{{-~\xa1-\xbf\u2010-\u2027\u3001-\u303f\uff01-\uff0f\uff1a-\uff20{UNSPACED}"
_TOKEN = re.compile(rf"[^\s{_ALONE}]+(?:['\u2019.,-][^\s{_ALONE}]+)*|\S")


def conll(tasks: Iterable[Task], _classes: Sequence[str]) -> Iterator[bytes]:
    """A token and its IOB2 tag on each line, and an empty line after each task."""
    for task in tasks:
        text, lines = task["text"], list[str]()
        spans = {one["start"]: one for one in _outermost(task["label"])}
        edges = {0, len(text), *spans, *(one["end"] for one in spans.values())}
        for start, end in pairwise(sorted(edges)):
            name = "_".join(spans[start]["class"].split()) if start in spans else ""
            for place, token in enumerate(_TOKEN.findall(text, start, end)):
                lines.append(f"{token}\t{'BI'[bool(place)] + '-' + name if name else 'O'}\n")
        yield "".join([*lines, "\n"]).encode()


def spacy(tasks: Iterable[Task], _classes: Sequence[str]) -> Iterator[bytes]:
    """spaCy's `entities` may not overlap, and its `spans` may."""

    def triples(text: str, spans: Iterable[Mapping[str, Any]]) -> list[list[Any]]:
        rows = []
        for one in spans:  # it drops a span that begins or ends in a space
            inside = text[one["start"] : one["end"]]
            start = one["end"] - len(inside.lstrip())
            rows += [[start, start + len(inside.strip()), one["class"]]] * bool(inside.strip())
        return rows

    for task in tasks:
        text, spans = task["text"], task["label"]
        record = {"task": task["task"], "text": text, "entities": triples(text, _outermost(spans))}
        yield orjson.dumps(record | {"spans": {"sc": triples(text, spans)}}) + b"\n"


def check(task: Task) -> None:
    if task["text"] is None:
        raise ValueError("has no text")


def _outermost(spans: Sequence[Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """Of spans that overlap, keep the longest."""
    kept: list[Mapping[str, Any]] = []
    for one in sorted(spans, key=lambda it: (it["start"] - it["end"], -it.get("probability", 1))):
        if all(one["end"] <= it["start"] or one["start"] >= it["end"] for it in kept):
            kept.append(one)
    return sorted(kept, key=lambda one: one["start"])


WRITERS = {
    "conll": Writer("text/plain", conll, check),
    "spacy": Writer("application/x-ndjson", spacy, check),
}
