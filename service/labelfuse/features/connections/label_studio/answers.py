"""Reads pulled annotations and predictions just as a webhook's are read."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from labelfuse.features.connections.label_studio.api import Task
from labelfuse.features.connections.label_studio.form import read_form
from labelfuse.features.connections.label_studio.outcomes import OUR_MODEL, PREDICTION
from labelfuse.features.connections.platform import MODEL_PREFIX
from labelfuse.features.connections.questions import control_of
from labelfuse.features.label_studio.service import Delivery
from labelfuse.features.label_studio.store import NO_ID, MirroredAnnotation
from labelfuse.features.label_studio.webhook import Settle, WebhookReader
from labelfuse.files.formats.label_studio_config import controls_in
from labelfuse.files.values.cells import shortened
from labelfuse.limits import MAX_WEBHOOK_ANNOTATIONS
from labelfuse.projects.store import Project

Record = Mapping[str, Any]


def ids_of(task: Task) -> frozenset[str]:
    predictions = (f"{PREDICTION}{one['id']}" for one in task.predictions)
    return frozenset([*(str(one["id"]) for one in task.annotations), *predictions])


def of_event(question: Project, body: Record, settle: Settle) -> Delivery:
    """What is refused is kept with its cause. Describing tasks is left to the pull."""
    return replace(_read(question, body, settle), images={})


def _read(question: Project, body: Record, settle: Settle) -> Delivery:
    project = body.get("project")
    config = project.get("label_config") if isinstance(project, dict) else None
    text = read_form(config).text_key if isinstance(config, str) and controls_in(config) else None
    delivery, _ = WebhookReader(question, {"text": text}, None, body).read(settle)
    return replace(delivery, saved=[one for one in delivery.saved if one.id != NO_ID], texts={})


def of_tasks(question: Project, tasks: Sequence[Task], config: str, settle: Settle) -> Delivery:
    annotations = {str(one["id"]): one for task in tasks for one in task.annotations}
    predictions = {f"{PREDICTION}{one['id']}": one for task in tasks for one in task.predictions}
    control = control_of(question)
    sent = [*annotations.values(), *(_as_annotation(*one, control) for one in predictions.items())]
    body = {
        "action": "ANNOTATIONS_CREATED",
        "task": [{"id": one.id, "data": one.data} for one in tasks],
        "project": {"label_config": config},
    }
    delivery, read = Delivery(), dict[str, MirroredAnnotation]()
    for start in range(0, len(sent), MAX_WEBHOOK_ANNOTATIONS):
        some = sent[start : start + MAX_WEBHOOK_ANNOTATIONS]
        part = _read(question, body | {"annotation": some}, settle)
        read |= {one.id: one for one in part.saved}
        delivery.fields |= part.fields
        delivery.images |= part.images
    for name, one in read.items():
        if name in annotations:
            delivery.saved.append(one)
        elif predictions[name]["model_version"] != OUR_MODEL:
            delivery.saved.append(_with_score(one, predictions[name]["score"], question))
    delivery.unstarred = {name for name, one in annotations.items() if not one["ground_truth"]}
    return delivery


def _as_annotation(name: str, prediction: Record, control: str | None) -> dict[str, Any]:
    results = prediction["result"]
    results = results if isinstance(results, list) else []
    return {
        "id": name,
        "task": prediction["task"],
        "completed_by": shortened(f"{MODEL_PREFIX}{prediction['model_version'] or 'unnamed'}"),
        "updated_at": prediction["updated_at"],
        "result": results,
        # A model that is silent on this control has not said that no tag applies.
        "was_cancelled": not any(
            isinstance(one, dict) and one.get("from_name") == control for one in results
        ),
    }


def _with_score(answer: MirroredAnnotation, score: Any, question: Project) -> MirroredAnnotation:
    """A score may be any number, and only one that could be a probability is kept."""
    is_chance = isinstance(score, int | float) and 0 < score <= 1
    can_hold = question.question_kind.labels_are_classes and not question.confidence_scale
    if is_chance and can_hold and answer.label is not None and answer.confidence is None:
        return answer._replace(confidence=float(score))
    return answer
