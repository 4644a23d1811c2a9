"""Makes the mirror equal to the platform, while it fetches only what differs.

Most changes show in a task's time. Those that leave no trace, such as deletions, show in the
counts, and halving the range of numbers then finds them.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial

from labelfuse.engine.reports import annotator_names
from labelfuse.engine.tasks.metadata import as_stored
from labelfuse.engine.tasks.schemas import TaskDescription
from labelfuse.engine.tasks.service import TaskService
from labelfuse.errors import InvalidInput
from labelfuse.features.connections import ledger, mirrored
from labelfuse.features.connections.hold import Hold
from labelfuse.features.connections.ledger import State
from labelfuse.features.connections.platform import MODEL_PREFIX, Mark, Platform, RemoteTask, Span
from labelfuse.features.connections.questions import Aligned
from labelfuse.features.label_studio import sides
from labelfuse.features.label_studio import store as answers
from labelfuse.features.label_studio.service import Delivery, mirror
from labelfuse.features.label_studio.store import NO_ID, MirroredAnnotation
from labelfuse_models.core import clock

TASKS_AT_ONCE, DELETED_AT_ONCE = 250, 2_500
LISTED_WHOLE = 500
"""Listing so many tasks costs about as much as halving their range again."""
MARGIN_SECONDS = 60
"""A change may be committed this long after the time that it bears."""


class Pull:
    def __init__(self, hold: Hold, platform: Platform, aligned: Aligned) -> None:
        self._hold, self._database, self._platform = hold, hold.database, platform
        self._id, self._questions, self._fed = hold.link.project_id, aligned.questions, aligned.fed
        self._authors: dict[str, tuple[int, str]] = {}
        """For each person who was met, a question and one of their answers to it."""
        self._has_met_stars = False

    def run(self, now_there: int, *, is_asked: bool) -> None:
        readable = {control: len(one.all_class_names) for control, one in self._fed.items()}
        if is_asked or readable != self._hold.link.readable:
            self._retry_refusals()
            with self._hold.writing(readable=readable) as connection:
                if readable.keys() - self._hold.link.readable.keys():  # a question is new
                    ledger.pull_all_again(connection, self._id)
        for marks in self._platform.marks(Span(), self._hold.link.since):
            self._notice(marks)
        self._hold.keep(since=now_there - MARGIN_SECONDS * 10**6)
        self._pull_stale()
        self._compare(Span())
        self._pull_stale()
        self._delete_missing()
        if self._has_met_stars or is_asked:
            self._count_imported_stars_as_votes()
        self._name_authors()

    def _retry_refusals(self) -> None:
        for question in self._fed.values():
            with self._hold.writing() as connection:
                for page in mirrored.tasks_with_refusals(connection, question.id):
                    ledger.set_state(connection, self._id, ledger.numbers_in(page), State.STALE)
            mirror(self._database, question.id, Delivery([MirroredAnnotation(NO_ID)]))

    def _notice(self, marks: Sequence[Mark]) -> None:
        with self._hold.writing() as connection:
            changed = ledger.differing(connection, self._id, marks)
            ledger.set_state(connection, self._id, changed, State.STALE)

    def _compare(self, span: Span) -> None:
        theirs = self._platform.tally(span)
        with self._database.read() as connection:
            if (ours := ledger.tally(connection, self._id, span)) == theirs:
                return
            middle = ledger.first_numbers(connection, self._id, span, skip=ours.tasks // 2)
        if min(ours.tasks, theirs.tasks) <= LISTED_WHOLE or not middle:
            self._list(span)
        else:
            self._compare(Span(span.first, middle[0] - 1))
            self._compare(Span(middle[0], span.last))

    def _list(self, span: Span) -> None:
        first = span.first
        for marks in self._platform.marks(span):
            self._notice(marks)
            self._miss_others(Span(first, marks[-1].number), [one.number for one in marks])
            first = marks[-1].number + 1
        self._miss_others(Span(first, span.last), [])

    def _miss_others(self, span: Span, seen: Sequence[int]) -> None:
        with self._hold.writing() as connection:
            ledger.miss_others(connection, self._id, span, seen)

    def _next(self, state: State, limit: int) -> list[int]:
        with self._database.read() as connection:
            return ledger.with_state(connection, self._id, state, limit)

    def _pull_stale(self) -> None:
        while numbers := self._next(State.STALE, TASKS_AT_ONCE):
            absent = self._pull(numbers)
            with self._hold.writing() as connection:
                ledger.set_state(connection, self._id, absent, State.MISSING)

    def _pull(self, numbers: Sequence[int]) -> list[int]:
        """Give those that the platform does not have."""
        # Read first: an annotation that a webhook brings meanwhile would look deleted.
        with self._database.read() as connection:
            known = {
                one.id: answers.of_tasks(connection, one.id, map(str, numbers))
                for one in self._fed.values()
            }
        if found := self._platform.fetch(numbers):
            self._hold.keep()
            self._store(found, known)
            with self._hold.writing() as connection:
                ledger.record(connection, self._id, found, clock.now())
        return sorted(set(numbers) - {one.mark.number for one in found})

    def _store(
        self, found: Sequence[RemoteTask], known: dict[int, dict[str, MirroredAnnotation]]
    ) -> None:
        metadata = {str(one.mark.number): one.metadata for one in found}
        present = frozenset[str]().union(*(one.answer_ids for one in found))
        for question in self._fed.values():
            settle = partial(sides.claim_others, self._database, question.id)
            delivery = self._platform.delivery(question, found, settle)
            for one in delivery.saved:
                self._has_met_stars |= bool(one.is_gold)
                if one.annotator and not one.annotator.startswith(MODEL_PREFIX):
                    self._authors[one.annotator] = question.id, one.id
            delivery.saved += [
                MirroredAnnotation(one.id)
                for one in known[question.id].values()
                if one.task in metadata and one.id not in present
            ]
            # The questions share their tasks' metadata, so it is written once for all.
            for task, image in delivery.images.items():
                with suppress(ValueError):
                    as_stored(merged := image | metadata[task])
                    metadata[task] = merged
            if delivery.saved:
                mirror(self._database, question.id, replace(delivery, images={}))
        texts = {str(one.mark.number): one.text for one in found}
        self._describe(
            [TaskDescription(task=k, text=texts[k], metadata=metadata[k]) for k in texts]
        )

    def _describe(self, described: list[TaskDescription]) -> None:
        """A text that is too short for the gold or the answers given here stays as it was."""
        try:
            TaskService(self._database).describe(self._questions, described)
        except InvalidInput as error:
            refused = [described[int(one.path[1])] for one in error.faults]
            if all(one.text is None for one in refused):
                raise
            for one in refused:
                one.text = None
            self._describe(described)

    def _delete_missing(self) -> None:
        while absent := self._next(State.MISSING, DELETED_AT_ONCE):
            # The second answer. After a "delete all", one count gives it for many tasks.
            if self._platform.tally(Span(absent[0], absent[-1])).tasks:
                absent = self._pull(absent[:TASKS_AT_ONCE])
            moved = self._an_answer_of_each(absent)
            for start in range(0, len(moved), TASKS_AT_ONCE):
                if heirs := self._platform.holders(moved[start : start + TASKS_AT_ONCE]):
                    self._pull(heirs)
            self._hold.keep()
            mirror(self._database, self._id, Delivery(deleted_tasks=list(map(str, absent))))
            with self._hold.writing() as connection:
                ledger.remove(connection, self._id, absent)

    def _an_answer_of_each(self, numbers: Sequence[int]) -> list[str]:
        """A deleted task's annotations may have been moved to another, and then all together."""
        with self._database.read() as connection:
            found = {
                one.task: one.id
                for question in self._fed.values()
                for one in answers.of_tasks(connection, question.id, map(str, numbers)).values()
                if one.annotator and not one.annotator.startswith(MODEL_PREFIX)
            }
        return list(found.values())

    def _count_imported_stars_as_votes(self) -> None:
        """As in an export. Whose annotations were imported shows only across tasks."""
        for question in self._fed.values():
            while True:
                with self._database.read() as connection:
                    stars = mirrored.stars_of_importers(connection, question.id)
                if not stars:
                    break
                votes = [one._replace(is_gold=0, has_import_mark=1) for one in stars]
                self._hold.keep()
                unstarred = {one.id for one in stars}
                mirror(self._database, question.id, Delivery(votes, unstarred=unstarred))

    def _name_authors(self) -> None:
        with self._database.read() as connection:
            unnamed = self._authors.keys() - annotator_names.of_project(connection, self._id).keys()
        if not unnamed:
            return
        names, new = self._platform.names(), {}
        with self._hold.writing() as connection:
            for who in unnamed & names.keys():
                question, answer = self._authors[who]
                stored = answers.by_id(connection, question, [answer]).get(answer)
                if stored and stored.annotator == who:  # and so they have not been erased
                    new[who] = names[who]
            annotator_names.store(connection, self._id, new)
