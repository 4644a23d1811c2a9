"""Mirrors a Label Studio project, from deliveries that may come late, twice or out of order.

Each annotation's latest version is kept under its id. A task's votes and gold are worked out from
those alone, so they depend on what has arrived and never on when.
"""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import attrgetter
from typing import Any

import orjson
from sqlalchemy import Connection

from labelfuse import recency
from labelfuse.engine.annotations.commit import Post, commit
from labelfuse.engine.annotations.replacement import Action
from labelfuse.engine.annotations.store import Slot
from labelfuse.engine.progress.deleted import hold_for_deletion, record_deletion
from labelfuse.engine.queues import outbox
from labelfuse.engine.tasks import metadata, sharing
from labelfuse.engine.tasks import store as tasks
from labelfuse.engine.tasks.gold_store import Gold
from labelfuse.features.gold import service as gold_service
from labelfuse.features.label_studio import stars
from labelfuse.features.label_studio import store as label_studio
from labelfuse.features.label_studio.store import NO_ID, MirroredAnnotation
from labelfuse.projects import store as projects
from labelfuse.runtime import locks
from labelfuse.runtime.database import Database
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.stored import Answer, StoredLabel

_AUTHOR = "Label Studio"
_RETRACTION = Answer(None)


@dataclass
class Delivery:
    saved: list[MirroredAnnotation] = field(default_factory=list)
    """Deleted ones too."""
    texts: dict[str, str] = field(default_factory=dict)
    images: dict[str, dict[str, Any]] = field(default_factory=dict)
    """What to add to the metadata of tasks with boxes."""
    deleted_tasks: list[str] = field(default_factory=list)
    unstarred: set[str] = field(default_factory=set)
    """The ids that are stated to have no star. Some exports do not say."""
    fields: dict[str, str] = field(default_factory=dict)
    """By role, what it was read from, where the project does not know that yet."""


def mirror(database: Database, project_id: int, delivery: Delivery) -> Counter[Action]:
    """Count what became of the votes."""
    if delivery.fields:
        with database.write() as connection:
            known_fields = projects.by_id(connection, project_id, lock=True).label_studio_fields
            if (fields := {**known_fields, **delivery.fields}) != known_fields:
                projects.change(connection, project_id, label_studio_fields=fields)
    if delivery.texts or delivery.images:
        with database.write() as connection:
            _describe(connection, project_id, delivery)
    with database.write() as connection:
        if delivery.deleted_tasks:  # they leave every question
            every = projects.questions_of(connection, projects.by_id(connection, project_id))
            for one in hold_for_deletion(connection, every):
                if one.id != project_id:
                    _store(connection, one.id, Delivery(deleted_tasks=delivery.deleted_tasks))
        return _store(connection, project_id, delivery)


def _store(connection: Connection, project_id: int, delivery: Delivery) -> Counter[Action]:
    locks.share(connection, locks.Lock.REMOVAL, project_id)
    locks.hold(connection, locks.Lock.LABEL_STUDIO, project_id)
    label_studio.delete_tasks(connection, project_id, delivery.deleted_tasks)
    named = {one.task for one in delivery.saved if one.task}
    gone = label_studio.deleted_tasks(connection, project_id, named)
    known = label_studio.by_id(connection, project_id, {one.id for one in delivery.saved})
    incoming = stars.without_import_marks(
        known, [one for one in delivery.saved if one.task not in gone]
    )
    changed = _changes(known, incoming, delivery.unstarred)
    touched = {one.task for one in (*incoming, *known.values()) if one.task}
    going = set(delivery.deleted_tasks)
    before = label_studio.of_tasks(connection, project_id, touched | going)
    shown = stars.lapses(before, incoming, delivery.unstarred)
    label_studio.advance_lapses(connection, project_id, shown)
    until = label_studio.lapses(connection, project_id, touched)
    changed |= {one.id: one for one in stars.lapsed((before | changed).values(), until)}
    changed |= {one.id: MirroredAnnotation(one.id) for one in before.values() if one.task in going}
    label_studio.save(connection, project_id, changed.values())

    did = _apply(connection, project_id, before.values(), (before | changed).values())
    _remove_tasks(connection, project_id, delivery.deleted_tasks)
    return did


def _describe(connection: Connection, project_id: int, delivery: Delivery) -> None:
    """Give every question the texts and the images' details."""
    project = projects.by_id(connection, project_id)
    whole, *_ = every = projects.questions_of(connection, project)
    for one in every:
        locks.share(connection, locks.Lock.REMOVAL, one.id)
    locks.hold(connection, locks.Lock.LABEL_STUDIO, whole.id)
    named = {*delivery.texts, *delivery.images}
    named -= label_studio.deleted_tasks(connection, project_id, named)
    texts = {task: text for task, text in delivery.texts.items() if task in named}
    # Each question may take another key for the text, and spans must keep the one they point into.
    if next((one for one in every if one.question_kind.reads_texts), whole).id != project_id:
        known = tasks.texts(connection, whole.id, list(texts))
        texts = {task: text for task, text in texts.items() if known.get(task) is None}
    changed = tasks.set_texts(connection, whole.id, texts)
    images = {task: image for task, image in delivery.images.items() if task in named}
    outbox.add(connection, whole.id, {*changed, *_add_metadata(connection, whole.id, images)})
    sharing.share(connection, every, named)


def _add_metadata(connection: Connection, project_id: int, more: Mapping[str, Any]) -> list[str]:
    old, new = tasks.details(connection, project_id, more) if more else {}, {}
    for task, added in more.items():
        details = old.get(task, tasks.TaskDetails())
        with suppress(ValueError):  # the task's own metadata may leave no room
            stored = metadata.as_stored(orjson.loads(details.metadata or "{}") | added)
            if stored != details.metadata:
                new[task] = details._replace(metadata=stored)
    tasks.set_details(connection, project_id, new)
    return list(new)


def _changes(
    known: Mapping[str, MirroredAnnotation],
    incoming: Iterable[MirroredAnnotation],
    unstarred: Container[str],
) -> dict[str, MirroredAnnotation]:
    changed: dict[str, MirroredAnnotation] = {}
    for new in incoming:
        old = changed.get(new.id) or known.get(new.id)
        if (merged := new if old is None else _later(old, new, new.id in unstarred)) != old:
            changed[new.id] = merged
    return changed


def _later(
    old: MirroredAnnotation, new: MirroredAnnotation, is_unstarred: bool
) -> MirroredAnnotation:
    if new.id == NO_ID:
        return new
    if old.task is None or new.task is None:
        return MirroredAnnotation(new.id)
    # Arrival order means nothing here, so a version without a time counts as the oldest.
    if recency.is_outdated(new.annotated_at or 0, old.annotated_at):
        return old
    if new.annotated_at == old.annotated_at:  # a copy, which may say less than the original
        if old.refusal or new.refusal:
            return new if old.label is None else old
        if new.is_gold and new.label == old.label:
            return old._replace(is_gold=1, has_import_mark=0)
        # The CSV export marks neither stars nor predictions, and may name the annotator by email.
        hides_star = new.is_gold < old.is_gold and not is_unstarred
        is_bare = old.label is None and new.seconds is None and not new.is_gold
        if hides_star or (is_bare and new.annotated_at is not None):
            return old
    return new._replace(annotator=old.annotator or new.annotator)


def _standing(
    saved: Iterable[MirroredAnnotation], kind: QuestionKind
) -> tuple[dict[Slot, Answer], dict[str, StoredLabel]]:
    """Give the votes and the gold that stand, which are the latest that have a label."""
    rivals = defaultdict(list)
    for one in sorted(saved, key=lambda one: (len(one.id), one.id)):
        if one.task is not None and one.label is not None and (one.is_gold or one.annotator):
            rivals[one.task, None if one.is_gold else one.annotator].append(one.answer)
    won = {key: recency.latest(one, attrgetter("annotated_at")) for key, one in rivals.items()}
    votes = {(task, who): answer for (task, who), answer in won.items() if who}
    gold = {task: one.label for (task, who), one in won.items() if not who}
    # A comparison's answer holds its sides too, and its gold only the winner.
    return votes, {
        task: kind.encode_label(kind.decode_label(label, as_given=True))
        for task, label in gold.items()
    }


def _apply(
    connection: Connection,
    project_id: int,
    before: Iterable[MirroredAnnotation],
    after: Iterable[MirroredAnnotation],
) -> Counter[Action]:
    kind = projects.by_id(connection, project_id).question_kind
    (old_votes, old_gold), (votes, gold) = _standing(before, kind), _standing(after, kind)
    batch = [
        (slot, votes.get(slot, _RETRACTION))
        for slot in old_votes | votes
        if votes.get(slot) != old_votes.get(slot)
    ]
    # Deleting an annotation brings back an older one, which the times alone would refuse.
    did = commit(connection, [Post(project_id, batch)], by_time=False)[0]
    if new_gold := dict(gold.items() - old_gold.items()):
        rows = {task: Gold(label) for task, label in new_gold.items()}
        gold_service.store(connection, project_id, rows, _AUTHOR)
    if withdrawn := sorted(old_gold.keys() - gold.keys()):
        # Gold that an expert has since corrected here stays.
        present = tasks.existing(connection, project_id, withdrawn)
        ours = [task for task in withdrawn if present.get(task) == old_gold[task]]
        gold_service.withdraw(connection, project_id, ours, _AUTHOR)
    return did


def _remove_tasks(connection: Connection, project_id: int, names: Sequence[str]) -> None:
    """Remove tasks. Their annotations are retracted first, and so stay in the history."""
    if names:
        left = tasks.annotations_of(connection, project_id, names)
        retractions = [((row.task, row.annotator), _RETRACTION) for row in left]
        commit(connection, [Post(project_id, retractions)])
        existing = tasks.existing(connection, project_id, names)
        tasks.remove(connection, project_id, names)
        record_deletion(connection, project_id, existing)
        outbox.add(connection, project_id, names)
