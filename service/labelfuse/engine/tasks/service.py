"""Describing tasks, and reading them back with their gold and annotations."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any, Protocol

import orjson

from labelfuse.engine.annotations import bounds, pairs
from labelfuse.engine.annotations.service import Record
from labelfuse.engine.queues import outbox
from labelfuse.engine.tasks import chunking, sharing
from labelfuse.engine.tasks import gold_store as stored_gold
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.gold_store import NO_GOLD, Gold
from labelfuse.engine.tasks.metadata import as_stored
from labelfuse.engine.tasks.schemas import TaskDescription
from labelfuse.engine.tasks.store import TaskDetails, require_all
from labelfuse.errors import Fault, InvalidInput
from labelfuse.projects.questions import Questions
from labelfuse.projects.store import Project, by_id
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse_models.core.data import Picked
from labelfuse_models.core.stopping import Status


class StatusListing(Protocol):
    """What routes need of `progress`, which is built on this feature and cannot be imported."""

    def with_status(
        self, project: Project, status: Status, *, after: str, limit: int
    ) -> Sequence[Mapping[str, Any]]: ...


def _changed(details: tasks.TaskDetails, item: TaskDescription, index: int) -> tasks.TaskDetails:
    stored = details.metadata if item.metadata is None else as_stored(item.metadata)
    if item.more_metadata:
        try:
            stored = as_stored(orjson.loads(stored or "{}") | item.more_metadata)
        except ValueError as error:
            cause = f"with what the task has, it {error}"
            raise InvalidInput([Fault(("tasks", index, "more_metadata"), cause)]) from None
    priority = details.priority if item.priority is None else item.priority
    return details._replace(metadata=stored, priority=priority)


class TaskService:
    def __init__(self, database: Database) -> None:
        self._database = database

    give_all = staticmethod(sharing.give_all)

    def describe(self, questions: Questions, items: Sequence[TaskDescription]) -> int:
        """Return how many tasks changed. Their sides are for each question that compares."""
        project, names = questions.whole, {one.task for one in items}
        texts = {one.task: one.text for one in items if one.text is not None}
        detailed = {at: one for at, one in enumerate(items) if one.has_details}
        comparing = [one for one in questions.asked if one.compares] or questions.asked[:1]
        claims = pairs.checked_claims(comparing[0], items, "tasks")
        with self._database.write() as connection:
            for question in questions.every:
                locks.share(connection, locks.Lock.REMOVAL, question.id)
                bounds.require_room(connection, question, items)
            if detailed or claims:
                # All rows are locked first, in the one order that cannot deadlock.
                stored_gold.lock(connection, project.id, names, create=True)
            old = tasks.details(connection, project.id, {one.task for one in detailed.values()})
            new = dict(old)
            for at, one in detailed.items():
                new[one.task] = _changed(new[one.task], one, at)
            new = {task: one for task, one in new.items() if one != old[task]}
            tasks.set_details(connection, project.id, new)
            changed = {*new, *tasks.set_texts(connection, project.id, texts)}
            outbox.add(connection, project.id, changed | old.keys())  # some may be new tasks
            sharing.share(connection, questions.every, names)
            for question in comparing:
                outbox.add(
                    connection, question.id, paired := pairs.claim(connection, question.id, claims)
                )
                changed.update(paired)
        return len(changed)

    def named(
        self, project: Project, names: Sequence[str], *, listed: bool = False
    ) -> list[Record]:
        """Each task with its text, gold and current annotations, in the order asked.

        One that was `listed` a moment ago may have gone since, and is then left out.
        """
        distinct = list(set(names))
        with self._database.snapshot() as connection:
            project = by_id(connection, project.id)
            gold = tasks.existing(connection, project.id, distinct)
            if not listed:
                require_all(project.name, names, gold)
            details = stored_gold.of_tasks(connection, project.id, distinct)
            texts = tasks.texts(connection, project.id, distinct)
            described = defaultdict(TaskDetails, tasks.details(connection, project.id, distinct))
            paired = pairs.of_tasks(connection, project.id, distinct if project.compares else [])
            answers: dict[str, list[Record]] = {name: [] for name in distinct}
            for row in tasks.annotations_of(connection, project.id, distinct):
                answers[row.task].append(project.question_kind.decode(row._asdict()))
        return [
            {
                "task": name,
                "text": texts.get(name),
                "gold": project.question_kind.decode_label(gold[name]),
                "annotations": answers[name],
                "metadata": orjson.loads(described[name].metadata or "null"),
                "priority": described[name].priority,
            }
            | ({"pair": paired[name]} if name in paired else {})
            | gold_details(details.get(name, NO_GOLD))
            for name in names
            if name in gold
        ]

    def names(self, project: Project, *, after: str, limit: int) -> list[str]:
        with self._database.read() as connection:
            return tasks.names_page(connection, project.id, after=after, limit=limit)

    def require(self, project: Project, names: Sequence[str]) -> None:
        with self._database.read() as connection:
            existing = tasks.existing(connection, project.id, list(set(names)))
        require_all(project.name, names, existing)

    def in_chunks(
        self, project: Project, names: Sequence[str], work: chunking.Footprint
    ) -> list[Sequence[str]]:
        with self._database.read() as connection:
            parts = chunking.split(connection, {project.id: names}, work)
        return [one[project.id] for one in parts]

    def texts(self, project: Project, names: Sequence[str]) -> dict[str, str | None]:
        with self._database.read() as connection:
            return tasks.texts(connection, project.id, names)


def gold_details(gold: Gold) -> Record:
    picked, counts_as = (
        one.name.lower() if one else None for one in (Picked(gold.picked), gold.counts_as)
    )
    return {"picked": picked, "counts_as": counts_as, "by": gold.gold_by, "note": gold.gold_note}
