"""Ranks the public sets of comparisons, simulated crowds, and judges that share a bias."""

import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import labelfuse
from benchmarks import crowd_data, public
from benchmarks.crowd_data import print_header, print_row
from harness.comparisons import WORLDS, Project, biased_judges, draws, in_order
from labelfuse_models.core.data import Floats
from labelfuse_models.kinds.comparisons import FIRST, TIE

JUDGES_DRAWS = 40


def _in_order(scores: pd.Series, truth: pd.DataFrame) -> float:
    """The percentage of item pairs in the true order. Equal scores earn half."""
    ours, true = scores.reindex(truth["item"]).to_numpy(), truth["score"].to_numpy()
    group = truth["group"].to_numpy() if "group" in truth else np.zeros(len(truth))
    order = np.sign(true[:, None] - true)
    counted = (order != 0) & (group[:, None] == group)
    return float(50 + 50 * (order * np.sign(ours[:, None] - ours))[counted].mean())


def public_set(folder: Path, method: str = "auto") -> float:
    frame = pd.read_csv(folder / "annotations.csv").rename(columns={"annotator": "worker"})
    with warnings.catch_warnings(action="ignore"):
        if method == "NoisyBradleyTerry":
            from crowdkit.aggregation import NoisyBradleyTerry

            scores = NoisyBradleyTerry().fit_predict(frame)
        else:
            scores = labelfuse.aggregate(frame, kind="comparison", method=method)
    return _in_order(scores, pd.read_csv(folder / "gold.csv"))


def public_sets(folders: Sequence[Path]) -> None:
    print_header(["item pairs in order", *(folder.name for folder in folders), "mean"])
    for method in ("majority", "NoisyBradleyTerry", "auto"):
        figures = [public_set(folder, method) for folder in folders]
        print_row([method, *(f"{one:.1f}" for one in (*figures, np.mean(figures)))])


def _estimates(project: Project, **settings: Any) -> pd.DataFrame:
    answers, items = project.answers, np.array(project.pairs.items, dtype=object)
    first, second = (
        items[one[answers.task]] for one in (project.pairs.first, project.pairs.second)
    )
    outcome, on_left = answers.value.T
    columns = {
        "left": np.where(on_left, first, second),
        "right": np.where(on_left, second, first),
        "label": np.select([outcome == FIRST, outcome == TIE], [first, "tie"], second),
    }
    return public.estimates(answers, columns, None, kind="comparison", **settings)


def _figures(project: Project, method: str) -> list[float]:
    """The winners that are right, where an even vote earns half, and the item pairs in order."""
    items, truth = np.array(project.pairs.items, dtype=object), project.true_outcome
    chosen = _estimates(project, method=method, pairs=True)["chosen"].reindex(range(len(truth)))
    winner = items[np.where(truth == FIRST, project.pairs.first, project.pairs.second)]
    if_none = (truth == TIE) if (truth == TIE).any() else 0.5
    right = np.where(chosen.isna(), if_none, (chosen == winner) & (truth != TIE))
    score = _estimates(project, method=method)["score"].reindex(items).fillna(0)
    return [100 * right.mean(), in_order(score.to_numpy(), project)]


def crowds() -> None:
    print_header(["crowd", "winners: vote", "auto", "order: share of wins", "auto"])
    for name, world in WORLDS.items():
        both = [[_figures(one, how) for how in ("majority", "auto")] for one in draws(world)]
        means: Floats = np.mean(both, axis=0).T.ravel()
        print_row([name, *(f"{one:.1f}" for one in means[: 2 if world.cyclic else 4])])


def judges() -> None:
    print_header(["people answer", "random gold", "better ahead", "declared", "worse declared"])
    for share, n_gold in ((0.2, 0), (0.2, 100), (0, 100), (0, 0)):
        verdicts = []
        for seed in range(JUDGES_DRAWS):
            frame, gold = biased_judges(seed, share, n_gold)
            table = labelfuse.estimates(
                frame, gold, kind="comparison", machines="llm:*", picked="random"
            )
            better, worse = table.loc["A"], table.loc["B"]
            verdicts.append(
                [better.score > worse.score, better.low > worse.high, worse.low > better.high]
            )
        print_row(
            [f"{share:.0%}", n_gold, *(f"{n} of {JUDGES_DRAWS}" for n in np.sum(verdicts, axis=0))]
        )


def main() -> None:
    parts: dict[str, Callable[[], None]] = {
        "sets": lambda: public_sets(crowd_data.set_folders(arguments)),
        "crowds": crowds,
        "judges": judges,
    }
    parser = crowd_data.argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    for part in arguments.parts:
        parts[part]()


if __name__ == "__main__":
    main()
