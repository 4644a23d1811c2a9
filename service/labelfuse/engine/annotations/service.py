"""Storing and retracting annotations, and reading their history."""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import reduce
from itertools import cycle, islice
from operator import iadd
from typing import Any, NamedTuple, Protocol

from labelfuse.engine.annotations import bounds, pairs, store
from labelfuse.engine.annotations.commit import Post, commit
from labelfuse.engine.annotations.replacement import Action
from labelfuse.engine.queues import outbox
from labelfuse.engine.queues.outbox import TASKS_PER_ROUND
from labelfuse.errors import ENOUGH_FAULTS, InvalidInput, Unavailable
from labelfuse.limits import MAX_BATCH_ITEMS
from labelfuse.projects.questions import Part, Questions
from labelfuse.projects.service import ProjectService
from labelfuse.projects.store import Project, ProjectGone, by_id, open_for_writing
from labelfuse.runtime import locks
from labelfuse.runtime.batcher import SharedBatcher, WouldWait
from labelfuse.runtime.bulk import AnyRow
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock
from labelfuse_models.kinds.stored import Answer, PostedAnswer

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


class _Encoded(NamedTuple):
    project: Project
    post: Post
    claims: Sequence[pairs.Claim] = ()


@dataclass(slots=True)
class _Request:
    """One caller's batch, which is stored whole or not at all."""

    by_question: Sequence[_Encoded]

    def __len__(self) -> int:
        return sum(len(one.post.batch) for one in self.by_question)

    @property
    def project_ids(self) -> set[int]:
        return {one.post.project_id for one in self.by_question}


def _encoded(project: Project, part: Part[NewAnnotation]) -> _Encoded:
    encode, decode = project.question_kind.encode, project.question_kind.decode
    batch = [((item.task, item.annotator), encode(item)) for item in part.items]
    meaning = (lambda one: decode(one._asdict())) if project.merged_classes else None
    post = Post(project.id, batch, meaning)
    claims = pairs.claims_in(part.items, "annotations", part.places) if project.compares else ()
    return _Encoded(project, post, claims)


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
        self._commits = SharedBatcher(self._commit, max_items=MAX_BATCH_ITEMS)
        self._lanes = cycle(range(1, 1 + LARGE_LANES))

    async def annotate(
        self, questions: Questions, items: Sequence[NewAnnotation]
    ) -> Counter[Action]:
        # Checked before it joins a group, so one caller's bad item cannot fail another's batch.
        has_parts = any(one.question_kind.has_parts for one in questions.asked)
        if len(items) < LARGE_BATCH and not has_parts:
            parts = questions.split(items, "annotations")
            if not any(any(one.project.question_kind.faults_in(one.items)) for one in parts):
                return await self._submit(_Request([_encoded(one.project, one) for one in parts]))
        return await self._submit(await asyncio.to_thread(self._checked, questions, items))

    def _checked(self, questions: Questions, items: Sequence[NewAnnotation]) -> _Request:
        encoded = []
        for part in questions.split(items, "annotations"):
            project = part.project
            if any(project.question_kind.faults_in(part.items)):
                project = self._projects.reread(project)  # a new class?
                with part.naming_faults():
                    if faults := list(
                        islice(project.question_kind.faults_in(part.items), ENOUGH_FAULTS + 1)
                    ):
                        raise InvalidInput(faults)
            if project.question_kind.reads_texts:
                with self._database.read() as connection, part.naming_faults():
                    bounds.require_inside(connection, project, part.items, "annotations")
            encoded.append(_encoded(project, part))
        return _Request(encoded)

    async def retract(self, questions: Questions, items: Sequence[Retraction]) -> Counter[Action]:
        def answer(item: Retraction) -> Answer:
            moment = clock.to_microseconds(item.retracted_at) if item.retracted_at else None
            return Answer(None, annotated_at=moment)

        def encoded(part: Part[Retraction]) -> _Encoded:
            batch = [((one.task, one.annotator), answer(one)) for one in part.items]
            return _Encoded(part.project, Post(part.project.id, batch))

        parts = questions.split(items, "annotations", or_all=True)
        return await self._submit(_Request(list(map(encoded, parts))))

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
        self._commits.close()

    async def _submit(self, request: _Request) -> Counter[Action]:
        """Large batches gain nothing from a shared commit, and overlap with each other instead."""
        project_id, lane = min(request.project_ids), 0
        if len(request) >= LARGE_BATCH:
            # A bulk load can outrun the statistics, which then could not catch up in a moment.
            lane, deadline = next(self._lanes), time.monotonic() + MOST_WAIT_SECONDS
            while await asyncio.to_thread(self._is_behind, project_id):
                if time.monotonic() > deadline:
                    break
                await asyncio.sleep(0.05)
        is_small = len(request) <= SMALL_BATCH
        return await self._commits.submit((project_id, lane), request, is_small=is_small)

    def _is_behind(self, project_id: int) -> bool:
        with self._database.read() as connection:
            return outbox.backlog(connection, project_id) > 2 * TASKS_PER_ROUND

    def _commit(
        self, requests: Sequence[_Request], may_wait: bool
    ) -> Sequence[Counter[Action] | Exception]:
        try:
            with self._database.write() as connection:
                ids = set().union(*(one.project_ids for one in requests))
                revisions = open_for_writing(connection, ids, wait=may_wait)
                usable = revisions.keys()
                taken = [
                    part
                    for one in requests
                    if one.project_ids <= usable
                    for part in one.by_question
                ]
                claims = defaultdict[int, list[pairs.Claim]](list)
                for part in taken:
                    claims[part.post.project_id] += part.claims
                    if revisions[part.project.id] != part.project.revision:
                        self._projects.forget(part.project.whole_name)  # it may have new questions
                for project_id in sorted(claims):
                    pairs.claim(connection, project_id, claims[project_id])
                done = iter(commit(connection, [part.post for part in taken]))
        except InvalidInput as error:
            # A wrong pair shows only here, and must not fail the other callers' batches.
            alone = (self._commit([one], may_wait)[0] for one in requests)
            return [error] if len(requests) == 1 else list(alone)
        except Unavailable as error:
            if may_wait or not locks.gave_up_waiting(error):
                raise
            return [WouldWait() for _ in requests]
        refusal = ProjectGone if may_wait else WouldWait
        return [
            reduce(iadd, islice(done, len(one.by_question)))
            if one.project_ids <= usable
            else refusal()
            for one in requests
        ]
