"""Measure labelfuse against a bare FastAPI app and against crowd-kit, on Postgres."""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks.speed import (
    files,
    kinds,
    many_projects,
    neighbours,
    online,
    releases,
    routes,
    skew,
    steering,
)
from harness import servers

PARTS: tuple[str, ...] = ("routes", "online", "files", "skew", "steering", "releases")
PARTS += ("projects", "neighbours", "kinds", "parts", "questions")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.speed", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the `relevance` set")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--size", type=int, default=6_000_000, help="of the large log")
    parser.add_argument("--skew-size", type=int, default=300_000)
    parser.add_argument("--tasks", type=int, default=1_000_000, help="of the largest project")
    parser.add_argument("--projects", type=int, default=1_000)
    parser.add_argument("--iterations", type=int, default=100, help="the most, for Dawid-Skene")
    parser.add_argument("--against", metavar="COMMAND", help="an earlier release's `labelfuse`")
    arguments = parser.parse_args()
    with_wrk = {"routes", "skew", "projects", "kinds", "parts", "questions"}
    if with_wrk & set(arguments.only) and not shutil.which("wrk"):
        raise SystemExit("this needs wrk on PATH, as from: apt-get install wrk")
    for part in arguments.only:
        with tempfile.TemporaryDirectory() as name, servers.postgres() as postgres:
            folder = Path(name)
            if part == "routes":
                routes.measure(postgres, folder, arguments.size, arguments.against)
            elif part == "online":
                online.measure(postgres, folder, arguments.data / "relevance")
            elif part == "files":
                files.measure(folder, arguments.size, arguments.iterations)
            elif part == "steering":
                steering.measure(postgres, folder, arguments.tasks)
            elif part == "releases":
                releases.measure(postgres, folder, arguments.tasks)
            elif part == "projects":
                many_projects.measure(postgres, folder, arguments.projects)
            elif part == "neighbours":
                neighbours.measure(postgres, folder, arguments.tasks)
            elif part == "kinds":
                kinds.measure(postgres, folder)
            elif part == "parts":
                kinds.measure_parts(postgres, folder, arguments.data.parent)
            elif part == "questions":
                kinds.measure_questions(postgres, folder)
            else:
                skew.measure(postgres, folder, arguments.skew_size)


if __name__ == "__main__":
    main()
