"""`auto` beside crowd-kit, with no gold, 50 gold tasks and three folds, and replayed online."""

import tempfile
from collections.abc import Sequence
from dataclasses import astuple
from pathlib import Path

import numpy as np

from benchmarks import crowd_data, peers, public, replay
from benchmarks.crowd_data import SITUATIONS, TUNING_SETS, CrowdSet, print_header, print_row
from harness import servers
from labelfuse_models.core.data import Floats, Mask
from labelfuse_models.core.metrics import Scores, score

DRAWS = 5

Results = dict[tuple[str, str], dict[str, Scores]]
"""By method and gold, then by set."""


def scores_of(crowd: CrowdSet, tables: Sequence[Floats], scored: Sequence[Mask]) -> Scores:
    return score(np.concatenate(tables), np.concatenate([crowd.dataset.gold[m] for m in scored]))


def run_auto(crowds: Sequence[CrowdSet], results: Results) -> None:
    """Which 50 tasks get gold is luck, so they are drawn several times."""
    for crowd in crowds:
        for gold in SITUATIONS:
            draws = range(DRAWS if gold == "50 tasks" else 1)
            by_draw = []
            for splits in (list(crowd.splits(gold, draw)) for draw in draws):
                tables = [public.probabilities(crowd.showing(one))[rest] for one, rest in splits]
                by_draw.append(astuple(scores_of(crowd, tables, [one for _, one in splits])))
            results.setdefault(("auto", gold), {})[crowd.name] = Scores(*np.mean(by_draw, axis=0))


def run_online(crowds: Sequence[CrowdSet], results: Results) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.postgres() as postgres,
        servers.production(Path(folder), postgres, replicas=1, workers=1) as deployment,
    ):
        for crowd in crowds:
            splits = list(crowd.splits("three folds"))
            by_fold = [replay.replay(deployment, crowd, *one) for one in splits]
            for index, stage in enumerate(replay.STAGES):
                tables = [stages[index] for stages in by_fold]
                by_set = results.setdefault((f"auto online, {stage}", "three folds"), {})
                by_set[crowd.name] = scores_of(crowd, tables, [scored for _, scored in splits])


def run_peers(
    crowds: Sequence[CrowdSet], names: Sequence[str], cache: Path, results: Results
) -> None:
    for crowd in crowds:
        for peer in names:
            table = peers.without_gold(peer, crowd, cache / f"{crowd.name}-{peer}.npy")
            if table is not None:
                scores = scores_of(crowd, [table[crowd.scored]], [crowd.scored])
                results.setdefault((peer, "none"), {})[crowd.name] = scores
        for gold in SITUATIONS[1:] * ("DawidSkene" in names):
            splits = list(crowd.splits(gold))
            tables = [peers.dawid_skene(crowd, shown)[scored] for shown, scored in splits]
            scores = scores_of(crowd, tables, [scored for _, scored in splits])
            results.setdefault(("DawidSkene", gold), {})[crowd.name] = scores


def print_results(names: Sequence[str], results: Results) -> None:
    vote = results.get(("MajorityVote", "none"))
    print_header(["gold", "method", "accuracy", "held-out sets", "log loss", "ECE", "worst set"])
    for (method, gold), by_set in sorted(results.items(), key=lambda r: SITUATIONS.index(r[0][1])):
        accuracy, loss, ece = np.mean([[s.accuracy, s.log_loss, s.ece] for s in by_set.values()], 0)
        held_out = [one.accuracy for name, one in by_set.items() if name not in TUNING_SETS]
        worst = "-"
        if vote:
            gap, name = min((one.accuracy - vote[n].accuracy, n) for n, one in by_set.items())
            worst = f"{100 * gap:+.1f} ({name})"
        accuracies = [
            f"{100 * accuracy:.2f}",
            f"{100 * np.mean(held_out):.2f}" if held_out else "-",
        ]
        print_row([gold, method, *accuracies, f"{loss:.3f}", f"{ece:.3f}", worst])

    columns = [(peer, "none") for peer in peers.PEERS] + [("auto", gold) for gold in SITUATIONS]
    columns = [column for column in columns if column in results]
    print_header(["set", *(f"auto, {gold}" if name == "auto" else name for name, gold in columns)])
    for name in names:
        cells = (results[column].get(name) for column in columns)
        print_row([name, *(f"{100 * one.accuracy:.2f}" if one else "over time" for one in cells)])


def main() -> None:
    parser = crowd_data.argument_parser(__doc__)
    parser.add_argument("--offline", action="store_true", help="leave out the online replay")
    parser.add_argument("--peers", nargs="*", choices=peers.PEERS, default=peers.PEERS)
    parser.add_argument("--cache", type=Path, default=Path("benchmark-results/peers"))
    arguments = parser.parse_args()
    crowds = [crowd_data.read_set(path) for path in crowd_data.set_folders(arguments)]
    results: Results = {}
    run_auto(crowds, results)
    if not arguments.offline:
        run_online(crowds, results)
    run_peers(crowds, arguments.peers, arguments.cache, results)
    print_results([crowd.name for crowd in crowds], results)


if __name__ == "__main__":
    main()
