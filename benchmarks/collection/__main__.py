"""`auto` under chosen gold, uneven overlap, small projects and models as annotators.

DATA holds the folders crowd, pools, machines, ratings, tags and comparisons.
"""

import argparse
from collections.abc import Callable
from pathlib import Path

from benchmarks import crowd_data
from benchmarks.collection import disputes, gold, machines, overlap, unseen

PARTS = ("gold", "overlap", "pools", "machines", "unseen", "disputes")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    arguments = parser.parse_args()
    data = arguments.data
    folders = sorted(one.parent for one in data.glob("crowd/*/gold.csv"))
    crowds = [crowd_data.read_set(folder) for folder in folders]
    parts: dict[str, Callable[[], None]] = {
        "gold": lambda: gold.run(crowds),
        "overlap": lambda: overlap.run(crowds),
        "pools": lambda: overlap.run_pools(data / "pools"),
        "machines": lambda: machines.run(data / "machines", crowds),
        "unseen": lambda: unseen.run(data),
        "disputes": lambda: disputes.run(crowds),
    }
    for name in arguments.only:
        parts[name]()


if __name__ == "__main__":
    main()
