"""A task's labels for all of its questions, and the status that follows from them."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from sqlalchemy import Connection, SelectBase, case, func, select

from labelfuse.projects.questions import Questions
from labelfuse_models.core.stopping import STATUSES, Status

BY_URGENCY: tuple[Status, ...] = ("done", "needs_expert", "needs_annotations")
"""A task has the last of these that any of its required questions has."""
UNANSWERED = BY_URGENCY[-1]


def together(
    questions: Questions, task: str, labels: Iterable[Mapping[str, Any] | None]
) -> dict[str, Any]:
    """`labels` has None where a question lacks the task, as even a required one does at first."""
    pairs: Sequence[Any] = list(zip(questions.asked, labels, strict=True))
    required = (label for one, label in pairs if not one.optional)
    statuses = (label["status"] if label else UNANSWERED for label in required)
    return {
        "task": task,
        "status": max(statuses, key=BY_URGENCY.index, default=UNANSWERED),
        "questions": {
            one.question: None if one.optional and _is_unanswered(label) else label
            for one, label in pairs
        },
    }


def _is_unanswered(label: Mapping[str, Any] | None) -> bool:
    return label is None or not (label["annotations"] or label["method"] == "gold")


def count_by_status(connection: Connection, rows: SelectBase, required: int) -> dict[Status, int]:
    """Count tasks, from a row with the `task` and `status` of each of their required questions."""
    columns = rows.subquery().c
    ranks = [(columns.status == STATUSES.index(one), rank) for rank, one in enumerate(BY_URGENCY)]
    lacks_one = (func.count() < required, BY_URGENCY.index(UNANSWERED))
    of_tasks = select(case(lacks_one, else_=func.max(case(*ranks))).label("urgency"))
    of_tasks = of_tasks.group_by(columns.task)
    urgency = of_tasks.subquery().c.urgency
    counts = dict(connection.execute(select(urgency, func.count()).group_by(urgency)).all())
    return {status: counts.get(BY_URGENCY.index(status), 0) for status in STATUSES}
