"""Label Studio's annotations, as its JSON export and its webhooks both have them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Self

from labelfuse.files.formats.entries import GOLD, PREDICTION, SKIPPED, Entry
from labelfuse.files.formats.label_studio_config import Control, controls_in
from labelfuse_models.cells import spelling
from labelfuse_models.cells.reader import CellReader, ChoiceReader
from labelfuse_models.kinds.registry import KINDS

CONTROL_ROLES = ("label", "confidence", "second_choice")

_REGION_KEYS = frozenset({"start", "end", "x", "y", "points", "rle", "ranges", "sequence"})
_IMAGE_SIZE, _IMAGE_KEYS = ("original_width", "original_height"), ("image", "img", "ocr", "url")
_LONGEST_FILE_NAME = 500
_SAVES = ("ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_CREATED")


def objects(value: Any, what: str) -> list[dict[str, Any]]:
    """Some payloads have one object where others have a list."""
    listed = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(one, dict) for one in listed):
        raise ValueError(f"{what} must hold JSON objects")
    return listed


def id_of(value: Any) -> str:
    return spelling.text(value.get("id") if isinstance(value, dict) else value)


def data_of(task: Mapping[str, Any]) -> dict[str, Any]:
    data = task.get("data")
    return data if isinstance(data, dict) else {}


def controls(annotations: Iterable[Mapping[str, Any]], cells: type[CellReader]) -> dict[str, str]:
    """Give the type of each control that was used, or "" if it is about regions and must not be."""
    return {
        spelling.text(result["from_name"]): ""
        if _is_of_a_region(result) and not cells.marks_regions
        else spelling.text(result.get("type"))
        for annotation in annotations
        for result in objects(annotation.get("result"), "result")
        if result.get("from_name")
    }


def asking(types: Mapping[str, str], cells: type[CellReader]) -> list[str]:
    """Find the controls that may ask the question whose answers these `cells` read."""
    own = [name for name, one in types.items() if one in cells.controls]
    return own or [name for name, one in types.items() if one == "choices"]


def kinds_asked(annotations: Iterable[Mapping[str, Any]]) -> dict[str, str]:
    """Give the kind of question that each control asks, where there is one."""
    results = (one for each in annotations for one in objects(each.get("result"), "result"))
    latest = {spelling.text(one["from_name"]): one for one in results if one.get("from_name")}
    kinds = {}
    for name, result in latest.items():
        is_regional = _is_of_a_region(result)
        fitting = [
            one
            for one in KINDS.values()
            if result.get("type") in one.cells.controls
            and one.cells.marks_regions == is_regional
            and one.cells.marks_images == (is_regional and _IMAGE_SIZE[0] in result)
        ]
        if fitting:  # The most particular one. Only the answers can show that they are tags.
            best = min(fitting, key=lambda it: (it.cells.is_multi_label, len(it.cells.controls)))
            kinds[name] = best.name
    return kinds


def _is_of_a_region(result: Mapping[str, Any]) -> bool:
    value = result.get("value")
    return "item_index" in result or (
        isinstance(value, dict) and not _REGION_KEYS.isdisjoint(value)
    )


def cell_of(annotation: Mapping[str, Any], control: str | None, cells: type[CellReader]) -> str:
    """Give what a control says, as a cell. A ValueError says what is wrong."""
    results = _results(annotation, control)
    try:
        cell = cells.of_control([_value(one, cells) for one in results])
    except (ValueError, RecursionError):
        kind = spelling.text(results[0].get("type"))[:40]
        raise ValueError(f"{control!r} is a {kind!r} control, and gives no class") from None
    if any(map(_is_of_a_region, results)) and not cells.marks_regions:
        raise ValueError(f"{control!r} is asked for each region, and not for the whole task")
    return cell


def _value(result: Mapping[str, Any], cells: type[CellReader]) -> Any:
    """A turned box can only be placed with its image's proportions."""
    if cells.marks_regions and isinstance(value := result.get("value"), dict):
        return value | {key: result[key] for key in _IMAGE_SIZE if key in result}
    return result.get("value")


def image_of(annotations: Iterable[Mapping[str, Any]], data: Mapping[str, Any]) -> dict[str, Any]:
    """Give the metadata of a task with boxes. Only a drawn region says how large its image is."""
    image: dict[str, Any] = {"unit": "percent"}
    name = next((data[key] for key in _IMAGE_KEYS if isinstance(data.get(key), str)), "")
    if 0 < len(name) <= _LONGEST_FILE_NAME and name.isprintable():
        image["file_name"] = str(name)
    for result in (one for each in annotations for one in objects(each.get("result"), "result")):
        if all(type(result.get(key)) is int and 0 < result[key] < 2**31 for key in _IMAGE_SIZE):
            return image | {key.removeprefix("original_"): result[key] for key in _IMAGE_SIZE}
    return image


def _results(annotation: Mapping[str, Any], control: str | None) -> list[dict[str, Any]]:
    every = objects(annotation.get("result"), "result")
    return [one for one in every if control and spelling.text(one.get("from_name")) == control]


def sides_in(annotations: Iterable[Mapping[str, Any]], control: str) -> tuple[str, ...]:
    """Give the names of the left and the right item, if one of a Pairwise's results has them."""
    for result in (one for each in annotations for one in _results(each, control)):
        if len(names := spelling.text(result.get("to_name")).split(",")) == 2:
            return tuple(map(str.strip, names))
    return ()


def imported_marks(marked: Iterable[tuple[str, str, str]]) -> set[str]:
    """Find the votes among annotations that say `ground_truth`, given as (task, user, id).

    A star takes the mark from a task's other annotations. An import into Label Studio marks every
    annotation that does not say otherwise, and only that leaves several people's marked at once.
    """
    by_task = defaultdict[str, dict[str, str]](dict)
    for task, user, number in marked:
        by_task[task][number] = user
    return {one for users in by_task.values() if len({*users.values()}) > 1 for one in users}


def particulars(annotation: Mapping[str, Any], task: str) -> Entry:
    """Read everything about an annotation but what its controls say."""

    def is_set(*keys: str) -> bool:
        return any(annotation.get(key) in (True, "true", "True", "TRUE", "1") for key in keys)

    seconds = spelling.text(annotation.get("lead_time"))
    # One that a person began from a prediction has a parent too, but they spent time on it.
    is_copied = annotation.get("parent_prediction") is not None and not seconds
    dropped = GOLD if is_set("ground_truth") else PREDICTION * is_copied
    return Entry(
        task,
        annotator=id_of(annotation.get("completed_by")),
        annotated_at=spelling.text(annotation.get("updated_at") or annotation.get("created_at")),
        seconds=seconds,
        dropped=SKIPPED if is_set("was_cancelled", "skipped") else dropped,
        id=id_of(annotation),
    )


def optional_value(annotation: Mapping[str, Any], control: str | None) -> str:
    try:
        cell = cell_of(annotation, control, ChoiceReader)
    except ValueError:
        return ""  # a free-text control that only shares the name
    return "" if cell == "[]" else cell


def entry_of(
    annotation: Mapping[str, Any], task: str, by_role: Mapping[str, str], cells: type[CellReader]
) -> Entry:
    entry = particulars(annotation, task)
    if entry.dropped in (SKIPPED, PREDICTION):
        return entry
    label = cell_of(annotation, by_role.get("label"), cells)
    if entry.dropped == GOLD:
        return entry._replace(gold=label)
    extras = {role: optional_value(annotation, by_role.get(role)) for role in CONTROL_ROLES[1:]}
    return entry._replace(label=label, **extras)


@dataclass(frozen=True)
class Event:
    """What one webhook body says. Its `project` holds secrets, and only its config is read."""

    annotations: list[dict[str, Any]]
    tasks: list[dict[str, Any]]
    deleted_annotations: list[str]
    deleted_tasks: list[str]
    controls: Mapping[str, Control]

    @classmethod
    def of(cls, body: Mapping[str, Any]) -> Self:
        def under(key: str, *actions: str) -> list[dict[str, Any]]:
            return objects(body.get(key), key) if body.get("action") in actions else []

        project = body.get("project")
        config = project.get("label_config") if isinstance(project, dict) else None
        return cls(
            under("annotation", *_SAVES),
            under("task", *_SAVES) + under("tasks", "TASKS_CREATED"),
            list(map(id_of, under("annotations", "ANNOTATIONS_DELETED"))),
            list(map(id_of, under("tasks", "TASKS_DELETED"))),
            controls_in(config) if isinstance(config, str) else {},
        )

    def with_tasks(self) -> Iterator[tuple[dict[str, Any], str]]:
        """Yield each annotation with its task's id."""
        only = id_of(self.tasks[0]) if len(self.tasks) == 1 else ""
        return ((one, id_of(one.get("task")) or only) for one in self.annotations)
