"""What the benchmarks of spans, boxes and transcripts share."""

import gzip
import json
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from itertools import starmap
from pathlib import Path
from typing import Any

import numpy as np
from typer.testing import CliRunner

from benchmarks.crowd_data import argument_parser, print_header, print_row
from harness.structured import Crowd, crowd
from labelfuse.cli.main import app

N_GOLD, DRAWS = 50, 5

Labels = dict[str, Any]
Peer = Callable[[Crowd], Labels]


def read_set(folder: Path, kind: str) -> Crowd:
    def rows(name: str) -> list[Any]:
        with gzip.open(folder / f"{name}.jsonl.gz", "rt", encoding="utf-8") as file:
            return list(map(json.loads, file))

    texts = {one["task"]: one["text"] for one in rows("tasks")} if kind == "spans" else {}
    truth = {one["task"]: one["label"] for one in rows("truth")}
    return Crowd(kind, rows("annotations"), truth, texts)


def by_task(people: Crowd) -> dict[str, list[Any]]:
    answers = defaultdict(list)
    for one in people.annotations:
        answers[one["task"]].append(one["label"])
    return answers


def aggregate(people: Crowd, *options: str, gold: Iterable[Any] = ()) -> list[dict[str, Any]]:
    """Run `labelfuse aggregate` on the plainest file."""
    with tempfile.TemporaryDirectory() as folder:
        said, truths, labels = (Path(folder, f"{one}.jsonl") for one in ("said", "gold", "labels"))
        for path, rows in ((said, people.rows()), (truths, gold)):
            path.write_text("".join(json.dumps(one) + "\n" for one in rows))
        options += ("--gold", str(truths)) if gold else ()
        arguments = ["aggregate", str(said), "--kind", people.kind, "-o", str(labels), *options]
        if (result := CliRunner().invoke(app, arguments, catch_exceptions=False)).exit_code:
            raise SystemExit(result.output)
        return list(map(json.loads, labels.read_bytes().splitlines()))


def run(
    description: str | None,
    kind: str,
    peers: Mapping[str, Peer],
    shown: Callable[[Crowd, list[tuple[str, Any]]], str],
) -> None:
    """Print each method's score and seconds on each set, and on a simulated crowd."""
    arguments = argument_parser(description).parse_args()
    names = arguments.sets or [one.parent.name for one in arguments.data.glob("*/truth.jsonl.gz")]
    sets = {name: read_set(arguments.data / name, kind) for name in sorted(names)}
    sets["simulated"] = crowd(kind, tasks=500, per_task=3)

    def ours(method: str) -> Peer:
        return lambda people: {
            it["task"]: it["label"] for it in aggregate(people, "--method", method)
        }

    def timed(method: Peer, people: Crowd) -> str:
        began = time.process_time()
        labels = method(people)
        seconds = time.process_time() - began
        return f"{shown(people, list(labels.items()))} ({seconds:.1f} s)"

    print_header(["method", *sets])
    alone = ([(it["task"], it["label"]) for it in one.annotations] for one in sets.values())
    print_row(["one annotator", *map(shown, sets.values(), alone)])
    for name, method in {"majority": ours("majority"), **peers, "auto": ours("auto")}.items():
        print_row([name, *(timed(method, one) for one in sets.values())])
    found = [(aggregate(one), one) for one in sets.values()]
    without = (f"{people.calibration_error(labels):.3f}" for labels, people in found)
    print_row(["ECE, no gold", *without])
    print_row([f"ECE, {N_GOLD} gold tasks", *map(_calibration_with_gold, sets.values())])
    print_row(["ECE that chance alone gives", *starmap(_by_chance, found)])


def _by_chance(labels: list[dict[str, Any]], people: Crowd) -> str:
    """Give the error that probabilities which are exactly right would show on as many parts."""
    scored = [one for one in labels if one["task"] in people.truth][N_GOLD:]
    stated = np.array(
        [it["probability"] for one in scored for it in one.get("words", one["label"])]
    )
    bins, draws = (stated * 10).astype(int), np.random.default_rng(0).random((50, len(stated)))
    errors = [np.abs(np.bincount(bins, stated - (one < stated))).sum() for one in draws]
    return f"{np.mean(errors) / len(stated):.3f}"


def _calibration_with_gold(people: Crowd) -> str:
    """Give the mean over some draws of the gold, and the worst. Gold tasks are not scored."""
    errors = []
    for seed in range(DRAWS):
        gold = people.gold(N_GOLD, seed)
        known, labels = {one["task"] for one in gold}, aggregate(people, gold=gold)
        errors.append(people.calibration_error(it for it in labels if it["task"] not in known))
    return f"{np.mean(errors):.3f} (worst {max(errors):.3f})"
