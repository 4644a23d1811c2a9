"""The labels that a check is about, read from the project or a release into compact arrays."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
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
from labelfuse_models.core.data import Floats, Indices, Mask
from labelfuse_models.core.stopping import STATUSES, Status
from labelfuse_models.spot_checks.coverage import Coverage

_TEXT = np.dtypes.StringDType()


@dataclass(frozen=True)
class Population:
    """The arrays hold only the tasks whose label is not gold."""

    classes: list[str]
    tasks: NDArray[Any]
    labels: NDArray[Any]
    """As JSON."""
    coverage: Coverage
    tolerance: float | None
    merged_classes: Mapping[str, str]
    release_id: str | None = None


class _Page(NamedTuple):
    tasks: NDArray[Any]
    label: NDArray[Any]
    """As JSON."""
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
    gold, unknown = list[Any](), []
    for page in pages:
        is_covered = page.label != "null"  # a comparison has no label until its pair is known
        if status is not None:
            is_covered &= page.status == STATUSES.index(status)
        gold += map(orjson.loads, page.label[is_covered & page.is_gold])
        if (is_unknown := is_covered & ~page.is_gold).any():
            unknown.append([column[is_unknown] for column in page[:3]])
    if not unknown:
        where = f"project {project.name!r}" if release is None else f"release {release!r}"
        which = f" that is {status}" if status else ""
        but = " and has no gold" if which else " without gold"
        raise Conflict(f"{where} has no task{which}{but * bool(gold)}, so none to check")
    tasks, label, confidence = map(np.concatenate, zip(*unknown, strict=True))
    kind = type(project.question_kind)
    coverage = Coverage.of(kind, classes, map(orjson.loads, label), confidence, gold)
    return Population(classes, tasks, label, coverage, tolerance, **origin)


def _as_json(labels: Iterable[Any]) -> NDArray[Any]:
    return np.array([orjson.dumps(one).decode() for one in labels], _TEXT)


def _of_project(snapshot: Connection, labels: LabelService, project: Project) -> Iterator[_Page]:
    for labelled in labels.all_at(snapshot, project):
        tasks, one = np.array(labelled.dataset.tasks, _TEXT), labelled.decisions
        label = _as_json(map(project.question_kind.decode_label, one.label.tolist()))
        yield _Page(tasks, label, one.confidence, one.status, one.is_gold)


def _of_release(
    snapshot: Connection, project: Project, release: released.Release, layout: Layout
) -> Iterator[_Page]:
    for page in released.pages(snapshot, project.id, release):
        tasks, _, confidence, status = zip(*(one[:4] for one in page), strict=True)
        label = _as_json(map(layout.label, page))
        is_gold = np.array([one.method == "gold" for one in page])
        yield _Page(np.array(tasks, _TEXT), label, np.array(confidence), np.array(status), is_gold)
