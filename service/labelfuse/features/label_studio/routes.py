from collections import Counter
from functools import partial
from typing import Annotated, Any, Protocol

from fastapi import APIRouter, Query

from labelfuse.engine.annotations import bounds, pairs
from labelfuse.engine.annotations.replacement import Action
from labelfuse.errors import InvalidInput
from labelfuse.features.label_studio import sides
from labelfuse.features.label_studio.schemas import Mirrored, NumberedAnnotation, NumberedBatch
from labelfuse.features.label_studio.service import Delivery, mirror
from labelfuse.features.label_studio.store import NO_ID, MirroredAnnotation
from labelfuse.features.label_studio.webhook import WebhookReader
from labelfuse.projects.access import BACKEND, PROJECTS, Writable, WritableQuestions
from labelfuse.runtime.database import Database
from labelfuse.runtime.web.fields import Name
from labelfuse_models.kinds.protocol import QuestionKind

router = APIRouter(prefix=PROJECTS, tags=["label studio"])

Control = Annotated[Name | None, Query(description="Its name, if it is not found by itself.")]


class _Backend(Protocol):
    database: Database


Services = Annotated[_Backend, BACKEND]


@router.post("/{name}/label-studio/webhook")
def receive_webhook(
    body: dict[str, Any],
    questions: WritableQuestions,
    services: Services,
    label_field: Control = None,
    confidence_field: Control = None,
    second_choice_field: Control = None,
    text_field: Control = None,
    left_field: Control = None,
    right_field: Control = None,
    winners: Annotated[
        Name | None,
        Query(description="The choices for left, right and perhaps a tie, as in 1,2,0."),
    ] = None,
) -> Mirrored:
    """Take any Label Studio event. A 422 names what was left out; the rest is stored."""
    wanted = {
        "label": label_field,
        "confidence": confidence_field,
        "second_choice": second_choice_field,
        "text": text_field,
        "left": left_field,
        "right": right_field,
    }
    project = questions.asked[0]
    settle = partial(sides.claim_others, services.database, project.id)
    # A webhook from before a question was added goes on feeding the first, from its control.
    control = project.label_studio_fields.get("label")
    has_fed_it = control and label_field in (None, control)
    try:
        if not has_fed_it:
            questions.one()  # refuses to choose among several
        delivery, faults = WebhookReader(project, wanted, winners, body).read(settle)
    except InvalidInput as error:
        lost = MirroredAnnotation(NO_ID, refusal=f"a whole event was refused, as {error}")
        delivery, faults = Delivery([lost]), list(error.faults)
    did = mirror(services.database, project.id, delivery) if delivery != Delivery() else Counter()
    if faults:
        raise InvalidInput(faults)
    return _counted(did)


@router.post("/{name}/label-studio/annotations")
def post_numbered_annotations(
    body: NumberedBatch, project: Writable, services: Services
) -> Mirrored:
    """Store annotations under Label Studio's ids, so that they and its webhooks double nothing."""
    kind = project.question_kind
    if faults := list(kind.faults_in(body.annotations)):
        raise InvalidInput(faults)
    with services.database.read() as connection:
        bounds.require_inside(connection, project, body.annotations, "annotations")
        bounds.require_room(connection, project, body.tasks)
    sides.claim(services.database, project.id, pairs.claims_in(body.annotations, "annotations"))
    saved = [_mirrored(kind, one) for one in body.annotations]
    texts = {one.task: one.text for one in body.tasks}
    stated = (one for one in body.annotations if "ground_truth" in one.model_fields_set)
    delivery = Delivery(saved, texts, unstarred={one.id for one in stated if not one.ground_truth})
    if body.fields:  # a fresh export makes up for the events that were lost
        delivery.fields = dict(body.fields.items())
        delivery.saved.append(MirroredAnnotation(NO_ID))
    return _counted(mirror(services.database, project.id, delivery))


def _mirrored(kind: QuestionKind, one: NumberedAnnotation) -> MirroredAnnotation:
    answer = kind.encode(one)
    who = (one.id, one.task, one.annotator, int(one.ground_truth))
    return MirroredAnnotation._make([*who, *answer[:5], None, int(one.has_import_mark)])


def _counted(did: Counter[Action]) -> Mirrored:
    return Mirrored(created=did["created"], updated=did["updated"], retracted=did["retracted"])
