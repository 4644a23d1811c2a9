"""Label Studio's annotations, as its JSON export and its webhooks both have them."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from labelfuse.files import cells, choices
from labelfuse.files.formats.entries import GOLD, SKIPPED, Entry

CONTROL_ROLES = ("label", "confidence", "second_choice")

_CLASSIFYING = ("choices", "taxonomy", "rating", "pairwise")
_SAVES = ("ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_CREATED")


def objects(value: Any, what: str) -> list[dict[str, Any]]:
    """Some payloads have one object where others have a list."""
    listed = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(one, dict) for one in listed):
        raise ValueError(f"{what} must hold JSON objects")
    return listed


def id_of(value: Any) -> str:
    return cells.text(value.get("id") if isinstance(value, dict) else value)


def data_of(task: Mapping[str, Any]) -> dict[str, Any]:
    data = task.get("data")
    return data if isinstance(data, dict) else {}


def controls(annotations: Iterable[Mapping[str, Any]]) -> dict[str, bool]:
    """The controls that were used, and whether each chooses among classes."""
    return {
        cells.text(result["from_name"]): result.get("type") in _CLASSIFYING
        for annotation in annotations
        for result in objects(annotation.get("result"), "result")
        if result.get("from_name")
    }


def values_of(annotation: Mapping[str, Any], control: str | None) -> list[str]:
    """A control that is asked once for each region gives several."""
    values = []
    for result in objects(annotation.get("result"), "result"):
        if control and cells.text(result.get("from_name")) == control:
            try:
                values += choices.chosen(result.get("value"))
            except (ValueError, RecursionError):
                kind = cells.text(result.get("type"))[:40]
                raise ValueError(f"{control!r} is a {kind!r} control, and gives no class") from None
    return list(dict.fromkeys(values))


def particulars(annotation: Mapping[str, Any], task: str) -> Entry:
    """All but what the controls say."""

    def is_set(*keys: str) -> bool:
        return any(annotation.get(key) in (True, "true", "True", "TRUE", "1") for key in keys)

    return Entry(
        task,
        annotator=id_of(annotation.get("completed_by")),
        annotated_at=cells.text(annotation.get("updated_at") or annotation.get("created_at")),
        seconds=cells.text(annotation.get("lead_time")),
        dropped=SKIPPED if is_set("was_cancelled", "skipped") else GOLD * is_set("ground_truth"),
        id=id_of(annotation),
    )


def optional_value(annotation: Mapping[str, Any], control: str | None) -> str:
    try:
        values = values_of(annotation, control)
    except ValueError:
        return ""  # a free-text control that only shares the name
    return cells.text(values) if values else ""


def entry_of(annotation: Mapping[str, Any], task: str, by_role: Mapping[str, str]) -> Entry:
    entry = particulars(annotation, task)
    if entry.dropped == SKIPPED:
        return entry
    label = cells.text(values_of(annotation, by_role.get("label")))
    if entry.dropped == GOLD:
        return entry._replace(gold=label)
    extras = {role: optional_value(annotation, by_role.get(role)) for role in CONTROL_ROLES[1:]}
    return entry._replace(label=label, **extras)


@dataclass(frozen=True)
class Event:
    """What one webhook body says. Its `project`, which holds secrets, is never looked at."""

    annotations: list[dict[str, Any]]
    tasks: list[dict[str, Any]]
    deleted_annotations: list[str]
    deleted_tasks: list[str]

    @classmethod
    def of(cls, body: Mapping[str, Any]) -> Self:
        def under(key: str, *actions: str) -> list[dict[str, Any]]:
            return objects(body.get(key), key) if body.get("action") in actions else []

        return cls(
            under("annotation", *_SAVES),
            under("task", *_SAVES) + under("tasks", "TASKS_CREATED"),
            list(map(id_of, under("annotations", "ANNOTATIONS_DELETED"))),
            list(map(id_of, under("tasks", "TASKS_DELETED"))),
        )

    def with_tasks(self) -> Iterator[tuple[dict[str, Any], str]]:
        """Each annotation, and its task's id."""
        only = id_of(self.tasks[0]) if len(self.tasks) == 1 else ""
        return ((one, id_of(one.get("task")) or only) for one in self.annotations)
