"""The stop rule, replayed on each fold under a model that has seen only the other three."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from benchmarks import crowd_data, episodes
from benchmarks.auto_defaults import SITUATIONS
from benchmarks.crowd_data import FOLDS, CrowdSet, print_header, print_row
from benchmarks.left_out import defaults_from_others
from labelfuse_models.auto.learning import learn
from labelfuse_models.auto.stack import Defaults
from labelfuse_models.counts import counts_in
from labelfuse_models.data import Mask
from labelfuse_models.model import Training
from labelfuse_models.spending import ORDERS, Replay, falls_short
from labelfuse_models.stopping import StopRule

TARGETS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.8, 0.9, 0.95)
PROMISE = 0.9


def splits(crowd: CrowdSet, situation: str) -> Iterator[tuple[Mask, Mask]]:
    if situation != "none":
        return episodes.splits(crowd, situation)
    return ((np.zeros_like(crowd.scored), crowd.fold == fold) for fold in FOLDS)


def replay(crowd: CrowdSet, situation: str, defaults: Defaults) -> Replay:
    given, parts = crowd.history.annotations, []
    for shown, scored in splits(crowd, situation):
        past = crowd.history.hiding_gold(~shown)
        past = replace(past, annotations=given.where(~scored[given.task]))
        predictor = episodes.Episode(crowd, past, scored, learn(past, Training())).predictor(
            defaults
        )
        unseen = (given.of_tasks(scored), crowd.history.gold[scored], counts_in(past))
        parts += [Replay.of(predictor, *unseen, seed) for seed in range(ORDERS)]
    return Replay.join(parts)


def print_targets(replays: Mapping[str, Mapping[str, Replay]]) -> None:
    print_header(["gold", "target", "bought", "accuracy", "done", "done and right", "worst set"])
    for situation, by_set in replays.items():
        for target in TARGETS:
            outcomes = {name: one.under(StopRule(target)) for name, one in by_set.items()}
            right = {n: o.done_accuracy for n, o in outcomes.items() if o.done_accuracy is not None}
            means = np.mean(
                [[o.share_bought, o.accuracy, o.share_done] for o in outcomes.values()], 0
            )
            figures = [f"{100 * one:.2f}" for one in (*means, np.mean(list(right.values())))]
            worst = min(right, key=right.__getitem__)
            print_row([situation, target, *figures, f"{100 * right[worst]:.1f} ({worst})"])


def print_shortfalls(replays: Mapping[str, Mapping[str, Replay]]) -> None:
    print_header(["gold", f"set under {PROMISE}", "done", "done and right", "beyond chance"])
    for situation, by_set in replays.items():
        for name, one in by_set.items():
            outcome = one.under(StopRule(PROMISE))
            if (right := outcome.done_accuracy) is not None and right < PROMISE:
                n_done = round(outcome.share_done * one.is_last.sum() / ORDERS)
                figures = [f"{100 * share:.1f}" for share in (outcome.share_done, right)]
                print_row([situation, name, *figures, falls_short(right, n_done, PROMISE)])


def main() -> None:
    arguments = crowd_data.argument_parser(__doc__).parse_args()
    crowds = [crowd_data.read_set(path) for path in crowd_data.set_folders(arguments)]
    defaults = defaults_from_others(crowds)
    replays = {
        situation: {crowd.name: replay(crowd, situation, defaults[crowd.name]) for crowd in crowds}
        for situation in reversed(SITUATIONS)
    }
    print_targets(replays)
    print_shortfalls(replays)


if __name__ == "__main__":
    main()
