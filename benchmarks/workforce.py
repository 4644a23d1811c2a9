"""`auto` and the report's flags, where annotators copy, collude and change."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from benchmarks import crowd_data, public
from benchmarks.collection.scoring import by_vote, mean, worst
from benchmarks.crowd_data import TUNING_SETS, CrowdSet, print_header, print_row
from harness.workforces import DESIGNS, spoil
from labelfuse_models.core.metrics import credit

SETS = ["dog", "face", "ms", "rte", "sp", "tweet", "web", "zencrowd_us"]
DRAWS = 3
LEAST_ANSWERS = 30


def accuracy(crowds: Sequence[CrowdSet]) -> None:
    print_header(["design", "vote", "auto", "held-out sets", "worst set", "sure", "sure and right"])
    for design in DESIGNS:
        by_set, sure = {}, []
        for crowd in crowds:
            draws = []
            for spoiled in (spoil(crowd.dataset, design, draw) for draw in range(DRAWS)):
                truth, scored = crowd.dataset.gold[spoiled.scored], spoiled.scored
                ours = public.probabilities(spoiled.dataset)[scored]
                right, is_sure = credit(ours, truth), ours.max(axis=1) >= 0.9
                draws.append([credit(by_vote(spoiled.dataset)[scored], truth).mean(), right.mean()])
                sure.append([is_sure.mean(), (right * is_sure).mean()])
            by_set[crowd.name] = 100 * np.mean(draws, axis=0)
        gaps = {name: ours - vote for name, (vote, ours) in by_set.items()}
        held_out = mean(gap for name, gap in gaps.items() if name not in TUNING_SETS)
        share, right = np.mean(sure, axis=0)
        means = (f"{one:.1f}" for one in np.mean(list(by_set.values()), axis=0))
        cells = [f"{held_out:+.1f}", worst(gaps), f"{share:.0%}", f"{right / share:.1%}"]
        print_row([design, *means, *cells])


def flags(crowds: Sequence[CrowdSet]) -> None:
    print_header(["design", "flag", "culprits flagged", "others flagged"])
    for design in ("as it is", "suggestions", "pasters", "ring", "turncoats"):
        seen, flagged = Counter[bool](), Counter[tuple[str, bool]]()
        for crowd in crowds:
            spoiled = spoil(crowd.dataset, design, seed=0)
            for one in public.as_json("report", spoiled.dataset)["annotators"]:
                if one["annotations"] >= LEAST_ANSWERS and not one["machine"]:
                    seen[is_culprit := one["annotator"] in spoiled.culprits] += 1
                    flagged.update((flag["kind"], is_culprit) for flag in one["flags"])
        for kind in ("copies", "changed"):
            print_row(
                [design, kind, *(f"{flagged[kind, one]} of {seen[one]}" for one in (True, False))]
            )


def rates(crowds: Sequence[CrowdSet]) -> None:
    """Only on sets in which every task has a known truth."""
    print_header(["gold", "error of the labels' count", "of the rate", "interval holds", "width"])
    for gold in ("none", "50 tasks"):
        rows = []
        for crowd in (one for one in crowds if one.scored.all()):
            n_classes = crowd.dataset.annotations.n_classes
            truth = np.bincount(crowd.dataset.gold, minlength=n_classes) / len(crowd.scored)
            for dataset in (crowd.showing(shown) for shown, _ in crowd.splits(gold)):
                labels = public.probabilities(dataset).argmax(axis=1)
                counted = np.bincount(labels, minlength=n_classes) / len(labels)
                found = public.as_json("report", dataset)["project"]["rates"]
                value, low, high = np.array([[one["value"], *one["interval"]] for one in found]).T
                holds = (low <= truth) & (truth <= high)
                rows.append(
                    np.mean([abs(counted - truth), abs(value - truth), holds, high - low], 1)
                )
        print_row([gold, *(f"{100 * one:.1f}" for one in np.mean(rows, axis=0))])


def main() -> None:
    parts = {one.__name__: one for one in (accuracy, flags, rates)}
    parser = crowd_data.argument_parser(__doc__)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    arguments = parser.parse_args()
    crowds = [crowd_data.read_set(path) for path in crowd_data.set_folders(arguments)]
    designed = [one for one in crowds if arguments.sets or one.name in SETS]
    for part in arguments.parts:
        parts[part](crowds if part == "rates" else designed)


if __name__ == "__main__":
    main()
