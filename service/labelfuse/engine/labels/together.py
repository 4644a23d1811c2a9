"""A task's labels for all of its questions, and the status that follows from them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from labelfuse.projects.questions import Questions
from labelfuse_models.core.stopping import Status

BY_URGENCY: tuple[Status, ...] = ("done", "needs_expert", "needs_annotations")
"""A task has the last of these that any of its required questions has."""


def together(
    questions: Questions, task: str, labels: Iterable[Mapping[str, Any] | None]
) -> dict[str, Any]:
    """`labels` has None for an optional question that the task has no answer to."""
    pairs: Sequence[Any] = list(zip(questions.asked, labels, strict=True))
    statuses = (label["status"] for one, label in pairs if label and not one.optional)
    return {
        "task": task,
        "status": max(statuses, key=BY_URGENCY.index, default="needs_annotations"),
        "questions": {one.question: label for one, label in pairs},
    }
