"""Takes a connected project's webhook. It only brings forward what the next sync would do."""

from collections import Counter
from collections.abc import Mapping
from functools import partial
from typing import Any

from labelfuse.engine.annotations.replacement import Action
from labelfuse.errors import Fault, InvalidInput, NotFound
from labelfuse.features.connections import ledger, store
from labelfuse.features.connections.label_studio import answers
from labelfuse.features.connections.ledger import State
from labelfuse.features.connections.questions import control_of
from labelfuse.features.label_studio import sides
from labelfuse.features.label_studio.service import mirror
from labelfuse.files.formats.label_studio import Event
from labelfuse.projects.questions import Questions
from labelfuse.runtime.database import Database
from labelfuse_models.core import clock

GATHERING_SECONDS = 1


def receive(database: Database, questions: Questions, body: Mapping[str, Any]) -> Counter[Action]:
    """Annotations are stored at once. Tasks come and go with the sync, which starts soon.

    An event about tasks may be sent before it is committed, and does not tell of annotations that
    were moved away from a deleted task.
    """
    whole, did = questions.whole, Counter[Action]()
    try:
        event = Event.of(body)
    except ValueError as error:
        raise InvalidInput([Fault((), str(error))]) from None
    named = ledger.numbers_in([*event.deleted_tasks, *(task for _, task in event.with_tasks())])
    with database.write() as connection:
        if not store.hasten(connection, whole.id, clock.now() + GATHERING_SECONDS * 10**6):
            raise NotFound(f"project {whole.name!r} is connected to no platform")
        ledger.set_state(connection, whole.id, named, State.STALE)
    for question in questions.asked:
        control = control_of(question)
        if event.deleted_annotations or (event.annotations and control in event.controls):
            settle = partial(sides.claim_others, database, question.id)
            did += mirror(database, question.id, answers.of_event(question, body, settle))
    return did
