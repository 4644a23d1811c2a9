"""`auto` beside crowd-kit, with no gold, 50 gold tasks and three folds, and replayed online.

Each set is scored with default weights that were fitted on the other sets only.
"""

import tempfile
from collections.abc import Mapping, Sequence
from importlib.resources import files
from pathlib import Path

import numpy as np

from benchmarks import crowd_data, episodes, left_out, peers, replay
from benchmarks.auto_defaults import SITUATIONS, fit_defaults
from benchmarks.crowd_data import CrowdSet, print_header, print_row
from labelfuse_models.auto.stack import Defaults
from labelfuse_models.data import Floats, Mask
from labelfuse_models.metrics import Scores, score
from tests.support import servers

# Sets that share their tasks. Leaving out a whole family is the stricter test.
FAMILIES = (
    {"bird", "duck"},
    {"cf", "cf_amt"},
    {"sp", "sp_amt"},
    {"zencrowd_all", "zencrowd_in", "zencrowd_us"},
)

OTHER_DRAWS = 4

Results = dict[tuple[str, str], dict[str, Scores]]
"""By method and gold, then by set."""


def scores_of(crowd: CrowdSet, tables: Sequence[Floats], scored: Sequence[Mask]) -> Scores:
    return score(np.concatenate(tables), np.concatenate([crowd.history.gold[m] for m in scored]))


def score_run(run: Sequence[episodes.Episode], defaults: Defaults) -> Scores:
    tables = [episode.probabilities(defaults) for episode in run]
    return scores_of(run[0].crowd, tables, [episode.scored for episode in run])


def run_auto(crowds: Sequence[CrowdSet], results: Results) -> tuple[Defaults, dict[str, Defaults]]:
    """Return the defaults from all sets, and for each set those from the others."""
    runs = {c.name: {gold: episodes.run(c, gold) for gold in SITUATIONS} for c in crowds}
    examples = {
        name: {gold: episodes.examples(run) for gold, run in by_gold.items()}
        for name, by_gold in runs.items()
    }
    overall = fit_defaults(list(examples.values()))
    from_others = {}
    for crowd in crowds:
        family = next((one for one in FAMILIES if crowd.name in one), {crowd.name})
        for method, absent in (("auto, family left out", family), ("auto", {crowd.name})):
            others = [one for name, one in examples.items() if name not in absent]
            defaults = from_others[crowd.name] = fit_defaults(others, overall)
            for gold, run in runs[crowd.name].items():
                results.setdefault((method, gold), {})[crowd.name] = score_run(run, defaults)
    return overall, from_others


def run_other_draws(
    crowds: Sequence[CrowdSet], defaults: Mapping[str, Defaults], results: Results
) -> None:
    """Which 50 tasks get gold is luck, so show how much it matters."""
    for draw in range(1, OTHER_DRAWS + 1):
        for crowd in crowds:
            run = episodes.run(crowd, "50 tasks", draw=draw)
            scores = score_run(run, defaults[crowd.name])
            results.setdefault((f"auto, draw {draw + 1}", "50 tasks"), {})[crowd.name] = scores


def run_online(
    crowds: Sequence[CrowdSet], defaults: Mapping[str, Defaults], results: Results
) -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.postgres() as postgres,
        servers.production(Path(folder), postgres, replicas=1, workers=0) as deployment,
    ):
        for crowd in crowds:
            run = episodes.run(crowd, "three folds", unseen=True)
            by_fold = [replay.replay(deployment, one, defaults[crowd.name]) for one in run]
            for index, stage in enumerate(replay.STAGES):
                tables = [stages[index] for stages in by_fold]
                scores = scores_of(crowd, tables, [episode.scored for episode in run])
                results.setdefault((f"auto online, {stage}", "three folds"), {})[crowd.name] = (
                    scores
                )


def run_peers(crowds: Sequence[CrowdSet], cache: Path, results: Results) -> None:
    for crowd in crowds:
        for peer in peers.PEERS:
            table = peers.without_gold(peer, crowd, cache / f"{crowd.name}-{peer}.npy")
            if table is not None:
                scores = scores_of(crowd, [table[crowd.scored]], [crowd.scored])
                results.setdefault((peer, "none"), {})[crowd.name] = scores
        for gold in SITUATIONS[1:]:
            splits = list(episodes.splits(crowd, gold))
            tables = [peers.dawid_skene(crowd, shown)[scored] for shown, scored in splits]
            scores = scores_of(crowd, tables, [scored for _, scored in splits])
            results.setdefault(("DawidSkene", gold), {})[crowd.name] = scores


def print_results(names: Sequence[str], results: Results) -> None:
    vote = results.get(("MajorityVote", "none"))
    print_header(
        ["gold", "method", "sets", "accuracy", "log loss", "ECE", "worst against the vote"]
    )
    for (method, gold), by_set in sorted(results.items(), key=lambda r: SITUATIONS.index(r[0][1])):
        accuracy, loss, ece = np.mean([[s.accuracy, s.log_loss, s.ece] for s in by_set.values()], 0)
        worst = "-"
        if vote:
            gap, name = min((one.accuracy - vote[n].accuracy, n) for n, one in by_set.items())
            worst = f"{100 * gap:+.1f} ({name})"
        figures = [f"{100 * accuracy:.2f}", f"{loss:.3f}", f"{ece:.3f}"]
        print_row([gold, method, len(by_set), *figures, worst])

    columns = [(peer, "none") for peer in peers.PEERS] + [("auto", gold) for gold in SITUATIONS]
    columns = [column for column in columns if column in results]
    print_header(["set", *(f"auto, {gold}" if name == "auto" else name for name, gold in columns)])
    for name in names:
        cells = (results[column].get(name) for column in columns)
        print_row([name, *(f"{100 * one.accuracy:.2f}" if one else "over time" for one in cells)])


def main() -> None:
    parser = crowd_data.argument_parser(__doc__)
    parser.add_argument("--skip", nargs="+", choices=["online", "peers"], default=[])
    parser.add_argument("--cache", type=Path, default=Path("benchmark-results/peers"))
    parser.add_argument(
        "--write-defaults", action="store_true", help="ship the weights from all sets"
    )
    arguments = parser.parse_args()
    crowds = [crowd_data.read_set(path) for path in crowd_data.set_folders(arguments)]

    results: Results = {}
    overall, from_others = run_auto(crowds, results)
    left_out.keep(from_others)
    if arguments.write_defaults:
        Path(str(files("labelfuse_models.auto") / "defaults.json")).write_text(overall.as_json())
    run_other_draws(crowds, from_others, results)
    if "online" not in arguments.skip:
        run_online(crowds, from_others, results)
    if "peers" not in arguments.skip:
        run_peers(crowds, arguments.cache, results)
    print_results([crowd.name for crowd in crowds], results)


if __name__ == "__main__":
    main()
