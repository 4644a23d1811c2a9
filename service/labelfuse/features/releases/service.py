"""Making, reading, comparing and deleting releases."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import partial
from itertools import chain
from operator import attrgetter
from typing import Any

import orjson
from sqlalchemy import Connection

from labelfuse.engine.labels.service import LabelService
from labelfuse.engine.progress.service import ProgressService
from labelfuse.errors import Conflict, NotFound, Unavailable
from labelfuse.features.releases import difference, making, store
from labelfuse.features.releases.layout import Layout
from labelfuse.features.releases.schemas import (
    DifferenceCounts,
    LabelDifference,
    NewRelease,
    ReleaseView,
)
from labelfuse.features.releases.store import Release, ReleasedLabel
from labelfuse.files.options import TableFormat
from labelfuse.files.writing import tables_out
from labelfuse.projects import store as projects
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.core.stopping import STATUSES
from labelfuse_models.kinds.protocol import QuestionKind


def find(connection: Connection, project: Project, name: str) -> tuple[Release, ReleaseView]:
    for release in store.of_project(connection, project.id, name):
        if release.summary is not None:
            return release, _view(release)
        if release.is_being_made:
            raise Conflict(f"release {name!r} is still being made; ask again soon")
    raise NotFound(f"project {project.name!r} has no release {name!r}")


class ReleaseService:
    def __init__(self, database: Database, labels: LabelService, progress: ProgressService) -> None:
        self._database = database
        self._labels = labels
        self._progress = progress

    def create(self, project: Project, request: NewRelease) -> ReleaseView:
        with self._database.read() as connection:
            stored = store.of_project(connection, project.id)
        for abandoned in (one for one in stored if not one.summary and not one.is_being_made):
            self._remove(project, abandoned)
        progress = self._progress.progress(project)
        with self._database.write() as connection:
            projects.by_id(connection, project.id, lock=True)
            if store.of_project(connection, project.id, request.name):
                raise Conflict(f"there is a release {request.name!r} already, and it never changes")
            release = store.begin(connection, project.id, request.name)
        try:
            making.fill(self._database, self._labels, project.id, release, request, progress)
        except Exception:
            with suppress(Unavailable):  # then the project's next release clears it away
                self._remove(project, release)
            raise
        return self.read(project, request.name)

    def read(self, project: Project, name: str) -> ReleaseView:
        with self._database.read() as connection:
            return find(connection, project, name)[1]

    def of_project(self, project: Project) -> list[ReleaseView]:
        with self._database.read() as connection:
            return [_view(one) for one in store.of_project(connection, project.id) if one.summary]

    def delete(self, project: Project, name: str) -> None:
        with self._database.read() as connection:
            found = store.of_project(connection, project.id, name)
        if not found:
            raise NotFound(f"project {project.name!r} has no release {name!r}")
        self._remove(project, found[0])

    def labels(
        self, project: Project, name: str, kind: TableFormat, *, raw: bool
    ) -> Iterator[bytes]:
        with self._database.read() as connection:
            release, view = find(connection, project, name)
        layout = Layout(view.kind, list(view.classes))
        columns = layout.columns | ({"metadata": str} if view.has_metadata else {})
        record = partial(layout.record, is_flat=kind is not TableFormat.JSONL)
        pages = (list(map(record, page)) for page in self._pages(project, release))
        return tables_out.table(kind, columns, pages, raw=raw)

    def difference(
        self, project: Project, name: str, since: str, *, after: str, limit: int
    ) -> tuple[list[LabelDifference], DifferenceCounts | None]:
        with self._database.snapshot() as snapshot:

            def labels(release: Release, view: ReleaseView) -> difference.Labels:
                layout = Layout(view.kind, list(view.classes))
                pages = store.pages(snapshot, project.id, release, after)
                return (
                    (one.task, layout.label(one), STATUSES[one.status])
                    for one in chain.from_iterable(pages)
                )

            both = [find(snapshot, project, one) for one in (name, since)]
            later = max((view for _, view in both), key=attrgetter("created_at"))
            new, old = (labels(*one) for one in both)
            is_same = partial(_are_alike, project.question_kind, later.merged_classes)
            return difference.compare(new, old, is_same, limit=limit, with_counts=not after)

    def _pages(self, project: Project, release: Release) -> Iterator[list[ReleasedLabel]]:
        """A slow download holds no connection, so each page checks that nothing is missing."""
        after = ""
        while True:
            with self._database.snapshot() as snapshot:
                projects.require(snapshot, project.id)
                if store.of_project(snapshot, project.id, release.name) != [release]:
                    raise Conflict(f"release {release.name!r} lost tasks during the download")
                page = next(store.pages(snapshot, project.id, release, after), None)
            if page is None:
                return
            yield page
            after = page[-1].task

    def _remove(self, project: Project, release: Release) -> None:
        has_more = True
        while has_more:
            with self._database.write() as connection:
                has_more = store.remove_some(connection, project.id, release)


def _are_alike(kind: QuestionKind, merged: Mapping[str, str], one: Any, other: Any) -> bool:
    """A class that was renamed or merged between the two is no difference. Nor is a last digit."""
    if one == other:
        return True
    meant = (
        [merged.get(tag, tag) for tag in label]
        if isinstance(label, list)
        else merged.get(label, label)
        for label in (one, other)
    )
    return kind.are_alike(*map(kind.encode_label, meant), closely=True)


def _view(release: Release) -> ReleaseView:
    return ReleaseView(**release._asdict(), **orjson.loads(release.summary or "{}"))
