"""Boxes: micro-F1 and mean IoU beside weighted boxes fusion, and the calibration error.

python -m benchmarks.boxes DATA/boxes
"""

from functools import partial
from typing import Any

import numpy as np

from benchmarks.structured import Labels, by_task, run
from harness.structured import Crowd, iou, matches

_NUMBERS = ("x", "y", "width", "height")


def weighted_boxes_fusion(people: Crowd, overlap: float, least_share: float) -> Labels:
    """Solovyev et al. (2021), where every box has the same score."""

    def mean(boxes: list[Any]) -> dict[str, Any]:
        numbers = {name: sum(one[name] for one in boxes) / len(boxes) for name in _NUMBERS}
        return numbers | {"class": boxes[0]["class"]}

    def fuse(answers: list[Any]) -> list[Any]:
        clusters: list[list[Any]] = []
        for box in (one for answer in answers for one in answer):
            near = [iou(box, mean(it)) * (it[0]["class"] == box["class"]) for it in clusters]
            if max(near, default=0) > overlap:
                clusters[int(np.argmax(near))].append(box)
            else:
                clusters.append([box])
        return [mean(one) for one in clusters if len(one) >= least_share * len(answers)]

    return {task: fuse(answers) for task, answers in by_task(people).items()}


def shown(people: Crowd, labels: list[tuple[str, Any]]) -> str:
    found = (matches("boxes", label, people.truth[task]) for task, label in labels)
    overlap = np.mean([one for pairs in found for one in pairs.values()])
    return f"{100 * people.score(labels):.1f} / {100 * overlap:.1f}"


def main() -> None:
    peers = {
        f"weighted boxes fusion, IoU {overlap}, share {share}": partial(
            weighted_boxes_fusion, overlap=overlap, least_share=share
        )
        for overlap in (0.4, 0.55)
        for share in (0.2, 0.3, 0.5)
    }
    run(__doc__, "boxes", peers, shown)


if __name__ == "__main__":
    main()
