"""A crowd and an expert who work on a project through its routes, as a platform would have them."""

import math
from collections.abc import Iterable, Mapping
from typing import Any

from harness.project import ProjectClient

BATCH = 100


class Expert:
    """Answers the review queue with the truth."""

    def __init__(
        self, project: ProjectClient, truth: Mapping[str, Any], most: float = math.inf
    ) -> None:
        self._project, self._truth, self._most = project, truth, most
        self.answered: list[str] = []

    def answer(self, count: int = 20) -> int:
        """Take one round from the queue, and return how many tasks it had."""
        if (count := int(min(count, self._most - len(self.answered)))) < 1:
            return 0
        while (offer := self._project.post("review/next", count=count))["more"]:
            pass
        names = [one["task"] for one in offer["tasks"]]
        self._project.post("gold", gold=[{"task": one, "label": self._truth[one]} for one in names])
        self.answered += names
        return len(names)

    def answer_all(self, count: int = 20) -> None:
        while self.answer(count):
            pass


class RecordedCrowd:
    """Gives a task its next recorded annotation whenever the service hands it out."""

    def __init__(self, project: ProjectClient, annotations: Iterable[dict[str, Any]]) -> None:
        self._project, self._seats = project, 0
        self._left: dict[str, list[dict[str, Any]]] = {}
        for one in annotations:
            self._left.setdefault(one["task"], []).append(one)
        project.post_all("tasks", [{"task": task, "text": task} for task in self._left])
        project.settled()

    def work(self, most: int) -> int:
        """Buy up to about so many annotations, and return how many there were.

        The recorded annotators each answered only a few tasks, so a stand-in asks for them all.
        It passes on each task once the recorded answer has been posted, which frees the lease.
        """
        still_open = self._project.all_pages("labels", status="needs_annotations", limit=10_000)
        if not any(self._left[one["task"]] for one in still_open):
            return 0
        self._seats += 1
        bought, held = 0, list[str]()
        while True:
            request = {"annotator": f"seat-{self._seats}", "count": BATCH, "skip": held}
            held = [one["task"] for one in self._project.post("next-tasks", **request)["tasks"]]
            if not held:
                return bought
            wanted = [task for task in held if self._left[task]][: most - bought]
            self._project.post("annotations", annotations=[self._left[one].pop() for one in wanted])
            bought += len(wanted)


def labels_by_task(project: ProjectClient) -> dict[str, Any]:
    return {one["task"]: one for one in project.all_pages("labels", limit=10_000)}
