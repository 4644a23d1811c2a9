"""The busy routes against the floor, in a small database and a large one, with their jobs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from statistics import median

import psycopg

from benchmarks.big_crowd import PER_TASK, BigCrowd, big_crowd
from benchmarks.crowd_data import print_header, print_row
from benchmarks.speed import load, memory
from benchmarks.speed.load import Pace, Target
from harness import servers
from harness.project import ProjectClient

SMALL = 60_000
ROUNDS = 5
SECONDS = 4
BATCHES_PER_ROUND = 50
GOLD_ONE_IN = 100
LEAST_GOLD = 1_000


@dataclass(frozen=True)
class Service:
    deployment: servers.Deployment
    project: ProjectClient
    size: int

    def fill(self, crowd: BigCrowd) -> Pace:
        return fill(Target.of(self.project), crowd, self.size)

    def job(self, kind: str) -> memory.Cost:
        cost = memory.during(partial(self.project.train, kind), self.deployment.processes[0].pid)
        self.project.settled()
        return cost

    def export(self) -> memory.Cost:
        def download() -> None:
            with self.project.http.stream("GET", f"{self.project.path}/export/labels") as reply:
                lines = sum(chunk.count(b"\n") for chunk in reply.iter_bytes())
            if lines < self.size // PER_TASK:
                raise RuntimeError(f"the export has only {lines} lines")

        return memory.during(download, self.deployment.processes[1].pid)


@contextmanager
def service(
    postgres: servers.Postgres, folder: Path, crowd: BigCrowd, release: str | None = None
) -> Iterator[Service]:
    """The updater has a process of its own. `release` is the command of an earlier one."""
    folder.mkdir()
    command = [release] if release else servers.LABELFUSE
    with servers.production(
        folder, postgres, replicas=1, workers=1, command=command, updater="false"
    ) as deployment:
        if not release:
            deployment.start("updater")
        project = ProjectClient.create(deployment.client(), crowd.classes)
        yield Service(deployment, project, len(crowd.task))


def fill(target: Target, crowd: BigCrowd, size: int) -> Pace:
    starts = range(0, size, 5_000)
    return target.post_batches([crowd.body(at, at + 5_000) for at in starts], size)


def measure(postgres: servers.Postgres, folder: Path, large: int, release: str | None) -> None:
    with ExitStack() as stack:
        floor = stack.enter_context(load.floor(postgres, folder))
        fill(floor, big_crowd(SMALL), SMALL)
        services = []
        print_header(
            [
                "annotations",
                "loaded a second",
                "with statuses",
                "`auto` job",
                "`superla` job",
                "export",
            ]
        )
        for size in sorted({SMALL, large}):
            crowd = big_crowd(size)
            services.append(
                one := stack.enter_context(service(postgres, folder / str(size), crowd))
            )
            loading = one.fill(crowd)
            one.project.post_all(
                "gold", crowd.gold(max(len(crowd.truth) // GOLD_ONE_IN, LEAST_GOLD))
            )
            costs = (one.job("auto"), one.job("superla"), one.export())
            rates = (f"{one:,.0f}" for one in (loading.per_second, loading.with_statuses))
            print_row([f"{size:,}", *rates, *costs])
        with psycopg.connect(one.deployment.settings["database_url"], autocommit=True) as session:
            session.execute("CHECKPOINT")  # or the load's writes would land on whoever is measured
            (stored,) = session.execute("SELECT pg_database_size(current_database())").fetchall()[0]
        print(f"\nThe last database takes {stored / 2**20:,.0f} MB.")
        others = {"the floor": (floor, SMALL)}
        if release:
            crowd = big_crowd(SMALL)
            old = stack.enter_context(service(postgres, folder / "release", crowd, release))
            old.fill(crowd)
            old.project.post_all("gold", crowd.gold(LEAST_GOLD))
            for kind in ("auto", "superla"):
                old.job(kind)
            others["the earlier release"] = (Target.of(old.project), SMALL)
        _compare([(Target.of(one.project), one.size) for one in services], others)


def _compare(ours: Sequence[tuple[Target, int]], others: Mapping[str, tuple[Target, int]]) -> None:
    """The targets take turns, so that a slow spell of the machine falls on all of them."""
    targets = [*others.values(), *ours]
    fresh = max(size for _, size in targets) // PER_TASK
    more = big_crowd(2 * ROUNDS * BATCHES_PER_ROUND * 1_000, seed=1, first_task=fresh + 100_000)

    def batches(target: Target, _size: int, turn: int, *, waiting: bool) -> Pace:
        first = (turn + ROUNDS * waiting) * BATCHES_PER_ROUND
        numbers = range(first, first + BATCHES_PER_ROUND)
        bodies = [more.body(1_000 * number, 1_000 * (number + 1)) for number in numbers]
        target = target if waiting else replace(target, catch_up=lambda: None)
        return target.post_batches(bodies, 1_000 * len(bodies))

    work: dict[str, Callable[[Target, int, int], Pace]] = {
        "read, `auto`": lambda target, size, _: target.read("auto", size // PER_TASK, SECONDS),
        "read, `superla`": lambda target, size, _: target.read(
            "superla", size // PER_TASK, SECONDS
        ),
        "post one": lambda target, _, turn: target.post_singly(fresh + 20_000 * turn, SECONDS),
        "post 1,000s": partial(batches, waiting=False),
        "post 1,000s, and count them": partial(batches, waiting=True),
    }
    header = ["work", "a second", *(f"against {name}" for name in others), "p99 against the floor"]
    print_header([*header, *(f"with {size:,} stored" for _, size in ours[1:])])
    for name, run in work.items():
        rounds = [[run(*target, turn) for target in targets] for turn in range(ROUNDS)]
        paces = list(zip(*rounds, strict=True))
        theirs, (small, *larger) = paces[: len(others)], paces[len(others) :]
        tails = [a.p99_ms / b.p99_ms for a, b in zip(small, theirs[0], strict=True) if b.p99_ms]
        print_row(
            [
                name,
                rate(small),
                *(ratio(small, one) for one in theirs),
                f"{median(tails):.1f}" if tails else "",
                *(ratio(one, small) for one in larger),
            ]
        )


def rate(paces: Sequence[Pace]) -> str:
    return f"{median(pace.per_second for pace in paces):,.0f}"


def ratio(ours: Sequence[Pace], theirs: Sequence[Pace]) -> str:
    ratios = [a.per_second / b.per_second for a, b in zip(ours, theirs, strict=True)]
    return f"{median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})"
