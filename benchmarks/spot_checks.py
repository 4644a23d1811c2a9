"""How often a spot check's intervals hold, and how wide they are beside a plain random sample's.

The population is a set's gold tasks, labelled by `auto` with no gold.
"""

import io
import json
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import public
from benchmarks.crowd_data import argument_parser, print_header, print_row, read_set, set_folders
from labelfuse_models.core.data import Floats, Indices
from labelfuse_models.core.metrics import wilson_interval

SIZE = 200
LEAST_GOLD = 1000
MEASURES = ("accuracy", "share", "precision", "recall")
CONDITIONS: dict[str, tuple[int, Callable[[Floats], Floats]]] = {
    "as it is": (SIZE, np.asarray),
    "half of the sample is labelled": (SIZE // 2, np.asarray),
    "the confidences are shuffled": (SIZE, np.random.default_rng(0).permutation),
    "the model admits to a tenth of its doubt": (SIZE, lambda sure: 1 - (1 - sure) / 10),
}
"""How many tasks the expert labels, and what becomes of the confidences."""


def fractions(label: Indices, truth: Indices, n_classes: int) -> tuple[Floats, Floats]:
    """Numerators and denominators: of accuracy, then of each share, precision and recall."""
    given, members, right = (
        np.bincount(one, minlength=n_classes).astype(np.float64)
        for one in (label, truth, truth[label == truth])
    )
    everything = np.full(n_classes + 1, len(label))
    return np.hstack([right.sum(), members, right, right]), np.r_[everything, given, members]


def wilson_widths(hits: Floats, trials: Floats) -> Floats:
    size = np.maximum(trials, 1)
    low, high = wilson_interval(hits / size, size)
    return np.where(trials > 0, high - low, 1)


def intervals(labels: Path, truth: Indices, n_labelled: int, seed: int) -> Iterator[list[float]]:
    """Draw a check, fill in its sheet and score it. They are in the order of `fractions`."""
    drawn = public.printed("spot-check", "draw", labels, "--size", SIZE, "--seed", seed)
    sheet = pd.read_csv(io.StringIO(drawn), dtype={"label": str})
    sheet.loc[: n_labelled - 1, "label"] = truth[sheet["task"][:n_labelled]].astype(str)
    sheet.to_csv(filled := labels.with_name("sheet.csv"), index=False)
    classes = [str(one) for one in range(truth.max() + 1)]
    named = (f"--class={one}" for one in classes)
    found = json.loads(public.printed("spot-check", "score", labels, filled, "--json", *named))
    by_class = (found["classes"][one][name] for name in MEASURES[1:] for one in classes)
    return ([one["low"], one["high"]] for one in (found["accuracy"], *by_class))


def measure(table: Floats, truth: Indices, condition: str, repeats: int) -> Floats:
    """For each of the measures: how often it held, and its width over a plain sample's."""
    (n_labelled, change), label, size = CONDITIONS[condition], table.argmax(axis=1), truth.max() + 1
    columns = {"task": range(len(label)), "label": label, "confidence": change(table.max(axis=1))}
    with tempfile.TemporaryDirectory() as folder:
        pd.DataFrame(columns).to_csv(labels := Path(folder) / "labels.csv", index=False)
        checks = [list(intervals(labels, truth, n_labelled, seed)) for seed in range(repeats)]
    (low, high), (hits, trials) = np.moveaxis(np.array(checks), 2, 0), fractions(label, truth, size)
    true = hits / np.maximum(trials, 1)
    samples = (
        np.random.default_rng(n).permutation(len(label))[:n_labelled] for n in range(repeats)
    )
    plain = [wilson_widths(*fractions(label[one], truth[one], size)) for one in samples]
    figures = np.mean([(low <= true + 1e-9) & (true - 1e-9 <= high), high - low, plain], axis=1)
    of = np.append(0, np.repeat([1, 2, 3], size))[trials > 0]
    held, width, plain_width = (np.bincount(of, one[trials > 0]) for one in figures)
    return np.column_stack([held / np.bincount(of), width / plain_width])


def main() -> None:
    parser = argument_parser(__doc__)
    parser.add_argument("--repeats", type=int, default=100, help="checks of each set")
    arguments = parser.parse_args()
    sets = [
        (
            public.probabilities(one.showing(np.zeros_like(one.scored)))[one.scored],
            one.dataset.gold[one.scored],
        )
        for one in map(read_set, set_folders(arguments))
        if one.scored.sum() >= LEAST_GOLD
    ]
    print_header(["condition", *MEASURES])
    for condition in CONDITIONS:
        means = np.mean([measure(*one, condition, arguments.repeats) for one in sets], axis=0)
        print_row([condition, *(f"{held:.1%}, {width:.2f}" for held, width in means)])


if __name__ == "__main__":
    main()
