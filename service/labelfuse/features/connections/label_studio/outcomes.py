"""What must change in a task for Label Studio to show our labels, and serve it or not.

Labels go into the task's data, which the Data Manager and exports show. The labelling interface
shows only the keys that its config names, so annotators are not led by them.
"""

from typing import Any

from labelfuse.features.connections.label_studio.api import Task
from labelfuse.features.connections.platform import Outcome

OUR_MODEL = "labelfuse"
"""The version of the predictions that suggest our labels."""
PREDICTION = "prediction-"
"""Predictions are numbered apart from annotations, and the mirror holds both."""
_PREFIX = "labelfuse_"


def is_ours(key: str) -> bool:
    return key.startswith(_PREFIX)


def changes(task: Task, outcome: Outcome, skip_queue: str | None) -> dict[str, Any]:
    """Give the body of a PATCH, which is empty if the task is as it should be."""
    data = {key: value for key, value in task.data.items() if not is_ours(key)}
    for control, (label, confidence, _) in outcome.labels.items():
        data[f"{_PREFIX}{control}_label"] = round(label, 2) if isinstance(label, float) else label
        data[f"{_PREFIX}{control}_confidence"] = round(confidence, 2)
    if outcome.labels:
        data[f"{_PREFIX}status"] = outcome.status
    wanted: dict[str, Any] = {"data": data} if data != task.data else {}
    # It serves a task that is not `is_labeled` and has fewer takers than its `overlap`. It works
    # `is_labeled` out again from `overlap` when an annotation is saved, but not on a PATCH.
    answered = [one for one in task.annotations if not one["was_cancelled"]]
    if outcome.wanted:
        takers = answered if skip_queue in (None, "REQUEUE_FOR_OTHERS") else task.annotations
        overlap = len(takers) + outcome.wanted
    else:
        finished = task.annotations if skip_queue == "IGNORE_SKIPPED" else answered
        overlap = len({str(one["completed_by"]) for one in finished})
    if (task.overlap, task.is_labeled) != (overlap, not outcome.wanted):
        wanted |= {"overlap": overlap, "is_labeled": not outcome.wanted}
    return wanted


def suggestion(task: Task, outcome: Outcome) -> list[Any]:
    """Give the results of a prediction, from the answers that say what our labels do."""
    by_id = {str(one["id"]): one["result"] for one in task.annotations}
    by_id |= {f"{PREDICTION}{one['id']}": one["result"] for one in task.predictions}
    return [
        result
        for control, agreed in outcome.labels.items()
        for result in by_id.get(agreed.example or "") or ()
        if isinstance(result, dict) and result.get("from_name") == control
    ]
