"""Whole campaigns through the service: from nothing to their end, and to a proved accuracy."""

import random
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from benchmarks import crowd_data
from benchmarks.crowd_data import CrowdSet, print_header, print_row
from harness import servers
from harness.campaigns import Expert, RecordedCrowd, labels_by_task
from harness.project import ProjectClient

PROOF_SETS = ("dog", "rte", "sp", "web", "zencrowd_us", "product", "relevance")
TARGET_ACCURACY = 0.95
MOST_TASKS, EXPERT_ANSWERS = 1_000, 100
GROWTH_TO_RETRAIN = 2
"""The service would wait for a quiet moment, so the benchmark starts the jobs itself."""


@dataclass(frozen=True)
class Recording:
    name: str
    classes: tuple[str, ...]
    annotations: list[dict[str, Any]]
    truth: dict[str, str]

    @classmethod
    def of(cls, crowd: CrowdSet, seed: int, most: int | None = None) -> Self:
        """Only tasks with a known truth, with their annotations in a random order."""
        chance, gold = random.Random(seed), crowd.gold_rows(crowd.dataset.has_gold)
        truth = {
            one["task"]: one["label"]
            for one in chance.sample(gold, min(len(gold), most or len(gold)))
        }
        annotations = [one for one in crowd.annotation_rows() if one["task"] in truth]
        chance.shuffle(annotations)
        return cls(crowd.name, crowd.dataset.annotations.classes, annotations, truth)

    def with_ring(self, seed: int) -> Self:
        """Those who give 60% of the answers agree on one random class for each task."""
        chance, work = random.Random(seed), dict[str, int]()
        for one in self.annotations:
            work[one["annotator"]] = work.get(one["annotator"], 0) + 1
        people = chance.sample(sorted(work), len(work))
        size = np.searchsorted(
            np.cumsum([work[one] for one in people]), 0.6 * len(self.annotations)
        )
        ring, agreed = (
            set(people[: size + 1]),
            {task: chance.choice(self.classes) for task in self.truth},
        )
        given = [
            one | {"label": agreed[one["task"]]} if one["annotator"] in ring else one
            for one in self.annotations
        ]
        return type(self)(f"{self.name}, with a ring", self.classes, given, self.truth)

    def right(self, labels: Mapping[str, Any]) -> list[bool]:
        return [one["label"] == self.truth[task] for task, one in labels.items()]


def done_without_gold(labels: Mapping[str, Any]) -> dict[str, Any]:
    return {
        task: one
        for task, one in labels.items()
        if one["status"] == "done" and one["method"] != "gold"
    }


def from_nothing(
    deployment: servers.Deployment, recording: Recording
) -> tuple[int, int, float, int, int]:
    """Count the done tasks, the right ones, the share done, and the last retraining's effect."""
    project = ProjectClient.create(deployment.client(), recording.classes)
    crowd = RecordedCrowd(project, recording.annotations)
    expert, spent, trained_at = Expert(project, recording.truth, EXPERT_ANSWERS), 0, 0
    while bought := crowd.work(len(recording.truth) // 2):
        if (spent := spent + bought) > GROWTH_TO_RETRAIN * trained_at:
            project.train("auto")
            trained_at = spent
        if spent >= len(recording.truth):
            expert.answer()
        project.settled()
    expert.answer_all()
    project.settled()
    before = done_without_gold(labels_by_task(project))
    project.train("auto")
    project.settled()
    was_done, reopened = (
        len(before),
        len(before.keys() - done_without_gold(labels_by_task(project)).keys()),
    )
    progress, labels = project.settled(), labels_by_task(project)
    right, share = (
        recording.right(done_without_gold(labels)),
        progress["statuses"]["done"] / len(labels),
    )
    found, accuracy = progress["accuracy"], np.mean(recording.right(labels))
    shares = (
        share,
        np.mean(right) if right else np.nan,
        progress["bar"] or np.nan,
        accuracy,
        found["estimate"],
        found["low"],
    )
    print_row(
        [
            recording.name,
            f"{spent / len(labels):.1f}",
            len(expert.answered),
            len(right),
            *(f"{100 * one:.1f}" for one in shares),
            f"{reopened} of {was_done}",
        ]
    )
    return len(right), sum(right), share, was_done, reopened


def to_a_proof(deployment: servers.Deployment, recording: Recording) -> tuple[float, float]:
    """Give the share of the tasks that the expert labelled, and the true accuracy then."""
    project = ProjectClient.create(
        deployment.client(), recording.classes, target_accuracy=TARGET_ACCURACY
    )
    project.post_all("annotations", recording.annotations)
    project.train("auto")
    expert, trained_at = Expert(project, recording.truth), 50
    while expert.answer(max(20, len(recording.truth) // 100)):
        # As the service's own retraining does, this stops once the proof is well under way.
        so_far = len(expert.answered)
        if so_far >= 2 * trained_at and so_far < project.settled()["forecast"]["expert_answers"]:
            project.train("auto")
            trained_at = so_far
    if not project.get("progress")["finished"]:
        raise RuntimeError("the queue ended without a proof")
    return len(expert.answered) / len(recording.truth), float(
        np.mean(recording.right(labels_by_task(project)))
    )


def main() -> None:
    parser = crowd_data.argument_parser(__doc__)
    parser.add_argument(
        "--only", choices=["ends", "rings", "proofs"], help="one of the three parts"
    )
    parser.add_argument("--seeds", type=int, default=1)
    arguments = parser.parse_args()
    folders, seeds = crowd_data.set_folders(arguments), range(arguments.seeds)
    with (
        tempfile.TemporaryDirectory() as scratch,
        servers.embedded(Path(scratch), log_requests="false") as service,
    ):
        for part in (one for one in ("ends", "rings") if arguments.only in (None, one)):
            print_header(
                [
                    "set",
                    "bought a task",
                    "expert",
                    "done without gold",
                    "done",
                    "and right",
                    "bar",
                    "accuracy",
                    "estimate",
                    "proved",
                    "reopened",
                ]
            )
            results = []
            for folder in (
                one for one in folders if part == "ends" or one.name in ("dog", "rte", "tweet")
            ):
                for seed in seeds:
                    recording = Recording.of(crowd_data.read_set(folder), seed, MOST_TASKS)
                    results.append(
                        from_nothing(
                            service, recording if part == "ends" else recording.with_ring(seed)
                        )
                    )
            done, right, shares, was_done, reopened = np.sum(results, axis=0)
            print(f"\n{right / max(done, 1):.1%} of {done:,.0f} done tasks are right.")
            print(f"The mean share done is {shares / len(results):.1%}.")
            print(f"The last retrainings reopened {reopened / max(was_done, 1):.1%}.")
        if arguments.only in (None, "proofs"):
            print_header(["set", "labelled by the expert", "lowest true accuracy"])
            labelled = []
            for crowd in (crowd_data.read_set(one) for one in folders if one.name in PROOF_SETS):
                share, accuracy = np.array(
                    [to_a_proof(service, Recording.of(crowd, seed)) for seed in seeds]
                ).T
                labelled.append(share.mean())
                print_row([crowd.name, f"{100 * share.mean():.1f}", f"{100 * accuracy.min():.1f}"])
            print(f"\nThe mean is {np.mean(labelled):.1%}.")


if __name__ == "__main__":
    main()
