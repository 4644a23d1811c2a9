"""How often the 95% intervals of `labelfuse summary` hold, and how wide they are."""

import argparse
import json
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from benchmarks import public
from benchmarks.crowd_data import print_header, print_row
from harness import judges
from harness.judges import Evaluation
from labelfuse_models.core.metrics import accuracy_interval


class Design(NamedTuple):
    name: str
    draw: Callable[[np.random.Generator], Evaluation]


def simulated() -> Iterator[Design]:
    for name, draw in (
        ("win rate, a random fifth", judges.pairs),
        ("win rate, a random twentieth", partial(judges.pairs, share=0.05)),
        ("win rate, a fifth and 100 gold", partial(judges.pairs, n_gold=100)),
        ("win rate, split judges only", partial(judges.pairs, share=0, if_split=1)),
        ("win rate, split judges and a tenth", partial(judges.pairs, share=0.1, if_split=1)),
        ("ratings, a random fifth", judges.ratings),
        ("ratings, a random twentieth", partial(judges.ratings, share=0.05)),
        ("ratings, more where low", partial(judges.ratings, share=0.1, if_low=0.6)),
        ("rare class, a random fifth", judges.rare_class),
        ("rare class, flagged and a tenth", partial(judges.rare_class, share=0.1, if_flagged=1)),
    ):
        yield Design(name, draw)


def real(folder: Path) -> Iterator[Design]:
    for path in sorted(one for one in folder.iterdir() if one.is_dir()):
        rows = pd.read_csv(path / "annotations.csv", dtype={"task": str, "label": str})
        gold = pd.read_csv(path / "gold.csv", dtype=str).set_index("task")["label"]
        shares = gold.value_counts(normalize=True)
        yield Design(f"{path.name}, 100 gold", partial(_resampled, rows, gold, shares, n_gold=100))
        if len(people := rows[~rows["annotator"].str.startswith("llm:")]):
            panels = (people.sample(frac=1, random_state=seed) for seed in range(50))
            said = pd.concat(_votes(one.groupby("task").head(3)) for one in panels).mean()
            for name, truth in (("the truth", shares), ("people's vote", said)):
                draw = partial(_resampled, rows, gold, truth)
                yield Design(f"{path.name}, a random fifth, {name}", partial(draw, share=0.2))
            yield Design(
                f"{path.name}, split judges and a tenth, people's vote",
                partial(draw, share=0.1, if_split=1),
            )


def _votes(rows: pd.DataFrame) -> pd.DataFrame:
    """(tasks, labels), in which a tie is shared out."""
    counts = rows.groupby(["task", "label"]).size().unstack(fill_value=0)
    leads = counts.eq(counts.max(axis=1), axis=0)
    return leads.div(leads.sum(axis=1), axis=0)


def _resampled(
    rows: pd.DataFrame,
    gold: pd.Series,
    truth: pd.Series,
    random: np.random.Generator,
    *,
    n_gold: int = 0,
    share: float = 0,
    if_split: float = 0,
) -> Evaluation:
    """Draw 400 tasks with replacement, so the set's own shares are the truth to be found.

    A checked task keeps three of its people's answers.
    """
    source = pd.DataFrame({"source": random.choice(gold.index, 400), "task": range(400)})
    rows = source.merge(rows.rename(columns={"task": "source"}), on="source").drop(columns="source")
    is_model = rows["annotator"].str.startswith("llm:")
    is_split = rows[is_model].groupby("task")["label"].nunique().reindex(range(400)) > 1
    is_asked = random.random(400) < np.where(is_split, max(share, if_split), share)
    people = rows[~is_model & is_asked[rows["task"]]].sample(frac=1, random_state=random)
    shown = source[:n_gold].assign(label=gold[source["source"][:n_gold]].to_numpy())
    return Evaluation(
        pd.concat([rows[is_model], people.groupby("task").head(3)]),
        shown[["task", "label"]].assign(picked="random"),
        [],
        {(None, name): one for name, one in truth.items()},
    )


def people_alone(given: Evaluation, group: str | None, name: str) -> tuple[float, float]:
    """The textbook interval from the gold, or else the people's votes: Wilson's or Student's."""
    rows = given.gold if len(given.gold) else given.rows
    if "annotator" in rows:
        rows = rows[~rows["annotator"].str.startswith("llm:")]
    rows = rows if group is None else rows[rows["system"] == group]
    if name == "mean":
        means = rows.groupby("task")["label"].mean()
        low, high = stats.t.interval(0.95, len(means) - 1, means.mean(), means.sem())
        return low, high
    votes = _votes(rows)
    return accuracy_interval(float(np.mean(votes.get(name, 0))), len(votes))


def scores(given: Evaluation) -> list[float]:
    """Whether our intervals hold, their width, the same for people alone, and for differences."""
    options = ("--json", "--machines=llm:*", *given.options)
    found = json.loads(public.run("summary", given.rows, given.gold, *options))
    figures = {
        (group["value"], name): (one["low"], one["high"])
        for group in found["groups"]
        for name, one in (group.get("shares") or group.get("win_rates") or group).items()
        if isinstance(one, dict)
    }
    rows = [
        [measured for low, high in both for measured in (low <= truth <= high, high - low)]
        for key, truth in given.truth.items()
        for both in [(figures[key], people_alone(given, *key))]
    ]
    holds = np.nan
    if given.difference is not None:
        first = found["differences"][0]["difference"]
        holds = first["low"] <= given.difference <= first["high"]
    return [*np.mean(rows, axis=0), holds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the sets with models")
    parser.add_argument("--draws", type=int, default=400)
    parser.add_argument("--only", default="", help="Run the designs that have this in their name.")
    arguments = parser.parse_args()
    print_header(["design", "holds", "width", "people alone", "their width", "difference holds"])
    for name, draw in (*simulated(), *real(arguments.data)):
        if arguments.only in name:
            draws = (draw(np.random.default_rng(seed)) for seed in range(arguments.draws))
            ours, width, theirs, their_width, apart = np.mean(list(map(scores, draws)), axis=0)
            cells = [f"{ours:.1%}", f"{width:.3f}", f"{theirs:.1%}", f"{their_width:.3f}"]
            print_row([name, *cells, "" if np.isnan(apart) else f"{apart:.1%}"])


if __name__ == "__main__":
    main()
