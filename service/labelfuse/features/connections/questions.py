"""Makes questions of a form's controls, and keeps a project's questions like them."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from labelfuse.engine.tasks import sharing
from labelfuse.errors import Conflict, InvalidInput
from labelfuse.features.connections.platform import MODEL_PREFIX, Control, RemoteProject
from labelfuse.projects import store as projects
from labelfuse.projects.questions import Questions
from labelfuse.projects.schemas import NewClasses, NewProject, NewQuestion, QuestionName
from labelfuse.projects.service import FIRST_QUESTION, ProjectService
from labelfuse.projects.store import Project
from labelfuse.runtime.database import Database
from labelfuse_models.cells.spelling import class_key
from labelfuse_models.kinds.protocol import QuestionKind
from labelfuse_models.kinds.registry import KINDS

MODELS = f"{MODEL_PREFIX}*"
_QUESTION_NAME = TypeAdapter[str](QuestionName)


class Aligned(NamedTuple):
    questions: Questions
    fed: dict[str, Project]
    """By control, the questions that the form asks."""
    warnings: list[str]


def control_of(question: Project) -> str | None:
    return question.label_studio_fields.get("label")


def plan(controls: Sequence[Control]) -> tuple[dict[str, NewQuestion], dict[str, str]]:
    """Give a question for each control that can have one, and why each of the others cannot."""
    planned, left_out = {}, {}
    for control in controls:
        try:
            planned[control.name] = _question_for(control)
        except ValueError as error:
            left_out[control.name] = _cause(error)
    if all(one.optional for one in planned.values()):  # something must decide when a task is done
        for first in list(planned.values())[:1]:
            first.optional = False
    return planned, left_out


def _question_for(control: Control) -> NewQuestion:
    _QUESTION_NAME.validate_python(control.name)
    if control.obstacle:
        raise ValueError(control.obstacle)
    if not (fitting := [kind for kind in KINDS.values() if _fits(kind, control)]):
        raise ValueError(f"no kind of question takes a control of the type {control.type!r}")
    kind = min(fitting, key=lambda one: one.cells.is_multi_label != control.takes_several)
    asking = {"kind": kind.name, "classes": list(control.options), "scale": control.scale}
    return NewQuestion.model_validate(asking | {"optional": control.is_optional})


def _fits(kind: type[QuestionKind], control: Control) -> bool:
    return (
        control.type in kind.cells.controls
        and kind.has_scale == (control.scale is not None)
        and kind.has_sides == control.has_sides
        and kind.cells.marks_images == control.marks_images
        and bool(kind.least_classes) == bool(control.options)
        and kind.least_classes <= len(control.options)
    )


def _cause(error: Exception) -> str:
    if not isinstance(error, ValidationError):
        return str(error)
    first = error.errors()[0]
    return f"{(*first['loc'], 'name')[0]}: {first['msg'].removeprefix('Value error, ')}"


def explained(left_out: dict[str, str]) -> list[str]:
    return [f"the control {name[:100]!r} is left out: {why}" for name, why in left_out.items()]


class QuestionKeeper:
    def __init__(self, database: Database) -> None:
        self._database, self._projects = database, ProjectService(database)

    def create(self, name: str, remote: RemoteProject) -> Questions:
        wanted = NewProject(
            name=name,
            questions=plan(remote.controls)[0],
            machines=[MODELS],
            confidence_scale=remote.confidence_scale,
        )
        settings = wanted.by_question().items()
        return self._projects.create(name, {k: one | _fed_by(str(k)) for k, one in settings})

    def align(self, project_id: int, controls: Sequence[Control]) -> Aligned:
        """Add the questions and classes that are missing. Nothing is ever taken away."""
        planned, left_out = plan(controls)
        before = self._read(project_id)
        for control in controls:
            try:
                if question := _owner(before, control, controls):
                    left_out.pop(control.name, None)
                    self._follow(before, question, control)
                elif control.name in planned:
                    self._add(self._read(project_id), control.name, planned[control.name])
            except (Conflict, InvalidInput, ValidationError) as error:
                left_out[control.name] = _cause(error)
        now = self._read(project_id)
        asked = {one.name for one in controls}
        fed = {name: one for one in now.every if (name := control_of(one)) and name in asked}
        return Aligned(now, fed, explained(left_out))

    def _add(self, questions: Questions, name: str, question: NewQuestion) -> None:
        if name in (questions.whole.questions or [FIRST_QUESTION]):
            raise Conflict("a question of that name reads another control")
        new = {name: question.settings() | _fed_by(name)}
        self._projects.change(questions, {}, {}, new, give_tasks=sharing.give_all)

    def _follow(self, questions: Questions, question: Project, control: Control) -> None:
        if control.obstacle and not control.type:
            raise Conflict(control.obstacle)
        if not _can_read(question, control):
            raise Conflict(f"its question here is of the kind {question.kind!r}")
        settings: dict[str, Any] = {}
        if control_of(question) is None:
            settings["label_studio_fields"] = {
                **question.label_studio_fields,
                "label": control.name,
            }
        if MODELS not in question.machines:  # or predictions would count as people's answers
            settings["machines"] = [*question.machines, MODELS]
        if settings:
            own = Questions(questions.every, question)
            self._projects.change(own, settings, {}, {}, give_tasks=sharing.give_all)
        known = set(map(class_key, question.all_class_names))
        if missing := [one for one in control.options if known and class_key(one) not in known]:
            self._projects.add_classes(question, NewClasses(classes=missing).classes)

    def _read(self, project_id: int) -> Questions:
        with self._database.read() as connection:
            whole = projects.by_id(connection, project_id)
            return Questions(projects.questions_of(connection, whole))


def _fed_by(control: str) -> dict[str, Any]:
    return {"label_studio_fields": {"label": control}}


def _can_read(question: Project, control: Control) -> bool:
    cells = KINDS[question.kind].cells
    return control.type in cells.controls or (control.type == "choices" and cells.reads_choices)


def _owner(questions: Questions, control: Control, every: Sequence[Control]) -> Project | None:
    """Find a control's question. One with no name takes the only control that suits it."""
    for one in questions.every:
        if (control_of(one) or one.question) == control.name:
            return one
    plain = questions.whole
    if plain.question or control_of(plain):
        return None
    suited = [one for one in every if _can_read(plain, one)]
    if len(suited) > 1:
        ours = set(map(class_key, plain.all_class_names))
        own_type = [one for one in suited if one.type in KINDS[plain.kind].cells.controls]
        suited = [one for one in own_type if not ours or ours & {*map(class_key, one.options)}]
    return plain if suited == [control] else None
