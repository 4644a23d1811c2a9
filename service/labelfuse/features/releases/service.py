"""Making, reading, comparing and deleting releases."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache, partial
from heapq import merge
from itertools import chain, groupby, islice, starmap
from operator import attrgetter, itemgetter
from typing import Any

import orjson
from sqlalchemy import Connection

from labelfuse.engine.labels.service import TASKS_PER_PAGE, LabelService
from labelfuse.engine.labels.together import together
from labelfuse.engine.progress.service import ProgressService
from labelfuse.errors import Conflict, NotFound, Unavailable
from labelfuse.features.exports import side_by_side
from labelfuse.features.ranking.service import COLUMNS as RANKING_COLUMNS
from labelfuse.features.ranking.service import ITEMS_PER_PAGE, RankingService
from labelfuse.features.releases import difference, making, ranking_store, store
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
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.core.stopping import STATUSES, Status
from labelfuse_models.kinds.protocol import QuestionKind

_SUMS = ("gold_tasks", "annotations", "annotations_saved", "expert_answers")
_MOST_COUNTED = 10_000

Part = tuple[Project, Release, ReleaseView]
"""What a release holds of one question."""


def find(connection: Connection, project: Project, name: str) -> tuple[Release, ReleaseView]:
    for release in store.of_project(connection, project.id, name):
        if release.summary is not None:
            return release, _view(release)
        if release.is_being_made:
            raise Conflict(f"release {name!r} is still being made; ask again soon")
    raise NotFound(f"project {project.name!r} has no release {name!r}")


class ReleaseService:
    def __init__(
        self,
        database: Database,
        labels: LabelService,
        progress: ProgressService,
        ranking: RankingService,
    ) -> None:
        self._database = database
        self._labels = labels
        self._progress = progress
        self._ranking = ranking
        # A release changes only by losing tasks, and is then another key.
        self._count_statuses = lru_cache(_MOST_COUNTED)(self._statuses_in)

    def create(self, questions: Questions, request: NewRelease) -> ReleaseView:
        """Each question gets a release of this name, and all are of one moment."""
        for project in questions.every:
            with self._database.read() as connection:
                stored = store.of_project(connection, project.id)
            for abandoned in (one for one in stored if not one.summary and not one.is_being_made):
                self._remove(project, abandoned)
        progress = list(map(self._progress.progress, questions.asked))
        with self._database.write() as connection:
            for project in questions.every:  # or one question could add itself to a release
                projects.by_id(connection, project.id, lock=True)
                if store.of_project(connection, project.id, request.name):
                    raise Conflict(
                        f"there is a release {request.name!r} already, and it never changes"
                    )
            parts = [
                making.Begun(one.id, store.begin(connection, one.id, request.name), its_progress)
                for one, its_progress in zip(questions.asked, progress, strict=True)
            ]
        try:
            making.fill(self._database, self._labels, self._ranking, parts, request)
        except Exception:
            with suppress(Unavailable):  # then the project's next release clears it away
                for project, part in zip(questions.asked, parts, strict=True):
                    self._remove(project, part.release)
            raise
        return self.read(questions, request.name)

    def having(self, questions: Questions, name: str) -> list[Part]:
        """A question that was added later has no part in it."""
        with self._database.read() as connection:
            found = [one for one in questions.asked if store.of_project(connection, one.id, name)]
            return [(one, *find(connection, one, name)) for one in found or questions.asked]

    def read(self, questions: Questions, name: str) -> ReleaseView:
        return self._joined(questions, self.having(questions, name))

    def of_project(self, questions: Questions) -> list[ReleaseView]:
        by_name = defaultdict[str, list[Part]](list)
        with self._database.read() as connection:
            for project in questions.asked:
                for one in store.of_project(connection, project.id):
                    if one.summary:
                        by_name[one.name].append((project, one, _view(one)))
        joined = (self._joined(questions, parts) for parts in by_name.values())
        return sorted(joined, key=attrgetter("created_at"), reverse=True)

    def delete(self, questions: Questions, name: str) -> None:
        with self._database.read() as connection:
            found = [
                (it, one)
                for it in questions.every
                for one in store.of_project(connection, it.id, name)
            ]
        is_asked = [project in questions.asked for project, _ in found]
        if not any(is_asked):
            raise NotFound(f"project {questions.asked[0].name!r} has no release {name!r}")
        if not all(is_asked):
            raise Conflict(
                f"release {name!r} holds other questions too, and it never changes; "
                "name no question to delete all of it"
            )
        for project, release in found:
            self._remove(project, release)

    def labels(
        self, questions: Questions, name: str, kind: TableFormat, *, raw: bool
    ) -> Iterator[bytes]:
        parts = self.having(questions, name)
        if len(parts) > 1:
            released = Questions([one for one, _, _ in parts])
            return side_by_side.table(released, self._side_by_side(released, parts), kind, raw=raw)
        ((project, release, view),) = parts
        layout = Layout(view.kind, list(view.classes))
        columns = layout.columns | ({"metadata": str} if view.has_metadata else {})
        record = partial(layout.record, is_flat=kind is not TableFormat.JSONL)
        pages = (list(map(record, page)) for page in self._pages(project, release))
        return tables_out.table(kind, columns, pages, raw=raw)

    def ranking(
        self, project: Project, name: str, kind: TableFormat, *, raw: bool
    ) -> Iterator[bytes]:
        with self._database.read() as connection:
            release, view = find(connection, project, name)
        if not view.ranked_items:
            raise Conflict(
                f"release {name!r} holds no ranking. A release of comparisons does, unless it is "
                "older than labelfuse 0.7, or its project was large and had no model yet"
            )

        def pages() -> Iterator[list[dict[str, Any]]]:
            for after in range(0, view.ranked_items, ITEMS_PER_PAGE):
                with self._unchanged(project, release) as snapshot:
                    page = ranking_store.page(snapshot, project.id, release.id, after)
                yield page

        return tables_out.table(kind, RANKING_COLUMNS, pages(), raw=raw)

    def _side_by_side(
        self, questions: Questions, parts: Sequence[Part]
    ) -> Iterator[list[dict[str, Any]]]:
        def records(place: int) -> Iterator[tuple[str, int, dict[str, Any]]]:
            project, release, view = parts[place]
            layout = Layout(view.kind, list(view.classes))
            for one in chain.from_iterable(self._pages(project, release)):
                yield one.task, place, layout.record(one, is_flat=False)

        def row(task: str, its_records: Iterable[tuple[str, int, Any]]) -> dict[str, Any]:
            by_place = {place: record for _, place, record in its_records}
            return together(questions, task, map(by_place.get, range(len(parts))))

        rows = starmap(row, groupby(merge(*map(records, range(len(parts)))), itemgetter(0)))
        return iter(lambda: list(islice(rows, TASKS_PER_PAGE)), [])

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

    def _joined(self, questions: Questions, parts: Sequence[Part]) -> ReleaseView:
        views, first = {one.question: view for one, _, view in parts}, parts[0][2]
        if not questions.are_several:
            return first
        deciding = Questions([one for one, _, _ in parts]).required
        statuses = self._count_statuses(*((one.id, it) for one, it, _ in parts if one in deciding))
        whole: dict[str, Any] = {"tasks": sum(statuses.values()), "statuses": statuses}
        whole |= {name: sum(getattr(one, name) for one in views.values()) for name in _SUMS}
        whole |= {"classes": {}, "confused_classes": [], "live_models": {}, "questions": views}
        whole |= dict.fromkeys(("accuracy", "agreement", "alpha", "scale"))
        return first.model_copy(update=whole)

    def _statuses_in(self, *releases: tuple[int, Release]) -> dict[Status, int]:
        with self._database.read() as connection:
            return store.count_statuses(connection, releases)

    @contextmanager
    def _unchanged(self, project: Project, release: Release) -> Iterator[Connection]:
        """A slow download holds no connection, so each page checks that nothing is missing."""
        with self._database.snapshot() as snapshot:
            projects.require(snapshot, project.id)
            if store.of_project(snapshot, project.id, release.name) != [release]:
                raise Conflict(f"release {release.name!r} lost tasks during the download")
            yield snapshot

    def _pages(self, project: Project, release: Release) -> Iterator[list[ReleasedLabel]]:
        after = ""
        while True:
            with self._unchanged(project, release) as snapshot:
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
    meant = (kind.with_classes(it, lambda name: merged.get(name, name)) for it in (one, other))
    return kind.are_alike(*map(kind.encode_label, meant), closely=True)


def _view(release: Release) -> ReleaseView:
    return ReleaseView(**release._asdict(), **orjson.loads(release.summary or "{}"))
