"""Reads the body of a Label Studio webhook. Only what is named here is ever kept."""

import math
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from labelfuse.engine.annotations.pairs import Claim
from labelfuse.errors import Fault, InvalidInput, LabelfuseError
from labelfuse.features.label_studio.controls import Controls
from labelfuse.features.label_studio.service import Delivery
from labelfuse.features.label_studio.store import NO_ID, MirroredAnnotation
from labelfuse.files.formats import label_studio
from labelfuse.files.formats.entries import GOLD, PREDICTION, SKIPPED
from labelfuse.files.interpreting.extras import (
    USUAL_RATINGS,
    is_usable_text,
    is_usual_rating,
    only_value,
)
from labelfuse.files.options import ReadOptions
from labelfuse.files.upload import item_name
from labelfuse.files.values import cells
from labelfuse.limits import MAX_ID_CHARACTERS, MAX_REASON_CHARACTERS, MAX_WEBHOOK_ANNOTATIONS
from labelfuse.projects.store import Project
from labelfuse_models.cells import spelling
from labelfuse_models.cells.reader import BadCell, ChoiceReader
from labelfuse_models.core.confidence import from_ratings
from labelfuse_models.kinds.sides import stored_pair
from labelfuse_models.kinds.stored import StoredLabel, as_stored

Pair = tuple[str, str]
Settle = Callable[[Sequence[Claim]], list[Fault]]
"""Stores the pairs of some tasks, and says which of them already hold another."""

_Said = tuple[StoredLabel | None, float | None, int | None]
"""A label, a confidence and a second choice."""


class WebhookReader:
    def __init__(
        self,
        project: Project,
        wanted: Mapping[str, str | None],
        winners: str | None,
        body: Mapping[str, Any],
    ) -> None:
        """`wanted` names the control or data key of a role, or is None for the usual ones."""
        self._project, self._kind, self._event = project, project.question_kind, _event_in(body)
        scale = (project.scale[0], project.scale[1]) if project.scale else None
        try:
            self._options = ReadOptions(kind=project.kind, scale=scale, winners=winners)
        except LabelfuseError:
            cause = (
                "takes the choices for left, right and perhaps a tie, in a project of comparisons"
            )
            raise InvalidInput([Fault(("winners",), cause)]) from None
        self._answers: dict[str, _Said] = {}
        self._by_key = {spelling.class_key(name): name for name in project.class_index}
        self._controls = Controls(
            self._options,
            wanted,
            project.label_studio_fields,
            self._event.controls,
            lambda label: self._class(label) is not None,
        )

    def read(self, settle: Settle) -> tuple[Delivery, list[Fault]]:
        """Give what can be stored, and why the rest cannot. It will not be sent again."""
        event = self._event
        delivery = Delivery(list(map(MirroredAnnotation, event.deleted_annotations)))
        delivery.deleted_tasks = sorted(set(event.deleted_tasks))
        data = {label_studio.id_of(one): label_studio.data_of(one) for one in event.tasks}
        sent, saved, claims, faults = list(event.with_tasks()), {}, [], []
        for index, (annotation, task) in enumerate(sent):
            try:
                saved[index], pair = self._saved(annotation, task, data.get(task, {}))
            except (ValueError, RecursionError) as error:
                faults.append(Fault(("annotation", index), str(error)))
            else:
                claims += [Claim("annotation", index, task, stored_pair(*pair))] if pair else []
        faults += settle(claims)
        saved |= {int(one.path[1]): _refused(*sent[int(one.path[1])], one.cause) for one in faults}
        delivery.saved += saved.values()
        for task, one in data.items():
            text = self._text(one)
            with suppress(ValueError):
                cells.check_name("task", task)
                if text and is_usable_text(text):
                    delivery.texts[task] = text
        if self._kind.cells.marks_images:
            with suppress(ValueError):
                for annotation, task in (sent[at] for at, it in saved.items() if it.label):
                    image = label_studio.image_of([annotation], data.get(task, {}))
                    delivery.images[task] = delivery.images.get(task, {}) | image
        self._note_fields(delivery)
        return delivery, faults

    def _text(self, data: Mapping[str, Any]) -> str:
        spell = spelling.verbatim if self._kind.reads_texts else spelling.text
        return spell(data[key]) if (key := self._controls.pick("text", data)) else ""

    def _note_fields(self, delivery: Delivery) -> None:
        before = self._project.label_studio_fields
        delivery.fields = {
            role: name
            for role, name in self._controls.found.items() - before.items()
            if len(name) <= MAX_ID_CHARACTERS and cells.is_storable(name)
        }
        for role in sorted(delivery.fields.keys() & before.keys())[:1]:
            old, new = before[role], delivery.fields[role]
            cause = f"earlier ones took the {role} from {old!r}, and it is in {new!r}"
            delivery.saved.append(MirroredAnnotation(NO_ID, refusal=cause))

    def _saved(
        self, annotation: Mapping[str, Any], task: str, data: Mapping[str, Any]
    ) -> tuple[MirroredAnnotation, Pair | None]:
        entry = label_studio.particulars(annotation, task)
        for role in ("id", "task", *["annotator"] * bool(entry.annotator or not entry.dropped)):
            cells.check_name(role, getattr(entry, role))
        moment = cells.moment(entry.annotated_at) if entry.annotated_at else None
        if entry.dropped in (SKIPPED, PREDICTION):
            return MirroredAnnotation(entry.id, task, annotated_at=moment), None
        control, pair = self._controls.label(annotation), None
        if self._project.compares:
            pair = _pair(*(data[key] for key in self._controls.sides(control, annotation, data)))
        # A bulk event has thousands of annotations and few different answers.
        results = label_studio.objects(annotation.get("result"), "result")
        values = [
            (one.get("from_name"), one.get("type"), one.get("value"), "item_index" in one)
            for one in results
        ]
        text = self._text(data) if self._kind.reads_texts else ""
        said = repr((values, pair, task * self._kind.cells.marks_regions))
        if said not in self._answers:
            self._answers[said] = self._answer(annotation, control, pair, text)
        label, confidence, second = self._answers[said]
        saved = MirroredAnnotation(
            entry.id, task, None, int(entry.dropped == GOLD), annotated_at=moment
        )
        if label is None:
            return saved, pair
        seconds = math.nan
        with suppress(ValueError):
            seconds = cells.seconds(entry.seconds)
        # Whole even with a star, since it is a vote once that moves on.
        return saved._replace(
            annotator=entry.annotator or None,
            label=label,
            confidence=confidence,
            second_choice=second,
            seconds=None if math.isnan(seconds) else seconds,
        ), pair

    def _answer(
        self, annotation: Mapping[str, Any], control: str, pair: Pair | None, text: str
    ) -> _Said:
        used = label_studio.controls([annotation], ChoiceReader)
        extras = [self._controls.pick(role, used) for role in label_studio.CONTROL_ROLES[1:]]
        label = self._label(annotation, control, pair, text)
        stated, other = (label_studio.optional_value(annotation, name) for name in extras)
        is_rating = used.get(extras[0]) in ("rating", "choices")
        confidence = self._confidence(stated, is_rating=is_rating)
        if label is None:
            return None, confidence, None
        if pair:
            return as_stored([*pair, label]), confidence, None
        second = self._class(only_value(other)) if other and self._kind.labels_are_classes else None
        runner_up = self._project.class_index[second] if second and second != label else None
        return self._kind.encode_label(label), confidence, runner_up

    def _label(
        self, annotation: Mapping[str, Any], control: str, pair: Pair | None, text: str
    ) -> Any:
        """Give the label as it would be posted, or None if the control was left alone."""
        cell = label_studio.cell_of(annotation, control, self._kind.cells)
        cell = self._kind.cells.in_code_points(cell, text, is_utf16=False)
        try:
            label = self._options.cell_reader().parse(cell, pair=pair or ())
        except BadCell as error:
            raise ValueError(error.cause) from None
        if label is not None:
            label = self._kind.with_classes(label, lambda name: self._class(name) or name[:100])
            if cause := self._kind.why_invalid(label) or (
                text and self._kind.why_outside(label, text)
            ):
                raise ValueError(cause)
        return label

    def _class(self, label: str) -> str | None:
        is_known = label in self._project.class_index
        return label if is_known else self._by_key.get(spelling.class_key(label))

    def _confidence(self, cell: str, *, is_rating: bool) -> float | None:
        """Read a confidence. One that does not fit the project is left out, and the vote stays."""
        scale = self._project.confidence_scale
        as_rating = scale is None and is_rating
        with suppress(ValueError):
            value = cells.confidence(only_value(cell), USUAL_RATINGS if as_rating else scale)
            if as_rating and is_usual_rating(value):
                return float(from_ratings(np.array(value), USUAL_RATINGS))
            if not as_rating and not math.isnan(value):
                return value
        return None


def _event_in(body: Mapping[str, Any]) -> label_studio.Event:
    if isinstance(listed := body.get("annotation"), list) and len(listed) > MAX_WEBHOOK_ANNOTATIONS:
        cause = f"has {len(listed)} items, and the limit is {MAX_WEBHOOK_ANNOTATIONS}"
        raise InvalidInput([Fault(("annotation",), cause)])
    try:
        event = label_studio.Event.of(body)
        for name in event.deleted_annotations + event.deleted_tasks:
            cells.check_name("id", name)
    except ValueError as error:
        raise InvalidInput([Fault((), str(error))]) from None
    return event


def _pair(*items: Any) -> Pair:
    left, right = (item_name(spelling.text(one)) for one in items)
    cells.check_name("left item", left)
    cells.check_name("right item", right)
    if left == right:
        raise ValueError(f"{left[:100]!r} cannot be compared with itself")
    return left, right


def _refused(annotation: Mapping[str, Any], task: str, cause: str) -> MirroredAnnotation:
    """Record a refusal. It replaces any earlier version, which its author has taken back."""
    cause = cause[:MAX_REASON_CHARACTERS].encode(errors="replace").decode().replace("\0", "")
    with suppress(ValueError, RecursionError):
        entry = label_studio.particulars(annotation, task)
        cells.check_name("id", entry.id)
        cells.check_name("task", task)
        moment = cells.moment(entry.annotated_at) if entry.annotated_at else None
        return MirroredAnnotation(entry.id, task, annotated_at=moment, refusal=cause)
    return MirroredAnnotation(NO_ID, refusal=cause)
