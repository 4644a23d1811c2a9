"""What stopping at a target confidence saves, by `labelfuse simulate` on each set."""

import numpy as np

from benchmarks import crowd_data, public
from benchmarks.crowd_data import print_header, print_row


def main() -> None:
    arguments = crowd_data.argument_parser(__doc__).parse_args()
    by_set = {}
    for crowd in map(crowd_data.read_set, crowd_data.set_folders(arguments)):
        by_set[crowd.name] = public.as_json("simulate", crowd.showing(crowd.scored))["by_target"]
    print_header(["target", "bought", "accuracy", "done", "done and right", "on the worst set"])
    for outcomes in zip(*by_set.values(), strict=True):
        right = {
            name: one["done_accuracy"]
            for name, one in zip(by_set, outcomes, strict=True)
            if one["done_accuracy"] is not None
        }
        columns = [
            [one[name] for one in outcomes] for name in ("share_bought", "accuracy", "share_done")
        ]
        figures = [f"{100 * np.mean(one):.1f}" for one in (*columns, list(right.values()))]
        worst = min(right, key=right.__getitem__)
        print_row([outcomes[0]["target"], *figures, f"{100 * right[worst]:.1f} ({worst})"])


if __name__ == "__main__":
    main()
