"""Through the service: load a set, train, settle the top disputes rightly, and train again."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from benchmarks.collection.scoring import mean
from benchmarks.crowd_data import CrowdSet, print_header, print_row
from harness import servers
from harness.project import ProjectClient

SETS = ("dog", "face", "ms", "product", "rte", "sp", "tweet", "web", "zencrowd_us")
SETTLED = 50


def settle_disputes(project: ProjectClient, crowd: CrowdSet) -> dict[str, float]:
    """The other labels' accuracy before and after, and what became of those that were done."""

    def trained() -> dict[str, Any]:
        project.train("auto")
        project.settled()
        return {one["task"]: one for one in project.all_pages("labels", limit=10_000)}

    truth = {one["task"]: one["label"] for one in crowd.gold_rows(crowd.dataset.has_gold)}
    project.post_all("annotations", crowd.annotation_rows())
    before = trained()
    listed = [one["task"] for one in project.get("disputes", limit=SETTLED)["labels"]]
    project.post(
        "gold", gold=[{"task": one, "label": truth[one]} for one in listed if one in truth]
    )
    after = trained()
    others = truth.keys() - set(listed)
    return {
        "before": mean(before[task]["label"] == truth[task] for task in others),
        "after": mean(after[task]["label"] == truth[task] for task in others),
        "still done": mean(
            after[t]["status"] == "done" for t in others if before[t]["status"] == "done"
        ),
        "checked": mean(after[task]["calibration"] == "checked" for task in others),
        "by the new model": mean(
            after[t]["model_version"] > before[t]["model_version"] for t in others
        ),
    }


def run(crowds: Sequence[CrowdSet]) -> None:
    print_header(
        ["set", "right before", "right after", "still done", "checked", "by the new model"]
    )
    with (
        tempfile.TemporaryDirectory() as folder,
        servers.postgres() as postgres,
        servers.production(Path(folder), postgres, replicas=1, workers=1) as deployment,
    ):
        for crowd in (one for one in crowds if one.name in SETS):
            project = ProjectClient.create(deployment.client(), crowd.dataset.annotations.classes)
            shares = settle_disputes(project, crowd).values()
            print_row([crowd.name, *(f"{100 * one:.1f}" for one in shares)])
