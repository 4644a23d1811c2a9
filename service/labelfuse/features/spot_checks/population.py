"""The labels that a check is about, read from the project or a release into compact arrays."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray
from sqlalchemy import Connection

from labelfuse.engine.labels.service import LabelService
from labelfuse.errors import Conflict
from labelfuse.features.releases import service as releases
from labelfuse.features.releases import store as released
from labelfuse.features.releases.layout import Layout
from labelfuse.projects.store import Project
from labelfuse_models import spot_checks
from labelfuse_models.core.data import NO_CLASS, Floats, Indices, Mask, look_up, positions
from labelfuse_models.core.stopping import STATUSES, Status
from labelfuse_models.spot_checks.other_kinds import (
    TagSet,
    rarest_tags,
)

_TEXT = np.dtypes.StringDType()


@dataclass(frozen=True)
class Population:
    """The arrays by task hold only those whose label is not gold."""

    classes: list[str]
    tasks: NDArray[Any]
    label: Indices
    """What the draw is stratified by: a class, a task's rarest tag, or else nothing."""
    confidence: Floats
    known: Indices
    """For each value of `label`, how many labels are gold."""
    given: NDArray[Any] | None = None
    """Labels that are not classes, as JSON."""
    known_tags: list[int] = field(default_factory=list)
    tolerance: float | None = None
    merged_classes: Mapping[str, str] = field(default_factory=dict)
    release_id: str | None = None

    def __len__(self) -> int:
        return len(self.tasks) + int(self.known.sum())

    def size_for_width(self, width: float) -> int:
        return spot_checks.size_for_width(
            self.label,
            self.confidence,
            n_classes=len(self.known),
            width=width,
            n_known=int(self.known.sum()),
        )


class _Page(NamedTuple):
    tasks: NDArray[Any]
    label: NDArray[Any]
    """Classes as positions, and other labels as JSON."""
    confidence: Floats
    status: Indices
    is_gold: Mask


def read(
    snapshot: Connection,
    labels: LabelService,
    project: Project,
    release: str | None,
    status: Status | None,
) -> Population:
    classes, tolerance = sorted(project.classes), project.tolerance
    origin: dict[str, Any] = {"merged_classes": project.merged_classes}
    if release is None:
        pages = _of_project(snapshot, labels, project)
    else:
        found, view = releases.find(snapshot, project, release)
        classes, tolerance = list(view.classes), view.settings.get("tolerance")
        origin = {"merged_classes": view.merged_classes, "release_id": found.id}
        pages = _of_release(snapshot, project, found, Layout(view.kind, classes))
    gold, unknown = Counter[Any](), []
    for page in pages:
        is_covered = True if status is None else page.status == STATUSES.index(status)
        if project.compares:  # a task has no label until its pair is known
            is_covered &= page.label != "null"
        gold.update(page.label[is_covered & page.is_gold].tolist())
        if (is_unknown := is_covered & ~page.is_gold).any():
            unknown.append([column[is_unknown] for column in page[:3]])
    if not unknown:
        where = f"project {project.name!r}" if release is None else f"release {release!r}"
        which = f" that is {status}" if status else ""
        but = " and has no gold" if which else " without gold"
        raise Conflict(f"{where} has no task{which}{but * bool(gold)}, so none to check")
    tasks, label, confidence = map(np.concatenate, zip(*unknown, strict=True))
    if project.question_kind.labels_are_classes:
        known = np.array([gold[one] for one in range(len(classes))])
        return Population(classes, tasks, label, confidence, known, **origin)
    known = np.array([gold.total(), *[0] * len(classes)])
    group, known_tags = np.zeros(len(label), np.intp), []
    if classes:
        uses = Counter(label.tolist())
        named = {one: project.question_kind.classes_in(orjson.loads(one)) for one in (*uses, *gold)}
        rarest = rarest_tags(Counter(TagSet(named[one]) for one in uses.elements()), classes)
        group = np.array([rarest[TagSet(named[one])] for one in label.tolist()], np.intp)
        by_tag = Counter(name for one in gold.elements() for name in named[one])
        known_tags = [by_tag[name] for name in classes]
    return Population(
        classes, tasks, group, confidence, known, label, known_tags, tolerance, **origin
    )


def _as_json(labels: Iterable[Any]) -> NDArray[Any]:
    return np.array([orjson.dumps(one).decode() for one in labels], _TEXT)


def _of_project(snapshot: Connection, labels: LabelService, project: Project) -> Iterator[_Page]:
    decode, column = project.question_kind.decode_label, positions(sorted(project.classes))
    for labelled in labels.all_at(snapshot, project):
        tasks, one = np.array(labelled.dataset.tasks, _TEXT), labelled.decisions()
        given = list(map(decode, one.label.tolist()))
        label = (
            look_up(given, column, missing=NO_CLASS)
            if project.question_kind.labels_are_classes
            else _as_json(given)
        )
        yield _Page(tasks, label, one.confidence, one.status, one.is_gold)


def _of_release(
    snapshot: Connection, project: Project, release: released.Release, layout: Layout
) -> Iterator[_Page]:
    for page in released.pages(snapshot, project.id, release):
        tasks, stored, confidence, status = zip(*(one[:4] for one in page), strict=True)
        label = (
            np.array(stored)
            if project.question_kind.labels_are_classes
            else _as_json(map(layout.label, page))
        )
        is_gold = np.array([one.method == "gold" for one in page])
        yield _Page(np.array(tasks, _TEXT), label, np.array(confidence), np.array(status), is_gold)
