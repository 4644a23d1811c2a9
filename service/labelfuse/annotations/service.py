"""Storing and retracting annotations, and reading their history."""

import asyncio
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import cycle, islice
from typing import Any, Protocol

from labelfuse import clock
from labelfuse.annotations import pairs, store
from labelfuse.annotations.commit import Batch, commit
from labelfuse.annotations.replacement import Action
from labelfuse.annotations.shared_commit import SmallPost, commit_together
from labelfuse.errors import ENOUGH_FAULTS, InvalidInput, Unavailable
from labelfuse.kinds.protocol import Answer, PostedAnswer
from labelfuse.limits import MAX_BATCH_ITEMS
from labelfuse.projects.service import ProjectService
from labelfuse.projects.store import Project, by_id, require
from labelfuse.queues import outbox
from labelfuse.queues.outbox import TASKS_PER_ROUND
from labelfuse.runtime import locks
from labelfuse.runtime.batcher import Batcher
from labelfuse.runtime.bulk import AnyRow
from labelfuse.runtime.database import Database

SMALL_BATCH, LARGE_BATCH = 20, 200
LARGE_LANES = 3
MOST_WAIT_SECONDS = 3
CELLS_AT_ONCE = 200_000

Record = dict[str, Any]


class NewAnnotation(PostedAnswer, Protocol):
    task: str
    annotator: str


class Retraction(Protocol):
    task: str
    annotator: str
    retracted_at: datetime | None


@dataclass(slots=True)
class _Post:
    batch: Batch
    claims: Sequence[pairs.Claim] = ()

    def __len__(self) -> int:
        return len(self.batch)


def _encoded(project: Project, items: Sequence[NewAnnotation]) -> _Post:
    encode = project.question_kind.encode
    batch = [((item.task, item.annotator), encode(item)) for item in items]
    return _Post(batch, pairs.claims_in(items, "annotations") if project.compares else ())


def in_slices(rows: Sequence[AnyRow], n_classes: int) -> list[Sequence[AnyRow]]:
    """Few enough to decode at once, though each may state a probability for every class."""
    size = CELLS_AT_ONCE // max(n_classes, 1)
    return [rows[start : start + size] for start in range(0, len(rows), size)]


def decoded_history(project: Project, rows: Sequence[AnyRow]) -> list[Record]:
    return [project.question_kind.decode(row._asdict(), as_given=True) for row in rows]


class AnnotationService:
    def __init__(self, database: Database, projects: ProjectService) -> None:
        self._database = database
        self._projects = projects
        self._group_commit = Batcher(self._commit, max_items=MAX_BATCH_ITEMS)
        self._shared_commit = Batcher(
            self._commit_together, max_items=2_000, threads=1, size=lambda post: len(post.batch)
        )
        self._lanes = cycle(range(1, 1 + LARGE_LANES))

    async def annotate(self, project: Project, items: Sequence[NewAnnotation]) -> Counter[Action]:
        # Checked before it joins a group, so one caller's bad item cannot fail another's batch.
        if len(items) < LARGE_BATCH and not any(project.question_kind.faults_in(items)):
            return await self._submit(project, _encoded(project, items))
        return await self._submit(project, await asyncio.to_thread(self._checked, project, items))

    def _checked(self, project: Project, items: Sequence[NewAnnotation]) -> _Post:
        if any(project.question_kind.faults_in(items)):
            project = self._projects.reread(project)  # a new class?
            if faults := list(islice(project.question_kind.faults_in(items), ENOUGH_FAULTS + 1)):
                raise InvalidInput(faults)
        return _encoded(project, items)

    async def retract(self, project: Project, items: Sequence[Retraction]) -> Counter[Action]:
        batch = []
        for item in items:
            moment = clock.to_microseconds(item.retracted_at) if item.retracted_at else None
            batch.append(((item.task, item.annotator), Answer(None, annotated_at=moment)))
        return await self._submit(project, _Post(batch))

    def history_rows(
        self,
        project: Project,
        *,
        task: str | None,
        annotator: str | None,
        after: tuple[int, str, str] | None,
        limit: int,
    ) -> tuple[Sequence[AnyRow], Project]:
        """As they are stored, with a fresh project that has all the classes which they use."""
        with self._database.read() as connection:
            rows = store.history_page(
                connection, project.id, task=task, annotator=annotator, after=after, limit=limit
            )
            return rows, by_id(connection, project.id)

    def close(self) -> None:
        self._shared_commit.close()
        self._group_commit.close()

    async def _submit(self, project: Project, post: _Post) -> Counter[Action]:
        """Large batches gain nothing from a shared commit, and overlap with each other instead."""
        if len(post) <= SMALL_BATCH and not post.claims:
            outcome = await self._shared_commit.submit(None, SmallPost(project.id, post.batch))
            if outcome is not None:
                return outcome
        if len(post) < LARGE_BATCH:
            return await self._group_commit.submit((project.id, 0), post)
        # A bulk load can outrun the statistics, which then could not catch up in a moment.
        deadline = time.monotonic() + MOST_WAIT_SECONDS
        while await asyncio.to_thread(self._is_behind, project) and time.monotonic() < deadline:
            await asyncio.sleep(0.05)
        return await self._group_commit.submit((project.id, next(self._lanes)), post)

    def _is_behind(self, project: Project) -> bool:
        with self._database.read() as connection:
            return outbox.backlog(connection, project.id) > 2 * TASKS_PER_ROUND

    def _commit_together(
        self, _key: None, posts: Sequence[SmallPost]
    ) -> Sequence[Counter[Action] | None]:
        try:
            with self._database.write() as connection:
                locks.wait_briefly(connection)
                return commit_together(connection, posts)
        except Unavailable as error:
            if not locks.gave_up_waiting(error):
                raise
            # A long transaction in one project must hold up that project's posts alone.
            return [None] * len(posts)

    def _commit(
        self, key: tuple[int, int], posts: Sequence[_Post]
    ) -> Sequence[Counter[Action] | Exception]:
        try:
            with self._database.write() as connection:
                locks.share(connection, locks.Lock.REMOVAL, key[0])
                require(connection, key[0])  # it was cached, and may have been deleted since
                pairs.claim(connection, key[0], [one for post in posts for one in post.claims])
                return commit(connection, key[0], [post.batch for post in posts])
        except InvalidInput as error:
            # A wrong pair shows only here, and must not fail the other callers' batches.
            return [error] if len(posts) == 1 else [self._commit(key, [one])[0] for one in posts]
